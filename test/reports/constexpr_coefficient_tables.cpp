// Piecewise polynomials read from multi-dimensional constexpr tables at run-time indices.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"

struct Fits {
  double upper_bound[4];
  double coefficient[4][9];
};

static constexpr Fits make_fits(double seed) {
  Fits fits{};
  for (int piece = 0; piece < 4; piece++) {
    fits.upper_bound[piece] = 0.5 * (piece + 1);
    for (int k = 0; k < 9; k++)
      fits.coefficient[piece][k] = (seed + piece - 0.7 * k) / (1 + k * k);
  }
  return fits;
}

static constexpr Fits materials[] = {make_fits(0.3), make_fits(1.1), make_fits(-0.8)};

static double evaluate(const Fits &fits, double t) {
  int piece = 0;
  while (piece < 3 && t > fits.upper_bound[piece])
    piece++;
  double value = 0;
  for (int k = 8; k >= 0; k--)
    value = value * t + fits.coefficient[piece][k];
  return value;
}

static double mixture(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[(i + 1) % n] * evaluate(materials[i % 3], x[i]);
  return sum;
}

int main() {
  const double x[] = {0.2, 0.8, 1.3, 1.7, 0.6};
  CHECK_DERIVATIVES(mixture, x, 5);
  return CHECK_RESULT();
}
