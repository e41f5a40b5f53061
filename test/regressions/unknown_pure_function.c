// A function with no body is no less unknown for having no side effects.
// RUN: not %fluxion_cc -O2 -c %s -o %t 2>&1 | FileCheck %s
#include "check.h"

__attribute__((const)) double vendor_gamma(double);
__attribute__((pure)) double vendor_norm(const double *);

// CHECK: error: cannot differentiate 'by_value': 'vendor_gamma' can reach active data
static double by_value(double x) { return x * vendor_gamma(x); }

// CHECK: error: cannot differentiate 'by_address': 'vendor_norm' can reach active data
static double by_address(double x) { return x * vendor_norm(&x); }

void slopes(double *x) {
  x[0] = __enzyme_autodiff_double((void *)by_value, x[0]);
  x[1] = __enzyme_autodiff_double((void *)by_address, x[1]);
}
