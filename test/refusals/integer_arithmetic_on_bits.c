// A number scaled by adding to its exponent field: a derivative of zero would be wrong.
// RUN: not %fluxion_cc -O0 %s -o %t 2>&1 | FileCheck %s
// RUN: not %fluxion_cc -O2 %s -o %t 2>&1 | FileCheck %s
// CHECK: integer_arithmetic_on_bits.c:{{[0-9]+}}:{{.*}}cannot differentiate{{.*}}times_eight
// CHECK-NOT: Stack dump
#include "check.h"

static double times_eight(const double *x, int n) {
  long long bits;
  double scaled;
  memcpy(&bits, x, sizeof bits);
  bits += (long long)(n + 2) << 52;
  memcpy(&scaled, &bits, sizeof bits);
  return scaled;
}

int main(void) {
  const double x[] = {1.3};
  CHECK_DERIVATIVES(times_eight, x, 1);
  return CHECK_RESULT();
}
