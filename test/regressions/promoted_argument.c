// At -O3, LLVM loads `q[0]` just once for all levels of a private recursive function, although `p`
// may change it. The originals are not private, but their derivatives are.
// RUN: %fluxion_cc -O3 %s -o %t && %t
// RUN: %fluxion_cc -O3 %tape_all %s -o %t && %t
#include "check.h"

void grow(double *p, const double *q, int n, int level) {
  const double first = q[0];
  double kept[3] = {0.5, 0.25, 0.75}; // Keeps the pass from inlining one level.
  kept[n] = first;
  p[0] += kept[(level + 3) % 3] * first * p[n];
  if (level > 0) {
    grow(p, q, n, level - 1);
    grow(p, q, n, level - 2);
    p[n] *= 0.5;
  }
}

void even(double *p, const double *q, int n, int level);

void odd(double *p, const double *q, int n, int level) {
  if (level > 0)
    even(p, q, n, level - 1);
}

void even(double *p, const double *q, int n, int level) {
  p[0] += q[0] * p[n];
  odd(p, q, n, level);
  odd(p, q, n, level - 1);
  p[n] *= 0.5;
}

static double direct(const double *x, int n) {
  double a[3] = {x[0], x[1], x[2]};
  grow(a, a + n % 3, n - 1, n + 1);
  return a[0] * a[2];
}

static double mutual(const double *x, int n) {
  double a[3] = {x[0], x[1], x[2]};
  even(a, a + n % 3, n - 1, n + 1);
  return a[0] * a[2];
}

int main(void) {
  double x[3] = {0.3, -0.7, 1.1};
  const volatile int n = 3;
  CHECK_DERIVATIVES(direct, x, n);
  CHECK_DERIVATIVES(mutual, x, n);
  return CHECK_RESULT();
}
