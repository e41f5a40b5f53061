// A loop that only reads memory runs without guards, and again with them if that gave a NaN.
// RUN: %fluxion_cc -O2 -Rpass=fluxion %s -o %t 2> %t.remarks && %t
// RUN: grep 'remark: runs this loop without' %t.remarks | sort -t: -k2n -u \
// RUN:   | FileCheck %s --implicit-check-not=remark
// RUN: %fluxion_cc -O2 -ffast-math %s -o %t && %t
// RUN: %fluxion_cc -O1 -Rpass=fluxion %tape_all %s -o %t 2> %t.remarks && %t
// RUN: not grep 'remark: runs this loop without' %t.remarks
#include "check.h"

static double roots(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      // CHECK: retry.c:[[#@LINE+1]]:{{.*}} runs this loop without guards
      sum += sqrt(x[i] * x[j]);
  return sum;
}

// A second run would find the memory changed.
static double roots_in_place(double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] = sqrt(x[i]);
  return sum;
}

// It would also count twice.
static int calls;
static double counted_roots(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++, calls++)
    sum += sqrt(x[i]) * calls;
  return sum;
}

int main(void) {
  double x[] = {4, 0, 16}, dx[] = {1, 0, 0};
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)roots, x, dx, 3), 2, 1e-15);
  x[1] = 1;
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)roots, x, dx, 3), 2.25, 1e-15);

  x[1] = 0, calls = 1;
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)counted_roots, x, dx, 3), 0.25, 1e-15);
  CHECK_CLOSE(calls, 4, 0);
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)roots_in_place, x, dx, 3), 0.25, 1e-15);
  CHECK_CLOSE(x[0], 2, 0);
  return CHECK_RESULT();
}
