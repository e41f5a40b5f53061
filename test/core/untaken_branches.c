// What a program does not use contributes exactly zero, even where its slope is infinite and the
// optimizer evaluates both sides of the branch.
// RUN: %fluxion_cc -O0 -fno-math-errno %s -o %t && %t
// RUN: %fluxion_cc -O2 -fno-math-errno %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all -fno-math-errno %s -o %t && %t
#include "check.h"
#include <float.h>

static double guarded_root(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] > 0 ? sqrt(x[i]) : x[i] * x[i];
  return sum;
}

static double clamped_norm(const double *x, int n) {
  return x[2] * fmax(sqrt(x[0] * x[0] + x[1] * x[1]), 0.5);
}

static double polynomial(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += pow(x[0], i) * x[2];
  return sum;
}

// The square overflows, but its operand is finite.
static double saturated(const double *x, int n) {
  const double far = x[0] + DBL_MAX;
  return x[1] + atan(far * far);
}

int main(void) {
  const double x[] = {-0.7, 1.1, -2}, at_origin[] = {0, 0, 1.5};
  CHECK_DERIVATIVES(guarded_root, x, 3);
  CHECK_DERIVATIVES(clamped_norm, at_origin, 3);
  CHECK_DERIVATIVES(polynomial, at_origin, 3);
  double gradient[3] = {0}, along[] = {0, 1, 0};
  __enzyme_autodiff_void((void *)saturated, x, gradient, 3);
  CHECK_CLOSE(gradient[0], 0, 0);
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)saturated, x, along, 3), 1, 0);
  return CHECK_RESULT();
}
