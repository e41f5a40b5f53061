// A variable-length array whose size changes from one iteration to the next.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double prefixes(const double *x, int n) {
  double total = 0;
  for (int size = 1; size <= n; size++) {
    double running[size];
    for (int i = 0; i < size; i++)
      running[i] = x[i] * (i ? running[i - 1] : total + 1);
    total += sin(running[size - 1]) * running[size / 2];
  }
  return total;
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.4, 0.9};
  CHECK_DERIVATIVES(prefixes, x, 5);
  return CHECK_RESULT();
}
