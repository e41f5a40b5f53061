// Work is sunk into its branch, skipped for a zero cotangent, and tried without guards first.
// RUN: %fluxion_cc -O2 -Rpass=fluxion %s -o %t 2> %t.remarks && %t
// RUN: FileCheck %s < %t.remarks
// RUN: grep 'remark: skips' %t.remarks | sort -u | count 1
// RUN: %fluxion_cc -O1 -Rpass=fluxion %tape_all %s -o %t 2> %t.remarks && %t
// RUN: not grep -E 'remark: (skips|moves|tries|reserves)' %t.remarks
#include "check.h"

static double payoff(const double *x, int n) {
  double price = 1;
  // CHECK-DAG: skipping.c:[[#@LINE+2]]:{{.*}} skips the second sweep of this loop
  // CHECK-DAG: skipping.c:[[#@LINE+1]]:{{.*}} reserves the tape of this loop at once
  for (int i = 0; i < n; i++)
    price *= exp(x[i]);
  return fmax(price - 1, 0);
}

static double cut_off(const double *x, int n) {
  // CHECK-DAG: skipping.c:[[#@LINE+1]]:{{.*}} moves linear work into the branch
  const double square = x[0] * x[0] + x[1] * x[1];
  return square < n ? sin(square) * tan(square) : 1;
}

// CHECK-DAG: skipping.c:{{.*}} tries these products without guards first
static double unselected(double x, double y) {
  const double root = sqrt(x), risky = root * y * (root + y) / x;
  return fmin(risky, y * y);
}

// Here the cotangents come through memory, so the loop must run although that of its result is
// zero. And the load may not sink past the store that follows it.
static double in_place(double *x, int n) {
  double product = 1;
  for (int i = 0; i < n; i++)
    x[i] = product *= x[i];
  const double old = x[0];
  x[0] = 0;
  if (n > 1)
    x[1] += old;
  return 0 * product;
}

struct pair {
  double x, y;
};
struct pair __enzyme_autodiff_pair(void *, ...);

int main(void) {
  const double up[] = {0.3, 0.7, 0.5}, down[] = {-1.3, -1.7, 0.5};
  CHECK_DERIVATIVES(payoff, up, 3);
  CHECK_DERIVATIVES(payoff, down, 3);
  CHECK_DERIVATIVES(cut_off, up, 2);
  CHECK_DERIVATIVES(cut_off, down, 2);

  const struct pair slope = __enzyme_autodiff_pair((void *)unselected, -1.0, 3.0);
  CHECK_CLOSE(slope.x, 0, 0);
  CHECK_CLOSE(slope.y, 6, 0);

  double x[] = {2, 3}, dx[] = {5, 1};
  __enzyme_autodiff_void((void *)in_place, x, dx, 2);
  CHECK_CLOSE(dx[0], 4, 0);
  CHECK_CLOSE(dx[1], 2, 0);
  return CHECK_RESULT();
}
