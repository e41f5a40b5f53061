// An inout argument of a rule shares no float with another argument.
// RUN: %fluxion_cxx -O1 %s -o %t && %t
// RUN: not --crash %t 1 2>&1 | FileCheck %s
// RUN: not --crash %t 2 2>&1 | FileCheck %s
// RUN: not --crash %t 3 2>&1 | FileCheck %s
// RUN: not --crash %t 4 2>&1 | FileCheck %s
// CHECK: fluxion: an argument that is marked inout or out overlaps another argument of a function
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <vector>

namespace fx = fluxion;
using Vector = std::vector<double>;

void stretch(double &a, double &b) { a *= 2, b *= 3; }
auto stretch_jvp(double &a, double &b) {
  stretch(a, b);
  return [](double &da, double &db) { da *= 2, db *= 3; };
}
FLUXION_JVP(stretch, stretch_jvp);

void shift(Vector &v, const double &by) { v[0] += by, v[1] += by; }
auto shift_vjp(Vector &v, const double &by) {
  shift(v, by);
  return [](Vector &dv) { return dv[0] + dv[1]; };
}
FLUXION_VJP(shift, shift_vjp);

static double stretched(double x, bool shared) {
  double y = x;
  stretch(x, shared ? x : y);
  return x + y;
}

static double shifted(double x, int which) {
  Vector v{x, x};
  shift(v, which < 0 ? x : v[which]);
  return v[1];
}

int main(int count, char **words) {
  const int shared = count > 1 ? static_cast<int>(std::strtol(words[1], nullptr, 10)) : 0;
  CHECK_CLOSE(fx::gradient(stretched, 1.0, shared == 1), 5, 0);
  CHECK_CLOSE(fx::derivative(stretched, 1.0, shared == 2), 5, 0);
  CHECK_CLOSE(fx::gradient(shifted, 1.0, shared - 3), 2, 0);
  return CHECK_RESULT();
}
