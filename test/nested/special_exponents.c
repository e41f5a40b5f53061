// Powers have mixed second derivatives where the exponent is 0 or 1.
// RUN: %fluxion_cc -O0 %s -lm -o %t && %t
// RUN: %fluxion_cc -O2 %s -lm -o %t && %t
#include "check.h"

#include <complex.h>

static double powers(const double *x, int n) {
  const double complex z = cpow(x[0] + x[1] * I, x[2] + x[3] * I);
  return creal(z) + 2 * cimag(z) + pow(x[0], x[2]);
}

static double slope(const double *x, int n) {
  double dx[4] = {0};
  __enzyme_autodiff_void((void *)powers, x, dx, n);
  return dx[0] + 3 * dx[1] + 5 * dx[2] + 7 * dx[3];
}

static double slope_at_origin(double exponent) {
  const double x[] = {0, 0, exponent, 0}, dx[] = {1, 0, 0, 0};
  return __enzyme_fwddiff_double((void *)powers, x, dx, 4);
}

int main(void) {
  for (int exponent = 0; exponent < 3; exponent++)
    CHECK_DERIVATIVES(slope, ((double[]){2, 0.5, exponent, 0}), 4);
  CHECK_CLOSE(slope_at_origin(1), 2, 0);
  CHECK_CLOSE(slope_at_origin(2), 0, 0);
  return CHECK_RESULT();
}
