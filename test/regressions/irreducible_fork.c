// One branch chooses between the two entries of an irreducible loop.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc %tape_all %s -o %t && %t
#include "check.h"

static double two_entries(const double *x, int n) {
  double sum = x[0];
  int i = 0;
  if (n != 4)
    goto second;
first:
  sum *= x[i];
  if (++i >= n)
    return sum;
second:
  if (x[i] > 5)
    return sum;
  if (++i < n) {
    if (i % 2)
      goto first;
    goto second;
  }
  return sum;
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.4, 1.2, 0.9};
  CHECK_DERIVATIVES(two_entries, x, 4);
  CHECK_DERIVATIVES(two_entries, x, 5);
  return CHECK_RESULT();
}
