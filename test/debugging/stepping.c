// A debugger stops on the original's lines in both sweeps, and steps backwards through the second.
// REQUIRES: gdb
// RUN: %fluxion_cc -O0 -g %s -o %t
// RUN: gdb -nx -batch -ex 'break 15' -ex run -ex 'print square' -ex next -ex continue -ex next %t | FileCheck %s
#include <math.h>
void __enzyme_autodiff(void *, ...);

// CHECK:      Breakpoint 1{{.*}} model {{.*}}stepping.c:15
// CHECK:      $1 = 3
// CHECK-NEXT: 16 return root * x[1];
// CHECK:      Breakpoint 1{{.*}} model {{.*}}stepping.c:15
// CHECK:      14 const double square
static double model(const double *x, int n) {
  const double square = x[0] * x[0] + n;
  const double root = sqrt(square);
  return root * x[1];
}

int main(void) {
  double x[] = {1, 0.5}, dx[] = {0, 0};
  __enzyme_autodiff((void *)model, x, dx, 2);
  return 0;
}
