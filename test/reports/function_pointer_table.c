// A loop calls through a table of function pointers; each callee updates its argument in place.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static void shear(double *p, double amount) { p[0] += amount * p[1]; }

static void squeeze(double *p, double amount) {
  p[0] *= exp(amount);
  p[1] *= exp(-amount);
}

static void bend(double *p, double amount) { p[1] += amount * sin(p[0]); }

static void (*const warps[])(double *, double) = {shear, squeeze, bend};

static double warped_radius(const double *x, int n) {
  double p[2] = {x[0], x[1]};
  for (int i = 2; i < n; i++)
    warps[i % 3](p, x[i]);
  return hypot(p[0], p[1]);
}

int main(void) {
  const double x[] = {0.8, -0.5, 0.3, 0.7, -0.2, 0.6, 0.4};
  CHECK_DERIVATIVES(warped_radius, x, 7);
  return CHECK_RESULT();
}
