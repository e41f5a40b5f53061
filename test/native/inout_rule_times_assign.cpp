// A user's rule for `*=`, whose pullback updates the left side's cotangent in place. The rule's
// parameters choose the overload, and the other overload is differentiated from its body. The
// returned `*this` is the inout parameter itself, not a second result.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>

namespace fx = fluxion;

struct Gain {
  double value;
  Gain &operator*=(double by) { return value *= by, *this; }
  Gain &operator*=(const Gain &by) { return value *= by.value, *this; }
};

static int rule_calls, pullback_calls;

static auto times_assign_vjp(Gain &gain, double by) {
  ++rule_calls;
  const double before = gain.value;
  gain *= by;
  return [before, by](Gain &dgain) {
    ++pullback_calls;
    const double dby = before * dgain.value;
    dgain.value *= by;
    return dby;
  };
}
FLUXION_VJP(&Gain::operator*=, times_assign_vjp);

static double amplified(double x, double y) { // x^2 y^2
  Gain gain{x};
  (gain *= y) *= Gain{x};
  gain *= y;
  return gain.value;
}

int main() {
  CHECK_CLOSE(amplified(3, 2), 36, 0), CHECK_CLOSE(rule_calls, 0, 0);

  const auto [value, pb] = fx::value_with_pullback(amplified, 3.0, 2.0);
  CHECK_CLOSE(value, 36, 0), CHECK_CLOSE(rule_calls, 2, 0), CHECK_CLOSE(pullback_calls, 0, 0);
  const auto [dx, dy] = pb(1.0);
  CHECK_CLOSE(dx, 24, 0), CHECK_CLOSE(dy, 36, 0);
  CHECK_CLOSE(rule_calls, 2, 0), CHECK_CLOSE(pullback_calls, 2, 0);

  Gain gain{3}, dgain{2};
  const auto times = [](Gain &lhs, double rhs) { lhs *= rhs; };
  const double dby = fx::pullback(times, fx::inout(gain), 4.0)(dgain);
  CHECK_CLOSE(gain.value, 12, 0), CHECK_CLOSE(dgain.value, 8, 0), CHECK_CLOSE(dby, 6, 0);
  CHECK_CLOSE(pullback_calls, 3, 0);
  return CHECK_RESULT();
}
