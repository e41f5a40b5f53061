// LLVM 19 runs two vectors of this loop at once, as it is told, although only one is safe. That may
// spoil the original too, so the slopes come from a formula.
// RUN: %fluxion_cc -O2 -march=native -Wno-pass-failed %s -o %t && %t
#include "check.h"

enum { Count = 40 };

static double reads_ahead(const double *x, int n) {
  double *y = malloc(n * sizeof(double)), sum = 0;
  memcpy(y, x, n * sizeof(double));
#pragma clang loop vectorize_width(2) interleave_count(2)
  for (long i = 0; i < Count - 2; i++) {
    y[i] *= x[i];
    sum += y[i + 2] * x[i];
  }
  for (int i = 0; i < n - 2; i++)
    sum += y[i];
  free(y);
  return sum;
}

int main(void) {
  double x[Count], want[Count] = {0}, scratch[Count] = {0};
  for (int i = 0; i < Count; i++)
    x[i] = 0.5 + 0.01 * i;
  for (int i = 0; i < Count - 2; i++) {
    want[i] += 2 * x[i] + x[i + 2];
    want[i + 2] += x[i];
  }
  const volatile int n = Count;
  CHECK_BOTH_MODES_(reads_ahead, x, n, want, scratch, 1e-12);
  return CHECK_RESULT();
}
