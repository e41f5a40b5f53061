// Memory that looks like the scratch of one iteration, but carries values out of it.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %cc -O2 -c -emit-llvm %s -o %t.bc
// RUN: %fluxion-opt %t.bc -o %t.out.bc && %cc -O2 %t.out.bc -lm -o %t && %t
#include "check.h"

static double two_blocks_from_one_place(const double *x, int n) {
  double *older = NULL, *newer = NULL, sum = 0;
  for (int k = 0; k < n; k++) {
    free(older);
    older = newer;
    newer = calloc(n, sizeof *newer);
  }
  for (int k = 0; k < n; k++) {
    for (int i = 0; i < n; i++)
      older[i] = x[k];
    for (int i = 0; i < n; i++)
      sum += newer[i] += older[i];
  }
  free(older), free(newer);
  return sum;
}

static double read_on_the_way_out(const double *x, int n) {
  double sum = 0;
  for (int k = 1;; k++) {
    double row[200];
    for (int i = 0; i < n; i++)
      row[i] = x[i] * k;
    for (int i = 0; i < n; i++)
      sum += row[i] * row[i];
    if (k == n)
      return sum + row[n - 1];
  }
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.4};
  const volatile int n = 3;
  CHECK_DERIVATIVES(two_blocks_from_one_place, x, n);
  CHECK_DERIVATIVES(read_on_the_way_out, x, n);
  return CHECK_RESULT();
}
