// A routine has a transpose in the operands in which it is linear, and in no others.
// RUN: %fluxion_cxx -O0 %s -lopenblas -o %t && %t
// RUN: %fluxion_cxx -O2 %s -lopenblas -o %t && %t
// RUN: not %fluxion_cxx -O2 -DREFUSED -c %s -o %t 2>&1 | FileCheck %s
#include "check.h"
#include <array>
#include <cblas.h>
#include <fluxion/fluxion.hpp>

extern "C" void dgesv_(int *, int *, double *, int *, int *, double *, int *, int *);
extern "C" void dpotrf_(const char *, int *, double *, int *, int *, long);

using Four = std::array<double, 4>;
static const double a[] = {3, 1, -2, 4}, b[] = {0.5, 2, 7, -1};

static void gemv(double alpha, const double *matrix, const double *x, double beta, double *y) {
  cblas_dgemv(CblasRowMajor, CblasNoTrans, 2, 2, alpha, matrix, 2, x, 1, beta, y, 1);
}
static void trsv(const double *matrix, double *x) {
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, 2, matrix, 2, x, 1);
}

template <Four F(const Four &)> static void check(const char *name) {
  const Four seed{1, 10, 100, 1000}, back = fluxion::transpose(F)(seed);
  for (int i = 0; i < 4; i++) {
    Four unit{};
    unit[i] = 1;
    check_close(name, i, back[i], cblas_ddot(4, F(unit).data(), 1, seed.data(), 1), 1e-14);
  }
}

// The statements turn x into y, which starts as zero.
#define MAP(name, ...)                                                                             \
  static Four name(const Four &input) {                                                            \
    Four result{};                                                                                 \
    const double *x = input.data();                                                                \
    double *y = result.data();                                                                     \
    __VA_ARGS__;                                                                                   \
    return result;                                                                                 \
  }
#define COPY cblas_dcopy(4, x, 1, y, 1)
#define COMPARE(name) check<name>(#name)

#ifndef REFUSED
MAP(in_vector, gemv(2, a, x, 0, y))
MAP(in_matrix, gemv(2, x, b, 0, y))
MAP(in_alpha, gemv(x[1], a, b, 0, y))
MAP(in_two, COPY, gemv(2, a, x, 3, y))
MAP(level_one, COPY, cblas_dscal(2, 3, y, 1), cblas_daxpy(2, 5, x, 2, y, 1))
MAP(dot, y[2] = cblas_ddot(4, a, 1, x, 1))
MAP(triangular, COPY, trsv(a, y),
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, 2, 2, 2, b, 2, y,
                2))
MAP(solved, double lu[] = {3, 1, -2, 4}; int two = 2, pivots[2], info;
    COPY, dgesv_(&two, &two, lu, &two, pivots, y, &two, &info))

int main() {
  COMPARE(in_vector), COMPARE(in_matrix), COMPARE(in_alpha), COMPARE(in_two);
  COMPARE(level_one), COMPARE(dot), COMPARE(triangular), COMPARE(solved);
  return CHECK_RESULT();
}
#else
// CHECK-DAG: 'bilinear{{.*}}not linear
MAP(bilinear, gemv(1, x, x, 0, y))
// CHECK-DAG: 'all_active{{.*}}not linear
MAP(all_active, gemv(x[0], x, x, x[1], y))
// CHECK-DAG: 'in_divisor{{.*}}not linear
MAP(in_divisor, COPY, trsv(x, y))
// CHECK-DAG: 'factored{{.*}}not linear
MAP(factored, int two = 2, info; COPY, dpotrf_("L", &two, y, &two, &info, 1))
// CHECK-DAG: 'norm{{.*}}not linear
MAP(norm, y[0] = cblas_dnrm2(4, x, 1))
// CHECK-DAG: 'constant_product{{.*}}affine
MAP(constant_product, COPY, gemv(1, a, b, 1, y))
// CHECK-DAG: 'constant_start{{.*}}affine
MAP(constant_start, y[0] = 1, gemv(1, a, x, 1, y))
// CHECK-DAG: 'constant_copy{{.*}}affine
MAP(constant_copy, cblas_dcopy(4, a, 1, y, 1), gemv(1, a, x, 1, y))

void refused() {
  COMPARE(bilinear), COMPARE(all_active), COMPARE(in_divisor), COMPARE(factored), COMPARE(norm);
  COMPARE(constant_product), COMPARE(constant_start), COMPARE(constant_copy);
}
#endif
