// Loops and branches that an optimization must leave alone.
// RUN: %fluxion_cc -O2 -Rpass=fluxion -fno-caret-diagnostics %s -o %t 2> %t.remarks && %t
// RUN: FileCheck %s < %t.remarks
// RUN: not grep -E 'remark: (reserves the tape|moves linear work|recomputes)' %t.remarks
#include "check.h"

// The trip count is not known in advance, so no tape can be reserved. Each factor is the loop's
// own state, which cannot be recomputed.
static double shrink(const double *x, int n) {
  double y = x[0];
  // CHECK: declined.c:[[#@LINE+2]]:{{.*}} tapes 8 bytes per iteration
  do
    y *= y;
  while (y > 0.01 * n);
  return y;
}

// Both branches use the product, so its derivative stays before them.
static double either(const double *x, int n) {
  const double product = x[0] * x[1];
  return n > 1 ? sin(product) : exp(product);
}

// The caller sees this memory, so the overwritten factor can be neither read again nor put back.
static void square(double *x) { x[0] *= x[0]; }

int main(void) {
  const double x[] = {0.9, 0.7};
  CHECK_DERIVATIVES_WITH(shrink, x, 1, 1e-5, 1e-7);
  CHECK_DERIVATIVES(either, x, 2);

  double y = 3, dy = 1;
  __enzyme_autodiff_void((void *)square, &y, &dy);
  CHECK_CLOSE(y, 9, 0);
  CHECK_CLOSE(dy, 6, 0);
  return CHECK_RESULT();
}
