// A triangular loop nest that overwrites the buffer it reads.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double smooth(const double *x, int n) {
  double u[8], sum = 0;
  for (int i = 0; i < n; i++)
    u[i] = x[i];
  for (int i = 1; i < n; i++)
    for (int j = 0; j < i; j++)
      u[i] = 0.5 * u[i] + sin(u[j] * u[i]);
  for (int i = 0; i < n; i++)
    sum += u[i] * u[i];
  return sum;
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.4, 0.9};
  CHECK_DERIVATIVES(smooth, x, 5);
  return CHECK_RESULT();
}
