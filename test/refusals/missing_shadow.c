// A request that leaves out the shadow of a pointer.
// RUN: not %fluxion_cc -O0 -c %s -o %t 2>&1 | FileCheck %s
// RUN: not %fluxion_cc -O2 -c %s -o %t 2>&1 | FileCheck %s
// CHECK: missing_shadow.c:{{[0-9]+}}:{{.*}}cannot differentiate{{.*}}squared_length
// CHECK-NOT: Stack dump
#include "check.h"

static double squared_length(const double *v) { return v[0] * v[0] + v[1] * v[1]; }

void slope(const double *v) { __enzyme_autodiff_void((void *)squared_length, enzyme_dup, v); }
