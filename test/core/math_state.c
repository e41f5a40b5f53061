// A derivative reads errno and signgam as its function does, after each call that sets them.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"
#include <errno.h>

static double until_error(const double *x, int n) {
  double sum = 0;
  errno = 0;
  for (int i = 0; i < n; i++) {
    const double root = sqrt(x[i]);
    if (errno)
      break;
    sum += root;
  }
  return sum;
}

static double gammas(const double *x, int n) {
  double product = 1;
  for (int i = 0; i < n; i++) {
    const double logarithm = lgamma(x[i]);
    product *= signgam * exp(logarithm);
  }
  return product;
}

int main(void) {
  // The zero tangent meets an infinite slope, but the loop may not run again: errno has changed.
  double x[] = {4, 0, 16, -1}, dx[] = {1, 0, 1, 0};
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)until_error, x, dx, 4), 0.375, 0);

  const double both_signs[] = {0.4, -0.6, -1.6};
  CHECK_DERIVATIVES(gammas, both_signs, 3);
  return CHECK_RESULT();
}
