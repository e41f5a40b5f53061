// A long jump out of active code.
// RUN: not %fluxion_cc -O0 %s -o %t 2>&1 | FileCheck %s
// RUN: not %fluxion_cc -O2 %s -o %t 2>&1 | FileCheck %s
// CHECK: long_jump.c:{{[0-9]+}}:{{.*}}cannot differentiate{{.*}}jmp
// CHECK-NOT: Stack dump
#include "check.h"

#include <setjmp.h>

static jmp_buf escape;
static double best;

__attribute__((noinline)) static void search(double t) {
  for (best = t; best < 10;)
    best *= t;
  longjmp(escape, 1);
}

static double searched(const double *x, int n) {
  if (!setjmp(escape))
    search(x[0]);
  return best;
}

int main(void) {
  const double x[] = {1.7};
  CHECK_DERIVATIVES(searched, x, 1);
  return CHECK_RESULT();
}
