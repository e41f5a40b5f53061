// A formal result and two inout parameters, all active, with a plain parameter between them.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <type_traits>

namespace fx = fluxion;

// (x, dt, v) -> result x v, x + dt v, v - dt x. At (2, 0.5, 3) the rows of the Jacobian are
// (3, 0, 2), (1, 3, 0.5) and (-0.5, -2, 1).
static double step(double &x, double dt, double &v) {
  const double x0 = x, v0 = v;
  x += dt * v0;
  v -= dt * x0;
  return x0 * v0;
}

int main() {
  double x = 2, v = 3, dx = 1, dv = 100;
  const auto [value, df] = fx::value_with_differential(step, fx::inout(x), 0.5, fx::inout(v));
  static_assert(std::is_same_v<decltype(df(dx, 10.0, dv)), double>);
  CHECK_CLOSE(value, 6, 0), CHECK_CLOSE(x, 3.5, 0), CHECK_CLOSE(v, 2, 0);
  const double dresult = df(dx, 10.0, dv);
  CHECK_CLOSE(dresult, 203, 0), CHECK_CLOSE(dx, 81, 0), CHECK_CLOSE(dv, 79.5, 0);

  x = 2, v = 3, dx = 10, dv = 100;
  const auto [again, pb] = fx::value_with_pullback(step, fx::inout(x), 0.5, fx::inout(v));
  static_assert(std::is_same_v<decltype(pb(1.0, dx, dv)), double>);
  CHECK_CLOSE(again, 6, 0), CHECK_CLOSE(x, 3.5, 0), CHECK_CLOSE(v, 2, 0);
  const double ddt = pb(1.0, dx, dv);
  CHECK_CLOSE(dx, -37, 0), CHECK_CLOSE(ddt, -170, 0), CHECK_CLOSE(dv, 107, 0);
  return CHECK_RESULT();
}
