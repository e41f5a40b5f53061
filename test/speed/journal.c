// Overwrites are logged and undone where that is cheaper than taping loads, and nobody sees it.
// RUN: %fluxion_cc -O2 -Rpass=fluxion %s -o %t 2> %t.remarks && %t
// RUN: grep 'remark: logs' %t.remarks | sort -u | FileCheck %s --implicit-check-not=remark
#include "check.h"

static double private_state(const double *x, int n) {
  double *y = malloc(n * sizeof *y);
  memcpy(y, x, n * sizeof *y);
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += y[j] * x[j];
    // CHECK: journal.c:[[#@LINE+1]]:{{.*}} logs what this store overwrites
    y[i] = sin(sum);
  }
  const double result = y[n - 1] * y[0];
  free(y);
  return result;
}

// The caller must find this as the function left it.
double state[5];

static double visible_state(const double *x, int n) {
  memcpy(state, x, n * sizeof *x);
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += state[j] * x[j];
    state[i] = sin(sum);
  }
  return state[n - 1] * state[0];
}

// The value is still needed after its memory has been overwritten.
static double used_after_store(const double *x, int n) {
  double *y = malloc(n * sizeof *y), sum = 1;
  memcpy(y, x, n * sizeof *y);
  for (int i = 0; i < n; i++) {
    const double old = y[i];
    y[n - 1 - i] = sum;
    sum *= old;
  }
  free(y);
  return sum;
}

int main(void) {
  const double x[] = {0.3, -0.7, 0.5, 0.9, -0.2};
  double dx[5] = {0};
  CHECK_DERIVATIVES(private_state, x, 5);
  CHECK_DERIVATIVES(visible_state, x, 5);
  CHECK_DERIVATIVES(used_after_store, x, 5);
  const double last = state[4];
  __enzyme_autodiff_void((void *)visible_state, x, dx, 5);
  CHECK_CLOSE(state[4], last, 0);
  return CHECK_RESULT();
}
