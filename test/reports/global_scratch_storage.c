// Active values pass between functions through a global array and a global scalar.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

double stage[8];
double stage_total;

__attribute__((noinline)) static void fill_stage(const double *x, int n) {
  stage_total = 0;
  for (int i = 0; i < n; i++) {
    stage[i] = exp(x[i]);
    stage_total += stage[i];
  }
}

static double entropy(const double *x, int n) {
  fill_stage(x, n);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum -= stage[i] / stage_total * log(stage[i] / stage_total);
  return sum;
}

int main(void) {
  const double x[] = {0.2, -1.1, 0.8, 1.5};
  CHECK_DERIVATIVES(entropy, x, 4);
  return CHECK_RESULT();
}
