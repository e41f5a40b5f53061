// The threads of the caller's region may each take a gradient, but not share one function's work.
// RUN: %fluxion_cc -fopenmp -O1 %s -o %t && %t
// RUN: not --crash %t share 2>&1 | FileCheck %s
// CHECK: a barrier binds to a parallel region that began outside of the function
#include "check.h"

static double forks(double x) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 4; i++)
    sum += i * x * x;
  return sum;
}

static double shares(double x) {
  double sum = 0;
#pragma omp for
  for (int i = 0; i < 4; i++)
    sum += i * x * x;
  return sum;
}

int main(int argc, char **argv) {
  (void)argv;
  double slopes[8];
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 8; i++)
    slopes[i] = argc > 1 ? __enzyme_autodiff_double((void *)shares, 1.0)
                         : __enzyme_autodiff_double((void *)forks, (double)i);
  for (int i = 0; i < 8; i++)
    CHECK_CLOSE(slopes[i], 12 * i, 0);
  return CHECK_RESULT();
}
