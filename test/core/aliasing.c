// One buffer passed as both input and output, and copies that overlap.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

__attribute__((noinline)) static void multiply(double *out, const double *a, const double *b,
                                               int n) {
  for (int i = 0; i < n; i++)
    out[i] = a[i] * b[n - 1 - i];
}

static double overlapping(const double *x, int n) {
  double u[6];
  memcpy(u, x, n * sizeof *u);
  multiply(u, u, u, n);
  memmove(u + 1, u, (n - 1) * sizeof *u);
  multiply(u, u, x, n);
  memmove(u, u + 2, (n - 2) * sizeof *u);
  memset(u + 1, 0, sizeof *u);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += (i + 1) * sin(u[i]);
  return sum;
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.4, 0.9, -1.2};
  CHECK_DERIVATIVES(overlapping, x, 6);
  return CHECK_RESULT();
}
