// Allocated memory takes the type of the last store, which overwrites what a load of another type
// has read.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc %tape_all %s -o %t && %t
#include "check.h"

static double floats_then_integers(const double *x, int n) {
  void *block = malloc(n * sizeof(double));
  double *floats = block, sum = 0;
  for (int i = 0; i < n; i++)
    floats[i] = 2 * x[i];
  for (int i = 0; i < n; i++)
    sum = sum * x[0] + floats[i] * floats[n - 1 - i];
  long *integers = block;
  for (int i = 0; i < n; i++)
    integers[i] = i;
  for (int i = 0; i < n; i++)
    sum += x[integers[n - 1 - i]];
  free(block);
  return sum;
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.4};
  CHECK_DERIVATIVES(floats_then_integers, x, 3);
  return CHECK_RESULT();
}
