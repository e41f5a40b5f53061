// Only a string of characters is text, which has no derivative.
// RUN: %fluxion_cxx -O1 %s -o %t && %t
#include "check.h"

#include <string>

static double appended(const double *x, int n) {
  std::basic_string<double> values(x, x + n);
  values += x[0] * x[1];
  return values[2] * values.back();
}

int main() {
  const double x[] = {0.7, 1.3, -0.45};
  CHECK_DERIVATIVES(appended, x, 3);
  return CHECK_RESULT();
}
