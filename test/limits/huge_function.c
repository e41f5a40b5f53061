// A function with too many blocks for LLVM's loop analyses gets the same derivative without them.
// RUN: %fluxion_cc -O0 %s -o %t && %t
#include "check.h"

#define FOUR(step) step step step step
#define STEP                                                                                       \
  for (const double *p = x; p != x + n; p++)                                                       \
    if (*p > 0)                                                                                    \
      sum = 0.99 * sum + 0.01 * sin(*p * sum);

static double many_loops(const double *x, int n) {
  double sum = x[1];
  FOUR(FOUR(FOUR(FOUR(STEP STEP))))
  return sum;
}

int main(void) {
  const double x[] = {0.7, -1.3, 1.4};
  CHECK_DERIVATIVES(many_loops, x, 3);
  return CHECK_RESULT();
}
