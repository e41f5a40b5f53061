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

// The journal reads the old bytes before each of the last stores, whose type they do not have.
static double integers_then_floats(const double *x, int n) {
  void *block = malloc(3 * sizeof(double));
  long *integers = block;
  double *floats = block, sum = 1;
  for (int i = 0; i < n; i++)
    integers[i] = i + 2;
  for (int i = 0; i < 4 * n; i++)
    sum = sum * 0.5 + x[i % n] * integers[i % 3];
  for (int i = 0; i < 3; i++)
    floats[i] = sum * x[i];
  for (int i = 0; i < 4 * n; i++)
    sum = sum * 0.5 + floats[i % 3];
  free(block);
  return sum;
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.4};
  CHECK_DERIVATIVES(floats_then_integers, x, 3);
  const volatile int n = 3;
  CHECK_DERIVATIVES(integers_then_floats, x, n);
  return CHECK_RESULT();
}
