// One pointer refers to constant data in some iterations and to active data in others.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

double wall[2] = {1.5, -0.5};

__attribute__((noinline)) const double *cell(const double *x, int cells, int i) {
  return i < 0 || i >= cells ? wall : x + 2 * i;
}

static double interface_flux(const double *x, int n) {
  double flux = 0;
  for (int i = 0; i <= n / 2; i++) {
    const double *left = cell(x, n / 2, i - 1), *right = cell(x, n / 2, i);
    flux += left[0] * right[1] * (right[0] - left[1]);
  }
  return flux;
}

int main(void) {
  const double x[] = {0.4, 1.2, -0.3, 0.8, 0.7, -1.1};
  CHECK_DERIVATIVES(interface_flux, x, 6);
  CHECK_CLOSE(wall[0], 1.5, 0);
  CHECK_CLOSE(wall[1], -0.5, 0);
  return CHECK_RESULT();
}
