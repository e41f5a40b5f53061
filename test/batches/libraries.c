// Batches and patterns pass through parallel regions, and batches through BLAS.
// REQUIRES: openmp, blas
// RUN: %fluxion_cc -fopenmp -O2 %s -lopenblas -o %t && %t
#include "check.h"

#include <cblas.h>
#include <fluxion/sparse.h>

enum { N = 30 };

// y[i] = x[i] * x[i - 1], and y[0] = 2 * sum of squares.
static void threaded(const double *x, double *y, void *data) {
  double sum = 0;
#pragma omp parallel num_threads(3)
  {
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < N; i++) {
      sum += x[i] * x[i];
#pragma omp atomic
      y[0] += x[i] * x[i];
    }
#pragma omp for
    for (int i = 1; i < N; i++)
      y[i] = x[i] * x[i - 1];
  }
  y[0] += sum;
}

static void with_blas(const double *x, double *y, void *data) {
  y[0] = 2 * cblas_ddot(N, x, 1, x, 1);
  for (int i = 1; i < N; i++)
    cblas_daxpy(1, x[i], x + i - 1, 1, y + i, 1);
}

static double x[N], matrix[N][N];

static void check_rows(const char *what, int rows) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < N; j++)
      check_close(what, i * N + j, matrix[i][j],
                  i == 0 ? 4 * x[j] : (j == i) * x[i - 1] + (j == i - 1) * x[i], 1e-13);
}

#define CHECK_BOTH_MODES(f)                                                                        \
  {                                                                                                \
    FLUXION_JACOBIAN(f, x, NULL, N, N, matrix[0]);                                                 \
    check_rows(#f " forward", N);                                                                  \
    double y[N] = {0}, seeds[2][N] = {{1}, {0, 1}};                                                \
    memset(matrix, 0, sizeof matrix);                                                              \
    __enzyme_autodiff_void(f, enzyme_width, 2, x, matrix[0], matrix[1], y, seeds[0], seeds[1],     \
                           enzyme_const, NULL);                                                    \
    check_rows(#f " reverse", 2);                                                                  \
  }

int main(void) {
  for (int i = 0; i < N; i++)
    x[i] = cos(i);
  CHECK_BOTH_MODES(threaded)
  CHECK_BOTH_MODES(with_blas)
  fluxion_pattern *p = FLUXION_JACOBIAN_PATTERN(threaded, x, NULL, N, N);
  CHECK_CLOSE(p->starts[N], N + 2 * (N - 1), 0);
  fluxion_free_pattern(p);
  return CHECK_RESULT();
}
