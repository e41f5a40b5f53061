// The function to differentiate reaches the derivative call as a parameter of a small wrapper.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double cubic(double t) { return t * t * t - 2 * t; }

static double ripple(double t) { return t * cos(t); }

static double forward_slope(double (*curve)(double), double t) {
  return __enzyme_fwddiff_double((void *)curve, enzyme_dup, t, 1.0);
}

static double reverse_slope(double (*curve)(double), double t) {
  return __enzyme_autodiff_double((void *)curve, enzyme_out, t);
}

int main(void) {
  const double t = 1.25;
  CHECK_CLOSE(forward_slope(cubic, t), 3 * t * t - 2, 1e-10);
  CHECK_CLOSE(reverse_slope(cubic, t), 3 * t * t - 2, 1e-10);
  CHECK_CLOSE(forward_slope(ripple, t), cos(t) - t * sin(t), 1e-10);
  CHECK_CLOSE(reverse_slope(ripple, t), cos(t) - t * sin(t), 1e-10);
  return CHECK_RESULT();
}
