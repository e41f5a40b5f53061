// A summing loop runs its own second sweep only where that cannot change the result.
// RUN: %fluxion_cc -O2 -Rpass=fluxion %s -o %t 2> %t.remarks && %t
// RUN: grep 'remark: .* sum' %t.remarks | sort -t: -k2n -u | FileCheck %s --implicit-check-not=remark
// RUN: %fluxion_cc -O1 -Rpass=fluxion %tape_all %s -o %t 2> %t.remarks && %t
// RUN: not grep 'remark: runs the second sweep' %t.remarks
#include "check.h"

static double mean(const double *x, int n) {
  double total = x[0];
  // CHECK: fuse.c:[[#@LINE+1]]:{{.*}} runs the second sweep of this sum inside it
  for (int i = 1; i < n; i++)
    total += exp(x[i] * x[i - 1]);
  return 3 * total / n + x[1];
}

static double logarithm(const double *x, int n) {
  double total = 0;
  // CHECK: fuse.c:[[#@LINE+1]]:{{.*}} cotangent is not known before the loop
  for (int i = 0; i < n; i++)
    total += exp(x[i]);
  return log(total);
}

static double branching(const double *x, int n) {
  double total = 0;
  // CHECK: fuse.c:[[#@LINE+1]]:{{.*}} cotangent is not known before the loop
  for (int i = 0; i < n; i++)
    total += exp(x[i]);
  return total > 1 ? total : 2 * total;
}

// The sum feeds its own terms, so it is no plain sum.
static double feedback(const double *x, int n) {
  double total = 1;
  for (int i = 0; i < n; i++)
    total += sin(x[i] * total);
  return total;
}

static double filled_scratch(const double *x, int n) {
  double total = 0, *scratch = malloc(n * sizeof *scratch);
  // CHECK: fuse.c:[[#@LINE+1]]:{{.*}} runs the second sweep of this sum inside it
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      scratch[j] = x[i] * x[j];
    total += sin(scratch[i] * scratch[n - 1 - i]);
  }
  free(scratch);
  return total;
}

static double stale_scratch(const double *x, int n) {
  double total = 0, *scratch = calloc(n, sizeof *scratch);
  // CHECK: fuse.c:[[#@LINE+1]]:{{.*}} may carry a value out of an iteration
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n - i; j++)
      scratch[j] = x[i] * x[j];
    total += sin(scratch[i] * scratch[n - 1 - i]);
  }
  free(scratch);
  return total;
}

static double overwritten_later(const double *x, int n) {
  double total = 0, *y = malloc(n * sizeof *y);
  memcpy(y, x, n * sizeof *y);
  // CHECK: fuse.c:[[#@LINE+1]]:{{.*}} later code may overwrite
  for (int i = 0; i < n; i++)
    total += exp(y[i]);
  y[n / 2] = x[0] * x[1];
  total += y[n % 3];
  free(y);
  return total;
}

int main(void) {
  const double x[] = {0.3, -0.7, 0.5, 0.9, -0.2};
  volatile int n = 5;
  CHECK_DERIVATIVES(mean, x, n);
  CHECK_DERIVATIVES(logarithm, x, n);
  CHECK_DERIVATIVES(branching, x, n);
  CHECK_DERIVATIVES(feedback, x, n);
  CHECK_DERIVATIVES(filled_scratch, x, n);
  CHECK_DERIVATIVES(stale_scratch, x, n);
  CHECK_DERIVATIVES(overwritten_later, x, n);
  return CHECK_RESULT();
}
