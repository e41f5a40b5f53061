// Threads add to the same shadows often enough that a race would lose terms. All numbers are small
// integers, so every order of addition gives exactly the serial gradient.
// RUN: %fluxion_cc -fopenmp -O2 %s -o %t && %t
// RUN: %fluxion_cc -fopenmp -O0 %tape_all %s -o %t && %t
#include "threads.h"

enum { N = 1500 };

// `out` may be `in`, or overlap it.
static void stencil(const double *in, double *out, int rows) {
#pragma omp parallel for
  for (int row = 0; row < rows; row++)
    for (int i = row * 50 + 1; i < row * 50 + 48; i++)
      if (i % 7)
        out[i] = in[i - 1] + in[i + 1] - in[i];
#pragma omp parallel for
  for (int row = 0; row < rows; row++)
    for (int i = row * 50 + 1; i < row * 50 + 48; i++)
      out[i] = in[i - 1] - in[i + 1];
}

static double all_pairs(const double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(static, 3)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j += 2)
      sum += x[i] * x[j];
    for (int j = i; j >= 0; j--)
      sum += j % 3 ? x[j] * x[j] : 0;
    for (int j = 0; j < 50; j++)
      sum += x[j * i % 7] * (double)(long double)x[j];
  }
  return sum;
}

int main(void) {
  static double x[N], dx[N], y[N], dy[N], want[3][N];
  for (int run = 0; run < 9; run++)
    for (int choice = 0; choice < 3; choice++) {
      omp_set_num_threads(run == 0 ? 1 : run % 2 ? 2 : 7);
      for (int i = 0; i < N; i++)
        x[i] = i % 5, dx[i] = dy[i] = i % 3;
      if (choice == 2)
        __enzyme_autodiff_void((void *)all_pairs, x, dx, N);
      else
        __enzyme_autodiff_void((void *)stencil, x, dx, choice ? x : y, choice ? dx : dy, N / 50);
      if (run == 0)
        memcpy(want[choice], dx, sizeof dx);
      for (int i = 0; i < N; i++)
        check_close("threads", i, dx[i], want[choice][i], 0);
    }

  // The serial gradients are right too: all_pairs is quadratic, and so a difference is exact.
  for (int i = 0; i < N; i++)
    x[i] = i % 5;
  for (int i = 0; i < N; i += 333)
    check_close("all_pairs", i, want[2][i] - i % 3, check_difference(all_pairs, x, N, i, 1), 1e-12);
  for (int i = 0; i < N; i++)
    x[i] = i % 5, dx[i] = i == 3;
  __enzyme_fwddiff_void((void *)stencil, x, dx, x, dx, N / 50);
  double sum = 0;
  for (int i = 0; i < N; i++)
    sum += dx[i] * (i % 3);
  CHECK_CLOSE(want[1][3], sum, 0);
  CHECK_CLOSE(want[0][3], 3 % 3 + 4 % 3 - 2 % 3, 0);
  return CHECK_RESULT();
}
