// Transposes of functions on vectors, of inout parameters and of methods, and rules that are ones.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <array>
#include <fluxion/fluxion.hpp>
#include <vector>

namespace fx = fluxion;
using Vector = std::vector<double>;

static Vector differences(const Vector &x) {
  Vector y;
  for (size_t i = 1; i < x.size(); i++)
    y.push_back(x[i] - x[i - 1]);
  return y;
}

static void shear(double &x, double y) { x += 3 * y; }

struct Gain {
  double value;
  double apply(double x) const { return value * x; }
};

static int transpose_calls;
static double scaled(double by, double x) { return by * x; }
static double scaled_t(double by, double t) { return ++transpose_calls, by * t; }
FLUXION_TRANSPOSE(scaled, scaled_t, fx::wrt<1>);

int main() {
  const Vector back = fx::transpose(differences, fx::like(Vector(3)))(Vector{1, 10});
  CHECK_CLOSE(back.at(0), -1, 0), CHECK_CLOSE(back.at(1), -9, 0), CHECK_CLOSE(back.at(2), 10, 0);

  double dx = 2;
  CHECK_CLOSE(fx::transpose(shear)(dx), 6, 0), CHECK_CLOSE(dx, 2, 0);
  CHECK_CLOSE(fx::transpose(&Gain::apply, fx::wrt<1>)(Gain{4}, 2), 8, 0);
  CHECK_CLOSE(fx::transpose(&Gain::apply, fx::wrt<0>)(5, 2).value, 10, 0);
  CHECK_CLOSE(fx::transpose([](auto x) { return x / 4; }, fx::like(0.0f))(1), 0.25, 0);

  // Results that are zero are no constant term.
  const auto padded = [](double x) { return std::array<double, 4>{0, 0, 2 * x, 0}; };
  CHECK_CLOSE(fx::transpose(padded)({1, 10, 100, 1000}), 200, 0);

  // A transpose is a function like any other.
  const auto differences_t = fx::transpose(differences, fx::like(Vector(3)));
  const auto wrapped = [&](const Vector &y) { return differences_t(y); };
  CHECK_CLOSE(fx::transpose(wrapped, fx::like(Vector(2)))(Vector{1, 3, 7}).at(1), 4, 0);
  const auto apply_t = fx::transpose(&Gain::apply, fx::wrt<1>);
  CHECK_CLOSE(fx::transpose(apply_t, fx::wrt<1>)(Gain{4}, 3), 12, 0);
  CHECK_CLOSE(fx::gradient([&](double t) { return t * apply_t(Gain{t}, t); }, 2.0), 12, 0);

  // The rule covers one parameter of two.
  CHECK_CLOSE(fx::gradient(scaled, fx::constant(3.0), 2.0), 3, 0),
      CHECK_CLOSE(transpose_calls, 1, 0);
  CHECK_CLOSE(fx::derivative(scaled, fx::constant(3.0), 2.0), 3, 0);
  CHECK_CLOSE(std::get<0>(fx::gradient(scaled, 3.0, 2.0)), 2, 0),
      CHECK_CLOSE(transpose_calls, 1, 0);
  return CHECK_RESULT();
}
