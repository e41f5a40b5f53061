// RUN: %fluxion_cc -fopenmp -O2 %s %scarce_memory -o %t && not --crash %t 2>&1 | FileCheck %s
// CHECK: fluxion: the derivative of 'rows': out of memory for a thread's sums
#include "threads.h"

enum { N = 200000 };

static double rows(const double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 1; i < 5; i++)
    for (int j = 0; j < n; j++)
      sum += i * x[j];
  return sum;
}

int main(void) {
  static double x[N], dx[N];
  omp_set_num_threads(2);
  __enzyme_autodiff_void((void *)rows, x, dx, N);
  return 0;
}
