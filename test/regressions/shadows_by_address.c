// Shadows that are found by address: beside other globals, and inside another derivative.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

double first[4], second[4], observed[4] = {0};
double *first_end = first + 4, *second_end = second + 4, *current = first;

static double last_of_each(const double *x, int n) {
  for (int i = 0; i < 4; i++)
    first[i] = x[0], second[i] = 10 * x[n - 1];
  return first_end[-1] + second_end[-1];
}

static _Thread_local double own[4];
double *own_end;

static double last_of_own(const double *x, int n) {
  for (int i = 0; i < 4; i++)
    own[i] = x[0] * x[n - 1];
  return own_end[-1];
}

static double either(double x, const double *data, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    second[i] = x * i;
  for (int pass = 0; pass < n / 2; pass++) {
    const double *values = pass ? data : second;
    for (int i = 0; i < n; i++)
      sum += values[i] * values[i];
  }
  return sum;
}

static double fourth_power(double x) {
  first[0] = x * x;
  return current[0] * current[0];
}

static double slopes(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += __enzyme_fwddiff_double((void *)fourth_power, x[i], 1.0) *
           __enzyme_autodiff_double((void *)fourth_power, x[n - 1 - i]);
  return sum;
}

static double in_workspace(double x, double *work) {
  for (int i = 0; i < 3; i++)
    work[i % 2] += x * x * work[(i + 1) % 2];
  return work[0];
}

double *workspace;

static double slopes_in_workspace(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    workspace[0] = workspace[1] = 1;
    sum += __enzyme_fwddiff_double((void *)in_workspace, x[i], 1.0, enzyme_const, workspace);
  }
  return sum;
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.4};
  const volatile int n = 3, four = 4;
  CHECK_DERIVATIVES(last_of_each, x, n);
  own_end = own + 4;
  CHECK_DERIVATIVES(last_of_own, x, n);
  for (int i = 0; i < 4; i++)
    observed[i] = i + 1;
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)either, 1.0, 1.0, enzyme_const, observed, four), 28,
              0);
  CHECK_CLOSE(__enzyme_autodiff_double((void *)either, 1.0, enzyme_const, observed, four), 28, 0);
  CHECK_DERIVATIVES(slopes, x, n);
  workspace = calloc(2, sizeof *workspace);
  CHECK_DERIVATIVES(slopes_in_workspace, x, n);
  free(workspace);
  return CHECK_RESULT();
}
