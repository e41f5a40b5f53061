// A seeded standard random engine and float and double distributions drive an active recurrence.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <random>

static double mean_final_value(const double *x, int) {
  std::mt19937 engine(2024);
  std::normal_distribution<float> shock;
  std::uniform_real_distribution<double> start(x[0], 2 * x[0]);
  double sum = 0;
  for (int path = 0; path < 6; path++) {
    double value = start(engine);
    for (int step = 0; step < 5; step++)
      value *= exp(0.1 * x[1] + x[2] * shock(engine));
    sum += value;
  }
  return sum / 6;
}

int main() {
  const double x[] = {1.2, 0.3, 0.2};
  CHECK_DERIVATIVES(mean_final_value, x, 3);
  return CHECK_RESULT();
}
