// Under `x == 1` the optimizer may put the constant in place of x, and so lose its derivative.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static int ones_seen;

static double counted(const double *x, int n) {
  const double t = x[0];
  if (t == 1.0) {
    ones_seen++;
    return t * t * x[1];
  }
  return t * x[1] * t;
}

int main(void) {
  const double x[] = {1, 3};
  CHECK_DERIVATIVES(counted, x, 2);
  return CHECK_RESULT();
}
