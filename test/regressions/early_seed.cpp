// The cotangent of a fused sum is worked out before the loop, from the code that follows it.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"

#include <initializer_list>

static float narrowed(const double *x, int n, double unit) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += sin(x[i]) / unit;
  return static_cast<float>(sum * unit);
}

static double checked(const double *x, int n, const double *scale) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += sin(x[i]);
  if (!scale)
    throw 1;
  return sum * *scale;
}

static double mean(double rate, double weight, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += exp(rate * i);
  return weight * sum / n;
}

static double slope_of_mean(double weight, int n) {
  return __enzyme_autodiff_double((void *)mean, 0.0, enzyme_const, weight, n);
}

int main() {
  const volatile int n = 1;
  const double x = 0.5;
  for (const double unit : {1.0, 1e-44, 1e-48, 1e40}) {
    double slope = 0;
    __enzyme_autodiff_void((void *)narrowed, &x, &slope, n, enzyme_const, unit);
    CHECK_CLOSE(slope, cos(x), 1e-14);
  }

  const double *const volatile none = nullptr;
  int thrown = 0;
  try {
    double slope = 0;
    __enzyme_autodiff_void((void *)checked, &x, &slope, n, enzyme_const, none);
  } catch (const int code) {
    thrown = code;
  }
  CHECK_CLOSE(thrown, 1, 0);

  // A seed of zero has a derivative too.
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)slope_of_mean, 0.0, 1.0, 5 * n), 2, 1e-14);
  CHECK_CLOSE(__enzyme_autodiff_double((void *)slope_of_mean, 0.0, 5 * n), 2, 1e-14);
  return CHECK_RESULT();
}
