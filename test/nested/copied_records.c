// Three orders through a copy of floats among integers, where the cotangents of the copy are zero.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

struct record {
  double value;
  long index;
};

static double misfit(const double *x, int n) {
  struct record *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b);
  for (int i = 0; i < n; i++)
    a[i] = (struct record){x[i] * x[i] * x[i], i};
  memcpy(b, a, n * sizeof *a);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += (b[b[i].index].value - 1) * (b[i].value - 1);
  free(a), free(b);
  return sum;
}

static double slope(const double *x, int n) {
  double dx[2] = {0};
  __enzyme_autodiff_void((void *)misfit, x, dx, n);
  return dx[0] + dx[1];
}

static double curvature(const double *x, int n) {
  double dx[2] = {0}, direction[] = {1, 2};
  __enzyme_autodiff_void((void *)slope, x, dx, n);
  return dx[0] + __enzyme_fwddiff_double((void *)slope, x, direction, n);
}

int main(void) {
  const double exact_fit[] = {1, 1};
  CHECK_DERIVATIVES(slope, exact_fit, 2);
  CHECK_DERIVATIVES(curvature, exact_fit, 2);
  return CHECK_RESULT();
}
