// A differential copies branches from the first sweep, and with them the locations of a loop.
// RUN: %fluxion_cxx -O0 -g %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>

static double two_terms(const double *terms, double x, int n) {
  double sum = 0;
  for (int i = 0; i < n && (n < 2 || i < 2); i++)
    sum += terms[i] * x;
  return sum;
}

static double wander(const double *terms, double x, int n) {
  int i = 0;
  if (terms[1] > 0.1)
    goto second;
first:
  if (++i >= n)
    return x;
second:
  if (++i < n) {
    if (terms[i] > 0.35)
      goto first;
    goto second;
  }
  return x;
}

static double total(double x, int n) {
  const double terms[] = {x, x * x, 1};
  return two_terms(terms, x, n) + wander(terms, x, n);
}

int main() {
  const auto [value, differential] =
      fluxion::value_with_differential([](double x) { return total(x, static_cast<int>(x)); }, 3.0);
  CHECK_CLOSE(value, 39, 0);
  CHECK_CLOSE(differential(1.0), 34, 0);
  return CHECK_RESULT();
}
