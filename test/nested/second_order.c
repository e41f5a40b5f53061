// Each mode applied to each mode's result, through a loop with heap memory.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double energy(const double *x, int n) {
  double *u = malloc(n * sizeof *u), sum = 0;
  for (int i = 0; i < n; i++)
    u[i] = x[i] * (i ? sin(u[i - 1]) : 1);
  for (int i = 0; i < n; i++)
    sum += exp(u[i]);
  free(u);
  return sum;
}

static double gradient_norm(const double *x, int n) {
  double dx[4] = {0}, sum = 0;
  __enzyme_autodiff_void((void *)energy, enzyme_dup, x, dx, enzyme_const, n);
  for (int i = 0; i < n; i++)
    sum += dx[i] * dx[i];
  return sum;
}

static double radial_slope(const double *x, int n) {
  return __enzyme_fwddiff_double((void *)energy, enzyme_dup, x, x, enzyme_const, n);
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.4};
  CHECK_DERIVATIVES(energy, x, 4);
  CHECK_DERIVATIVES(gradient_norm, x, 4);
  CHECK_DERIVATIVES(radial_slope, x, 4);
  return CHECK_RESULT();
}
