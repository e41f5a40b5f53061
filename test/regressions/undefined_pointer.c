// A pointer into a global's heap block is undefined on one way out of an irreducible loop.
// RUN: %fluxion_cc -O3 %s -o %t && %t
#include "check.h"

double *scratch;

static void walk(double s, int n) {
  int i = 0;
  if (scratch[n] > 0.1)
    goto second;
first:
  scratch[i] = scratch[i] * scratch[1] + scratch[i];
  if (i < 2 || scratch[i] > 0.35) {
    scratch[i] = (s + s) * scratch[i * 4 % 14];
    return;
  }
  if (++i >= n)
    return;
second:
  scratch[i] = scratch[i] * s;
  if (++i < n)
    goto first;
}

static double walked(const double *x, int n) {
  for (int i = 0; i < 14; i++)
    scratch[i] = x[i % 2] + 0.01 * i;
  walk(x[1], n - 1);
  return scratch[0] * scratch[1];
}

int main(void) {
  scratch = malloc(14 * sizeof *scratch);
  const double up[] = {0.3, 0.7}, down[] = {0.3, -0.7};
  CHECK_DERIVATIVES(walked, up, 2);
  CHECK_DERIVATIVES(walked, down, 2);
  free(scratch);
  return CHECK_RESULT();
}
