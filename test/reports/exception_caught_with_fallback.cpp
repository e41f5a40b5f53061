// A callee throws for some inputs after updating active state; the caller catches and goes on.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
// RUN: %fluxion_cxx -O1 %tape_all %s -o %t && %t
#include "check.h"
#include <stdexcept>

static double checked_log(double value, double &penalty) {
  penalty += 0.1 * value * value;
  if (value <= 0)
    throw std::domain_error("not positive");
  return log(value);
}

static double barrier(const double *x, int n) {
  double sum = 0, penalty = 0;
  for (int i = 0; i < n; i++) {
    try {
      sum -= checked_log(x[i], penalty);
    } catch (const std::domain_error &) {
      sum += penalty * exp(-x[i]);
    }
  }
  return sum + penalty;
}

int main() {
  const double feasible[] = {0.5, 1.4, 2.2}, infeasible[] = {0.5, -0.6, 2.2};
  CHECK_DERIVATIVES(barrier, feasible, 3);
  CHECK_DERIVATIVES(barrier, infeasible, 3);
  return CHECK_RESULT();
}
