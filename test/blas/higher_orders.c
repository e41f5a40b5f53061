// Derivatives of derivatives, where a scalar is 0 or 1 or a tangent or a cotangent is 0. A first
// derivative skips work there, which the next one needs.
// RUN: %fluxion_cc -O0 %s -lopenblas -o %t && %t
// RUN: %fluxion_cc -O2 %s -lopenblas -o %t && %t
#include "check.h"

#include <cblas.h>

void dgesv_(int *, int *, double *, int *, int *, double *, int *, int *);
void dpotrf_(const char *, int *, double *, int *, int *, long);

// Three matrices, two scalars, and the weight of the cotangent.
enum { A = 0, B = 4, C = 8, ALPHA = 12, BETA, WEIGHT, SIZE, ROUTINES = 12 };

static int routine;

static double weighted(const double *x, int n) {
  double all[SIZE], *a = all + A, *b = all + B, *c = all + C;
  memcpy(all, x, n * sizeof *x);
  const double alpha = x[ALPHA], beta = x[BETA];
  int two = 2, pivots[2], info;
  switch (routine) {
  case 0:
    c[0] = cblas_ddot(4, a, 1, b, 1);
    break;
  case 1:
    cblas_daxpy(4, alpha, a, 1, c, 1);
    break;
  case 2:
    cblas_dscal(4, alpha, c, 1);
    break;
  case 3:
    cblas_dgemv(CblasRowMajor, CblasNoTrans, 2, 2, alpha, a, 2, b, 1, beta, c, 1);
    break;
  case 4:
    cblas_dgemv(CblasRowMajor, CblasNoTrans, 1, 2, alpha, a, 2, b, 1, beta, c, 1);
    break;
  case 5:
    cblas_dger(CblasColMajor, 2, 2, alpha, a, 1, b, 1, c, 2);
    break;
  case 6:
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, 2, 2, 2, alpha, a, 2, b, 2, beta, c, 2);
    break;
  case 7:
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, 2, 2, alpha, a, 2, beta, c, 2);
    break;
  case 8:
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, 2, 2, alpha, a, 2,
                c, 2);
    break;
  case 9:
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, 2, 2, alpha, a, 2,
                c, 2);
    break;
  case 10:
    dgesv_(&two, &two, a, &two, pivots, c, &two, &info);
    break;
  default:
    dpotrf_("L", &two, a, &two, &info, 1);
  }
  double sum = 0;
  for (int i = 0; i < ALPHA; i++)
    sum += sin(all[i] + i);
  return x[WEIGHT] * sum;
}

static double backward(const double *x, int n) {
  double dx[SIZE] = {0}, sum = 0;
  __enzyme_autodiff_void((void *)weighted, x, dx, n);
  for (int i = 0; i < n; i++)
    sum += dx[i] * cos(i);
  return sum;
}

// The direction is zero where beta is.
static double forward(const double *x, int n) {
  double dx[SIZE];
  for (int i = 0; i < n; i++)
    dx[i] = x[BETA] * cos(i);
  return __enzyme_fwddiff_double((void *)weighted, x, dx, n);
}

// Only the outer derivative varies alpha.
static double scaled_square(double x, double alpha) {
  double y = 0;
  cblas_dgemv(CblasRowMajor, CblasNoTrans, 1, 1, alpha, &x, 1, &x, 1, 0, &y, 1);
  return y;
}
static double slope_in_x(const double *x, int n) {
  return __enzyme_autodiff_double((void *)scaled_square, x[0], enzyme_const, x[1]);
}

// A solve with the matrix x[0], whose result has the weight x[1] or else is not used.
static double maybe_solved(const double *x, int is_used) {
  double y = 1;
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, 1, x, 1, &y, 1);
  return is_used ? x[1] * y : x[0] * x[1];
}
static double slope_in_matrix(const double *x, int is_used) {
  double dx[2] = {0};
  __enzyme_autodiff_void((void *)maybe_solved, x, dx, is_used);
  return dx[0];
}

int main(void) {
  double x[SIZE] = {3, 0.4, -0.7, 2, 0.3, -1.1, 0.8, 0.5, -0.6, 0.9, 1.2, -0.2};
  for (routine = 0; routine < ROUTINES; routine++)
    for (int bits = 0; bits < 8; bits++) {
      x[ALPHA] = bits & 1, x[BETA] = bits >> 1 & 1, x[WEIGHT] = bits >> 2;
      CHECK_DERIVATIVES(backward, x, SIZE);
      CHECK_DERIVATIVES(forward, x, SIZE);
    }
  CHECK_DERIVATIVES(slope_in_x, ((double[]){3, 0}), 2);

  const double singular[] = {0, 0}, along_weight[] = {0, 1};
  for (int is_used = 0; is_used < 2; is_used++) {
    double back[2] = {0};
    __enzyme_autodiff_void((void *)slope_in_matrix, singular, back, is_used);
    const double mixed[] = {
        back[1], __enzyme_fwddiff_double((void *)slope_in_matrix, singular, along_weight, is_used)};
    for (int mode = 0; mode < 2; mode++)
      CHECK_CLOSE(is_used ? !isfinite(mixed[mode]) : mixed[mode], 1, 0);
  }
  return CHECK_RESULT();
}
