// UBSan's checks do not hide which function a request names, or that it is linear.
// RUN: %fluxion_cxx -O1 -fsanitize=undefined %s -o %t
// RUN: env FLUXION_TAPE_REPORT=1 %t 2>&1 | FileCheck %s
// CHECK: the derivative of 'orbit(double const&)'
// RUN: env UBSAN_OPTIONS=halt_on_error=1 %t
#include "check.h"

#include <fluxion/fluxion.hpp>

double triple(const double &x) { return 3 * x; }
double blend(const std::vector<double> &x) { return 2 * std::vector(x)[0] + x[1]; }

// It has the type of `triple`, and is not linear.
double orbit(const double &x) {
  double y = x;
  for (int i = 0; i < 1000; i++)
    y = sin(y);
  return y;
}

int main() {
  CHECK_CLOSE(fluxion::transpose(triple)(2.0), 6, 0);
  CHECK_CLOSE(fluxion::transpose(blend, fluxion::like(std::vector<double>(2)))(3.0)[0], 6, 0);
  CHECK_CLOSE(fluxion::gradient(orbit, 0.0), 1, 0);
  return CHECK_RESULT();
}
