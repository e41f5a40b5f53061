// Eigen's types serve as points, results and matrices, and a sparse Hessian maps to a SparseMatrix.
// REQUIRES: eigen
// RUN: %fluxion_cxx %eigen -O1 -g %s -o %t && %t
#include "check.h"

#include <Eigen/SparseCore>
#include <fluxion/fluxion.hpp>

namespace fx = fluxion;

static double chain(const Eigen::VectorXd &x) {
  return x.head(x.size() - 1).dot(x.tail(x.size() - 1)) + x.squaredNorm();
}

int main() {
  const Eigen::Matrix3d a{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  Eigen::Matrix<double, 3, 3, Eigen::RowMajor> jacobian;
  fx::jacobian([&](const Eigen::Vector3d &x) { return a * x; }, Eigen::Vector3d::Ones(), jacobian);
  CHECK_CLOSE((jacobian - a).norm(), 0, 0);

  const Eigen::VectorXd x = Eigen::VectorXd::Zero(21);
  fx::pattern p = fx::hessian_pattern(chain, x);
  Eigen::VectorXd values(p.size());
  fx::sparse_hessian(chain, x, p, values);
  const Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>> hessian(
      p.rows(), p.cols(), values.size(), p.starts().data(), p.columns().data(), values.data());
  CHECK_CLOSE(p.size(), 61, 0);
  for (int i = 0; i < 21; ++i)
    for (int j = 0; j < 21; ++j)
      CHECK_CLOSE(hessian.coeff(i, j), std::max(0, 2 - std::abs(i - j)), 0);
  return CHECK_RESULT();
}
