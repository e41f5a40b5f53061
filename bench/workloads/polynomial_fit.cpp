// Least squares of a polynomial against a step: a linear inner loop with an inactive recurrence.
#include "workload.h"

struct PolynomialFit {
  using Real = double;
  int terms = 128, samples;
  std::vector<double> parameters; // the coefficients

  explicit PolynomialFit(int scale) : samples(16000 * scale) {
    parameters = Random().vector(terms, -1, 1);
  }

  // From -1 to 1, and never so near 0 that its powers are subnormal.
  double abscissa(int i) const { return (i % 2 ? -1 : 1) * (0.05 + 0.95 * i / samples); }

  double residual(const double *p, double t) const {
    double rest = t < 0 ? -1 : 1, power = 1;
    for (int j = 0; j < terms; ++j) {
      rest -= p[j] * power;
      power *= t;
    }
    return rest;
  }

  double objective(const double *p) const {
    double sum = 0;
    for (int i = 0; i < samples; ++i) {
      const double rest = residual(p, abscissa(i));
      sum += rest * rest;
    }
    return sum / 2;
  }

  void by_hand(const double *p, double *dp) const {
    for (int i = 0; i < samples; ++i) {
      const double t = abscissa(i), rest = residual(p, t);
      double power = 1;
      for (int j = 0; j < terms; ++j) {
        dp[j] -= rest * power;
        power *= t;
      }
    }
  }
};
WORKLOAD_MAIN(PolynomialFit)
