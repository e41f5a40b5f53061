// Nested loops of unknown length made of gotos, left from the inner and from the outer one.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double bounce(const double *x, int n) {
  double height = x[0], travelled = 0;
  int steps = 0;
rise:
  height = height * x[1] + 0.5;
  if (steps > 4 * n)
    return travelled * height;
fall:
  steps++;
  travelled += sin(height);
  if (travelled > x[2])
    return travelled + height * x[2];
  height *= 0.6;
  if (height > 0.4)
    goto fall;
  goto rise;
}

int main(void) {
  const double inner_exit[] = {1.1, 1.7, 4.0}, outer_exit[] = {1.1, 1.7, 50.0};
  CHECK_DERIVATIVES(bounce, inner_exit, 3);
  CHECK_DERIVATIVES(bounce, outer_exit, 3);
  return CHECK_RESULT();
}
