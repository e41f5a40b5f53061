// Assembly that computes with an active value.
// RUN: not %fluxion_cc -O0 %s -o %t 2>&1 | FileCheck %s
// RUN: not %fluxion_cc -O2 %s -o %t 2>&1 | FileCheck %s
// CHECK: inline_assembly.c:{{[0-9]+}}:{{.*}}cannot differentiate{{.*}}squared_in_assembly
// CHECK-NOT: Stack dump
#include "check.h"

static double squared_in_assembly(const double *x, int n) {
  double t = x[0];
#if defined(__x86_64__)
  __asm__("mulsd %0, %0" : "+x"(t));
#else
  __asm__("fmul %d0, %d0, %d0" : "+w"(t));
#endif
  return t;
}

int main(void) {
  const double x[] = {1.3};
  CHECK_DERIVATIVES(squared_in_assembly, x, 1);
  return CHECK_RESULT();
}
