// A user's rule that grows an inout container. Its storage moves, and elements from before and
// after the move reach the result. The pullback gives the tangent back its earlier shape.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <vector>

namespace fx = fluxion;

struct Samples {
  std::vector<double> values;
  void append(double x) { values.push_back(x); }
};

static int rule_calls, pullback_calls;

static auto append_vjp(Samples &samples, double x) {
  ++rule_calls;
  samples.append(x);
  return [](Samples &dsamples) {
    ++pullback_calls;
    const double dx = dsamples.values.back();
    dsamples.values.pop_back();
    return dx;
  };
}
FLUXION_VJP(&Samples::append, append_vjp);

static double extended(Samples s, double ratio) { // s0 s1^2 ratio^4
  s.values[0] *= s.values[1];
  for (int i = 0; i < 4; i++)
    s.append(s.values.back() * ratio);
  return s.values[0] * s.values[5];
}

int main() {
  const auto [value, gradient] = fx::value_with_gradient(extended, Samples{{2, 3}}, 2.0);
  const auto &[ds, dratio] = gradient;
  CHECK_CLOSE(value, 288, 0), CHECK_CLOSE(dratio, 576, 0), CHECK_CLOSE(ds.values.size(), 2, 0);
  CHECK_CLOSE(ds.values.at(0), 144, 0), CHECK_CLOSE(ds.values.at(1), 192, 0);
  CHECK_CLOSE(rule_calls, 4, 0), CHECK_CLOSE(pullback_calls, 4, 0);

  Samples s{{1}}, cotangent{{10, 20}};
  const double dx = fx::pullback(&Samples::append, fx::inout(s), 7.0)(cotangent);
  CHECK_CLOSE(s.values.size(), 2, 0), CHECK_CLOSE(s.values.back(), 7, 0), CHECK_CLOSE(dx, 20, 0);
  CHECK_CLOSE(cotangent.values.size(), 1, 0), CHECK_CLOSE(cotangent.values.at(0), 10, 0);
  CHECK_CLOSE(pullback_calls, 5, 0);
  return CHECK_RESULT();
}
