// The derivative of a gradient descent's outcome: an inner gradient in a data-dependent loop,
// whose perturbation must stay apart from the outer one.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double cost(double y, const double *x) { return cosh(y - x[0]) + x[1] * y * y; }

static double minimizer(const double *x, int n) {
  double y = 0, slope;
  do {
    slope = __enzyme_autodiff_double((void *)cost, y, enzyme_const, x);
    y -= 0.3 * slope;
  } while (fabs(slope) > 1e-14);
  return y * x[1];
}

int main(void) {
  const double x[] = {0.8, 0.4};
  CHECK_DERIVATIVES(minimizer, x, 2);
  return CHECK_RESULT();
}
