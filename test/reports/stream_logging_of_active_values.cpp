// Active values are formatted into a string stream and written to a standard stream.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <iomanip>
#include <iostream>
#include <sstream>

static double logged_iteration(const double *x, int n) {
  std::ostringstream log;
  double estimate = 1;
  for (int i = 0; i < n; i++) {
    estimate = 0.5 * (estimate + x[i] / estimate);
    log << "step " << i << ": " << std::setprecision(3) << estimate << "; ";
  }
  std::cout << log.str() << std::endl;
  return estimate;
}

int main() {
  const double x[] = {2.0, 2.5, 1.8};
  CHECK_DERIVATIVES(logged_iteration, x, 3);
  return CHECK_RESULT();
}
