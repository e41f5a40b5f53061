// A loop that only reads memory runs without guards, and again with them if that gave a NaN.
// RUN: %fluxion_cc -O2 -Rpass=fluxion %s -o %t 2> %t.remarks && %t
// RUN: grep 'remark: runs this loop without' %t.remarks | sort -t: -k2n -u \
// RUN:   | FileCheck %s --implicit-check-not=remark
// RUN: %fluxion_cc -O2 -ffast-math -DNESTED %s -o %t && %t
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

#ifdef NESTED
// Under fast math, LLVM would drop a test for NaN of the sums in these two.
static double root(double x) { return sqrt(x); }
static double slope(const double *at, int i) {
  return __enzyme_fwddiff_double((void *)root, at[i], at[i + 4]);
}
static double slopes(double scale, const double *at, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += slope(at, i);
  return scale * sum;
}
static double four_slopes(double scale, const double *at) {
  return scale * (slope(at, 0) + slope(at, 1) + slope(at, 2) + slope(at, 3));
}
double points_and_directions[] = {4, 0, 16, 1, 1, 0, 1, 0};
#endif

int main(void) {
#ifdef NESTED
  // Fast math would also fold CHECK_CLOSE's test, so these look at the text.
  char text[32];
  const double *at = points_and_directions;
  snprintf(text, sizeof text, "%g %g",
           __enzyme_fwddiff_double((void *)slopes, 2.0, 1.0, enzyme_const, at, 4),
           __enzyme_autodiff_double((void *)four_slopes, 2.0, enzyme_const, at));
  CHECK_CLOSE(strcmp(text, "0.375 0.375"), 0, 0);
#endif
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
