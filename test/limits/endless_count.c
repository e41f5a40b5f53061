// The tape of a loop that counts to 2^64 is too large, and not empty.
// RUN: %fluxion_cc -O2 %s -o %t && not --crash %t 2>&1 | FileCheck %s
#include "check.h"

// CHECK: fluxion: the derivative of 'climb': out of memory for the tape
static double climb(double x, size_t limit) {
  size_t steps = 0;
  do {
    x += 1 + 0.1 * sin(x);
    if (x > 1e6)
      exit(0);
  } while (++steps != limit);
  return x;
}

int main(void) {
  const volatile size_t none = 0;
  return __enzyme_autodiff_double((void *)climb, 0.5, none) > 0;
}
