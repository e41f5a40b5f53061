// long double arithmetic and libm calls, with the values stored in and copied between arrays.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double extended_recurrence(const double *x, int n) {
  long double now[6] = {0}, before[6];
  for (int i = 0; i < n; i++)
    now[i] = x[i];
  for (int round = 0; round < 3; round++) {
    memcpy(before, now, sizeof now);
    for (int i = 0; i < n; i++)
      now[i] = tanhl(before[i]) + 0.25L * asinhl(before[i] * before[(i + 1) % n]);
  }
  long double sum = 0;
  for (int i = 0; i < n; i++)
    sum += fabsl(now[i]) * expl(now[i]);
  return (double)sqrtl(sum);
}

int main(void) {
  const double x[] = {0.6, -0.9, 1.2, 0.35};
  CHECK_DERIVATIVES(extended_recurrence, x, 4);
  return CHECK_RESULT();
}
