// std::function holds lambdas that capture active values by copy and by reference, and is nested.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <functional>

using Curve = std::function<double(double)>;

static double midpoint_rule(const Curve &curve, double from, double to) {
  const double width = (to - from) / 5;
  double sum = 0;
  for (int i = 0; i < 5; i++)
    sum += width * curve(from + (i + 0.5) * width);
  return sum;
}

static double windowed_wave(const double *x, int) {
  double decay = x[0];
  const Curve wave = [frequency = x[1]](double t) { return cos(frequency * t); };
  const Curve windowed = [wave, &decay](double t) { return wave(t) * exp(-decay * t); };
  decay *= x[0];
  return midpoint_rule(windowed, 0, x[2]);
}

int main() {
  const double x[] = {0.7, 1.9, 1.4};
  CHECK_DERIVATIVES(windowed_wave, x, 3);
  return CHECK_RESULT();
}
