// The optimizations that concern a whole request say so, and each has its switch.
// RUN: %fluxion_cc -O2 -Rpass=fluxion %s -o %t 2> %t.remarks && %t
// RUN: FileCheck %s < %t.remarks
// RUN: grep -E 'remark: (inlines one|fuses)' %t.remarks | cut -d: -f2 | sort -u | count 1
// RUN: %fluxion_cc -O1 -Rpass=fluxion %tape_all %s -o %t 2> %t.remarks && %t
// RUN: not grep -E 'remark: (inlines|tells|fuses)' %t.remarks
// RUN: %fluxion_cc -O2 -Rpass=fluxion -DNESTED -c %s -o %t.o 2>&1 | grep -c 'remark: tells' \
// RUN:   | FileCheck %s --check-prefix=NESTED
#include "check.h"

// CHECK-DAG: remark: inlines and optimizes a copy
// CHECK-DAG: remark: tells LLVM that memory, shadows and the tape do not overlap
static double tree(const double *x, int n) {
  if (n == 1)
    return x[0];
  // CHECK-DAG: whole_function.c:[[#@LINE+2]]:{{.*}} inlines one level of this recursion
  // CHECK-DAG: whole_function.c:[[#@LINE+1]]:{{.*}} fuses the later product
  return tree(x, n / 2) * x[0] + sin(x[n - 1]) * x[1] * tree(x + n / 2, n - n / 2);
}

#ifdef NESTED
// An inner derivative's shadows are the outer one's memory, so only the outer one may say that.
// NESTED: {{^1$}}
static double slope(double x) {
  const double point[] = {x, 2, 3}, direction[] = {1, 0, 0};
  return __enzyme_fwddiff_double((void *)tree, point, direction, 3);
}
double curvature(double x) { return __enzyme_fwddiff_double((void *)slope, x, 1.0); }
#else
// Unrolling would double this frame, and the sum of two products is the user's to round.
static double framed(const double *x, int n) {
#pragma STDC FP_CONTRACT OFF
  if (n == 0)
    return x[0];
  volatile double third = 1.0 / 3;
  const double one = third * 3 + third / 7 * 0;
  return framed(x, n - 1) * one;
}

int main(void) {
  const double x[] = {0.3, 0.7, 0.5, 1.1, 0.9, 1.3, 0.2};
  for (int n = 1; n <= 7; n++)
    CHECK_DERIVATIVES(tree, x, n);
  CHECK_DERIVATIVES(framed, x, 3);
  return CHECK_RESULT();
}
#endif
