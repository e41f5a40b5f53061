// A third derivative in mixed modes, and an inner derivative that must not pick up the outer one's
// perturbation.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double bump(double t) { return exp(2 * t) + t * t * t * t; }
static double first(double t) { return __enzyme_autodiff_double((void *)bump, t); }
static double second(double t) { return __enzyme_fwddiff_double((void *)first, t, 1.0); }

static double weighted(const double *x, double y) { return *x * *x * y + *x; }
static double times_inner_slope(double x) {
  return x * __enzyme_fwddiff_double((void *)weighted, enzyme_const, &x, enzyme_dup, 1.0, 1.0);
}

int main(void) {
  CHECK_CLOSE(__enzyme_autodiff_double((void *)second, 0.5), 8 * exp(1) + 12, 1e-14);
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)times_inner_slope, 2.0, 1.0), 12, 0);
  CHECK_CLOSE(__enzyme_autodiff_double((void *)times_inner_slope, 2.0), 12, 0);
  return CHECK_RESULT();
}
