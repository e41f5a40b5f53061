// Calls through a table of function pointers, library functions among them, and a callback.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double cube(double t) { return t * t * t; }
static double (*volatile const table[])(double) = {cube, sin, exp};

static double scaled(double t, void *factor) { return t * *(double *)factor; }

__attribute__((noinline)) double apply_twice(double (*f)(double, void *), void *context, double t) {
  return f(f(t, context), context);
}

static double dispatch(const double *x, int n) {
  double value = 1;
  for (int i = 0; i < n; i++)
    value = apply_twice(scaled, &value, table[i % 3](x[i])) + 0.5;
  return value;
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.4};
  CHECK_DERIVATIVES(dispatch, x, 4);
  return CHECK_RESULT();
}
