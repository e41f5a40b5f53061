// Clearing memory of no known type also clears the floats that another argument sees there.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc %tape_all %s -o %t && %t
#include "check.h"

static double clear_between(const double *x, void *bytes) {
  const double before = x[0];
  memset(bytes, 0, sizeof(double));
  return 3 * before + 5 * x[0];
}

int main(void) {
  double x = 2, dx = 0;
  __enzyme_autodiff_void((void *)clear_between, &x, &dx, &x, &dx);
  CHECK_CLOSE(dx, 3, 0);
  x = 2, dx = 1;
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)clear_between, &x, &dx, &x, &dx), 3, 0);
  return CHECK_RESULT();
}
