// pow at a base of exactly zero, with exponents known only at run time, constant and active.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

double coefficients[] = {0.7, -1.3, 0.4, 2.0};

static double power_series(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (int k = 0; k <= n; k++)
      sum += coefficients[k] * pow(x[i], k);
  return sum;
}

double doses[] = {0.0, 0.5, 2.0};

static double response(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i <= n; i++) {
    const double bound = pow(doses[i] / x[0], x[1]);
    sum += bound / (1 + bound);
  }
  return sum;
}

int main(void) {
  const double points[] = {0.6, 0.0, -0.4}, half_dose_and_steepness[] = {0.8, 1.7};
  CHECK_DERIVATIVES(power_series, points, 3);
  CHECK_DERIVATIVES(response, half_dose_and_steepness, 2);
  return CHECK_RESULT();
}
