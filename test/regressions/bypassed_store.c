// A store that the journal could undo lies on a path that has no linear work, and on one that has.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

static double doubled_weights(const double *x, int n) {
  double *weights = malloc(n * sizeof *weights), sum = 0;
  for (int i = 0; i < n; i++)
    weights[i] = 1 + 20 * i;
  for (int k = 0; k < n; k++) {
    if (k > 0) {
      weights[k] *= 2;
      if (weights[k] > 100)
        continue;
    }
    for (int i = 0; i < n; i++)
      sum = 0.5 * sum + weights[i] * x[i];
  }
  free(weights);
  return sum;
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.4, 1.1};
  const volatile int n = 4;
  CHECK_DERIVATIVES(doubled_weights, x, n);
  return CHECK_RESULT();
}
