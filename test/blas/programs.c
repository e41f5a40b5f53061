// BLAS among other code: aliased and constant operands, scratch memory, threads and a Hessian.
// REQUIRES: openmp
// RUN: %fluxion_cc -fopenmp -O0 %s -lopenblas -o %t && %t
// RUN: %fluxion_cc -fopenmp -DNESTED -O2 %s -lopenblas -o %t && %t
#include "threads.h"

#include <cblas.h>

static double products(const double *x, int n) {
  double c[4] = {1, 2, 3, 4}, y[2] = {x[0], x[n - 1]};
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, 2, 2, 3, x[1], x, 3, x, 3, x[2], c, 2);
  cblas_dgemv(CblasColMajor, CblasNoTrans, 2, 2, 0.5, c, 2, x, 2, -1, y, 1);
  cblas_daxpy(2, x[3], y, 1, c, 2);
  cblas_daxpy(2, x[4], y, 1, y, 1);
  cblas_dscal(2, y[0], y, 1);
  return cblas_ddot(2, y, 1, c, 3) + cblas_dnrm2(4, c, 1);
}

static double *older_scratch;

// The weights are freed before the second sweep reads them, and the output starts as NaN.
static double recurrence(const double *x, int n) {
  static const double mixing[] = {0.3, -0.2, 0.5, 0.1};
  double *weights = malloc(4 * sizeof *weights), state[] = {x[4], x[n - 1]};
  memcpy(weights, x, 4 * sizeof *weights);
  for (int step = 0; step < 5; step++) {
    older_scratch[0] = older_scratch[1] = NAN;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, 2, 2, 1, weights, 2, state, 1, 0, older_scratch, 1);
    cblas_dgemv(CblasRowMajor, CblasTrans, 2, 2, 2, mixing, 2, older_scratch, 1, 0, state, 1);
    state[0] = sin(state[0]);
  }
  free(weights);
  free(memset(malloc(4 * sizeof *weights), 0xff, 4 * sizeof *weights));
  return cblas_dasum(2, state, 1);
}

static double on_threads(const double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 500; i++) {
    double in[] = {sin(i), x[n - 1], 1}, out[2];
    cblas_dgemv(CblasColMajor, CblasNoTrans, 2, 3, 1, x, 2, in, 1, 0, out, 1);
    sum += cblas_ddot(2, out, 1, x, 1) / 500;
  }
  return sum;
}

static double zero_norm(double t) {
  const double v[] = {t, 2 * t};
  return cblas_dnrm2(2, v, 1) + t;
}

static void square(const double *x, double *y) {
  cblas_dgemv(CblasRowMajor, CblasNoTrans, 1, 1, 1, x, 1, x, 1, 1, y, 1);
}
void *__enzyme_inactivefn_square = (void *)square;

static double with_inactive(double x) {
  double y = x;
  square(&x, &y);
  return x * y;
}

static double slope(const double *x, int n) {
  double dx[6] = {0};
  __enzyme_autodiff_void((void *)products, x, dx, n);
  return dx[1] + 2 * dx[4];
}

int main(void) {
  double x[] = {0.3, -0.7, 1.1, 0.4, 0.9, -1.2};
  older_scratch = malloc(2 * sizeof(double));
  CHECK_DERIVATIVES(products, x, 6);
  CHECK_DERIVATIVES(recurrence, x, 6);
  CHECK_ON_THREADS(on_threads, x, 6);
  CHECK_CLOSE(__enzyme_autodiff_double((void *)zero_norm, 0.0), 1, 0);
  CHECK_CLOSE(__enzyme_autodiff_double((void *)with_inactive, 3.0), 12, 0);
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)with_inactive, 3.0, 1.0), 12, 0);

  double one[6] = {0}, first[6] = {0}, second[6] = {1};
  __enzyme_autodiff_void((void *)on_threads, x, one, 6);
  __enzyme_autodiff_void((void *)on_threads, enzyme_width, 2, x, first, second, 6);
  for (int i = 0; i < 6; i++) {
    CHECK_CLOSE(first[i], one[i], 1e-12);
    CHECK_CLOSE(second[i], one[i] + (i == 0), 1e-12);
  }
#ifdef NESTED
  CHECK_DERIVATIVES(slope, x, 6);
#endif
  return CHECK_RESULT();
}
