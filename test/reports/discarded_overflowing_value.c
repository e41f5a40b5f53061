// Both candidates are computed and one is chosen; the discarded one overflows to infinity.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double softplus(double t) {
  const double curved = log1p(exp(t));
  const double straight = t;
  return t > 40 ? straight : curved;
}

static double total_softplus(const double *x, int n) {
  double sum = 0;
  for (int i = 1; i < n; i++)
    sum += softplus(x[0] * x[i]);
  return sum;
}

int main(void) {
  const double x[] = {2.0, 0.4, -1.5, 450.0};
  CHECK_DERIVATIVES(total_softplus, x, 4);
  return CHECK_RESULT();
}
