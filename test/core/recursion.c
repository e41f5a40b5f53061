// Mutual recursion, and recursion that updates its caller's memory.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double odd(const double *x, int n);
static double even(const double *x, int n) { return n ? x[0] * odd(x + 1, n - 1) : 1; }
static double odd(const double *x, int n) {
  return n ? sin(even(x + 1, n - 1)) + x[0] * even(x, n - 1) : 2;
}

static void fold(double *u, int n) {
  if (n < 2)
    return;
  double first = u[0];
  fold(u, n / 2);
  fold(u + n / 2, n - n / 2);
  u[0] = u[0] * u[n / 2] + first;
}

static double folded(const double *x, int n) {
  double u[8];
  memcpy(u, x, n * sizeof *u);
  fold(u, n);
  return u[0];
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.4, 0.9, -1.2, 0.8};
  CHECK_DERIVATIVES(even, x, 7);
  CHECK_DERIVATIVES(folded, x, 7);
  return CHECK_RESULT();
}
