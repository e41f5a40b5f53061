// An active value passes through a function with no body and no derivative.
// RUN: not %fluxion_cc -O0 -c %s -o %t 2>&1 | FileCheck %s
// RUN: not %fluxion_cc -O2 -c %s -o %t 2>&1 | FileCheck %s
// CHECK: unknown_function.c:{{[0-9]+}}:{{.*}}cannot differentiate{{.*}}vendor_response
// CHECK-NOT: Stack dump
#include "check.h"

double vendor_response(double load);

static double stress(double load) { return load * vendor_response(2 * load); }

double slope(double load) { return __enzyme_autodiff_double((void *)stress, load); }
