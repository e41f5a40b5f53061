// The address of a function is used only by a select.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

static double square(double x) { return x * x; }
static double cube(double x) { return x * x * x; }

static double either(const double *x, int n) { return (n > 2 ? square : cube)(x[0]) * x[1]; }

int main(void) {
  const double x[] = {0.7, -1.3, 0.4};
  CHECK_DERIVATIVES(either, x, 2);
  CHECK_DERIVATIVES(either, x, 3);
  return CHECK_RESULT();
}
