// The gradient of straight-line code touches no tape and makes no call, and a gradient with a tape
// asks for its memory only once.
// RUN: %fluxion_cc -O2 -S -emit-llvm %s -o - | grep -v @llvm.fmuladd | FileCheck %s
// RUN: %fluxion_cc -O2 %s -Wl,--wrap=malloc -o %t && %t
#include "check.h"

static double cube(double x) { return x * x * x; }

// CHECK-LABEL: define {{.*}} @slope(
// CHECK-NOT:   {{alloca|store|call}}
// CHECK:       ret double
double slope(double x) { return __enzyme_autodiff_double((void *)cube, x); }

static double iterated(double x, int n) {
  for (int i = 0; i < n; i++)
    x = sin(x) + x * x / 4;
  return x;
}

static volatile int allocations;

void *__real_malloc(size_t);
void *__wrap_malloc(size_t size) {
  allocations++;
  return __real_malloc(size);
}

int main(void) {
  CHECK_CLOSE(slope(2), 12, 0);
  for (int call = 0; call < 3; call++) {
    allocations = 0;
    CHECK_CLOSE(__enzyme_autodiff_double((void *)iterated, 0.0, 100000), 1, 0);
    CHECK_CLOSE(allocations != 0, call == 0, 0);
  }
  return CHECK_RESULT();
}
