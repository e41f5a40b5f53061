// A function with no body may overwrite active memory that it reaches through a struct.
// RUN: not %fluxion_cc -O0 -c %s -o %t 2>&1 | FileCheck %s
// RUN: not %fluxion_cc -O2 -c %s -o %t 2>&1 | FileCheck %s
// CHECK: unknown_function_through_memory.c:{{[0-9]+}}:{{.*}}cannot differentiate{{.*}}vendor_solve
// CHECK-NOT: Stack dump
#include "check.h"

struct system {
  int size;
  double *values;
};
void vendor_solve(struct system *);

static double solution(double load) {
  double values[2] = {load, load * load};
  vendor_solve(&(struct system){2, values});
  return values[0] + values[1];
}

double slope(double load) { return __enzyme_autodiff_double((void *)solution, load); }
