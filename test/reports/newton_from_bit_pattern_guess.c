// Newton's method runs to convergence from a first guess made of the argument's bit pattern.
// RUN: not %fluxion_cc -O0 %s -o %t 2>&1 | FileCheck %s
// RUN: not %fluxion_cc -O2 %s -o %t 2>&1 | FileCheck %s
// CHECK: newton_from_bit_pattern_guess.c:{{[0-9]+}}:{{.*}}cannot differentiate
// CHECK: cube_root
// CHECK-NOT: Stack dump
#include "check.h"
#include <stdint.h>

static double cube_root(double value) {
  uint64_t bits;
  double root;
  memcpy(&bits, &value, sizeof bits);
  bits = bits / 3 + ((uint64_t)682 << 52);
  memcpy(&root, &bits, sizeof root);
  for (int i = 0; i < 6; i++)
    root = (2 * root + value / (root * root)) / 3;
  return root;
}

static double geometric_mean(const double *x, int n) {
  double product = 1;
  for (int i = 0; i < n; i++)
    product *= x[i];
  return cube_root(product);
}

int main(void) {
  const double x[] = {0.7, 2.9, 5.3};
  CHECK_DERIVATIVES(geometric_mean, x, 3);
  return CHECK_RESULT();
}
