// std::complex products, quotients, abs and arg, which lower to compiler and libm helpers.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <complex>

using Complex = std::complex<double>;

static double ladder_response(const double *x, int n) {
  Complex impedance(x[0], x[1]);
  for (int i = 2; i + 1 < n; i += 2) {
    const Complex shunt(x[i], x[i + 1]);
    impedance = impedance * shunt / (impedance + shunt) + Complex(0.25, 0.1);
  }
  const Complex reflection = (impedance - 1.0) / (impedance + 1.0);
  return std::abs(reflection) + 0.3 * std::arg(impedance);
}

int main() {
  const double x[] = {1.4, 0.6, 2.1, -0.8, 0.9, 0.5};
  CHECK_DERIVATIVES(ladder_response, x, 6);
  return CHECK_RESULT();
}
