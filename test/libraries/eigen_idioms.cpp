// Eigen beyond the other programs: maps of the input, single precision, complex scalars, pivoting,
// a sparse factorization and the array functions that have SIMD kernels.
// REQUIRES: eigen
// RUN: %fluxion_cxx %eigen %s -o %t && %t
#include "check.h"
#include <Eigen/Dense>
#include <Eigen/Sparse>

using namespace Eigen;

static double pivoted(const double *x, int n) {
  const Map<const MatrixXd> given(x, 3, n / 3);
  const MatrixXd a = given * given.transpose() + MatrixXd::Identity(3, 3);
  return a.partialPivLu().solve(given.col(0)).norm() + a.ldlt().solve(given).sum();
}

static double array_functions(const double *x, int n) {
  const ArrayXd a = Map<const ArrayXd>(x, n), positive = a.abs() + 0.5;
  return (positive.log() * a.tanh() + positive.sqrt() * a.sin() + positive.rsqrt() +
          positive.pow(a) + (a > 0.5).select(a.cube(), a.max(0.1)) + a.round() * a.logistic() +
          positive.log1p() + a.expm1() + a.inverse().min(a) + a.sign() * a.floor())
                 .sum() *
             a.maxCoeff() +
         a.matrix().stableNorm();
}

static double single_precision(const double *x, int n) {
  const ArrayXf a = Map<const ArrayXd>(x, n).cast<float>(), positive = a.abs() + 0.5f;
  const Matrix4f m =
      Map<const Matrix<float, 4, 2>>(a.data()) * Map<const Matrix<float, 2, 4>>(a.data()) +
      5 * Matrix4f::Identity();
  return (a.exp() * a.cos() + positive.log() * a.tanh() + positive.rsqrt() +
          positive.sqrt() * a.logistic())
             .mean() +
         m.inverse().sum();
}

static double complex_scalars(const double *x, int n) {
  const VectorXcd z = Map<const VectorXd>(x, n) * std::complex(x[0], x[1]) + VectorXcd::Ones(n);
  return z.dot(z.reverse().cwiseQuotient(z.conjugate())).imag() + z.cwiseSqrt().sum().real();
}

static double sparse_cholesky(const double *x, int n) {
  SparseMatrix<double> a(n, n);
  for (int i = 0; i < n; i++) {
    a.insert(i, i) = 5 + x[i];
    a.coeffRef(i, (i + 2) % n) += x[i] / 2;
  }
  const SparseMatrix<double> normal = a.transpose() * a;
  return SimplicialLDLT<SparseMatrix<double>>(normal).solve(Map<const VectorXd>(x, n)).sum();
}

int main() {
  const double x[] = {0.7, -1.3, 0.43, 2.11, 0.25, -0.62, 1.37, 0.81, -0.2};
  CHECK_DERIVATIVES(pivoted, x, 9);
  CHECK_DERIVATIVES(array_functions, x, 9);
  CHECK_DERIVATIVES_WITH(single_precision, x, 9, 1e-2, 1e-3);
  CHECK_DERIVATIVES(complex_scalars, x, 9);
  CHECK_DERIVATIVES(sparse_cholesky, x, 9);
  return CHECK_RESULT();
}
