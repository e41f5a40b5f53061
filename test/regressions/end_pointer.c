// An index may lie outside its array, as long as the address that is used lies inside.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc %tape_all %s -o %t && %t
#include "check.h"

static double last_element(const double *x, int n) {
  double t[3] = {0.3, -0.45, 1.1};
  double *end = &t[n];
  end[-1] *= x[0];
  return t[2] * x[1];
}

// In a loop, LLVM subtracts first and indexes afterwards.
static double in_loop(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    double t[3] = {0.3, -0.45, 1.1};
    double *end = &t[n];
    end[-1] *= x[i];
    sum += end[-1] * x[1];
  }
  return sum;
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.4};
  CHECK_DERIVATIVES(last_element, x, 3);
  CHECK_DERIVATIVES(in_loop, x, 3);
  return CHECK_RESULT();
}
