// Active work in a loop's initializer, condition and step, with continue and break in the body.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double march(const double *x, int n) {
  double sum = 0, density;
  int i = 0;
  for (double t = x[0]; (density = exp(-t * x[1])) > 0.05; t += x[2] * density + 0.2, i++) {
    if (i % 3 == 1)
      continue;
    sum += t / (density + x[1] * x[1]);
    if (i >= 2 * n)
      break;
  }
  return sum * density;
}

int main(void) {
  const double ends_by_break[] = {0.1, 0.4, 0.3}, ends_by_condition[] = {0.4, 2.6, 0.3};
  CHECK_DERIVATIVES(march, ends_by_break, 3);
  CHECK_DERIVATIVES(march, ends_by_condition, 3);
  return CHECK_RESULT();
}
