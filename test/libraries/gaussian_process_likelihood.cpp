// Marginal likelihood of a Gaussian process in its hyperparameters: dynamic Eigen matrices,
// broadcasting, the vectorized exp and log, and an LLT large enough to be blocked.
// REQUIRES: eigen
// RUN: %fluxion_cxx %eigen %s -o %t && %t
#include "check.h"
#include <Eigen/Dense>
#include <numbers>
#include <stdexcept>

using Eigen::MatrixXd, Eigen::VectorXd;

static MatrixXd sites;
static VectorXd observed;

static MatrixXd squared_exponential(const MatrixXd &X, const VectorXd &lengths, double variance) {
  const MatrixXd Z = X * lengths.cwiseInverse().asDiagonal();
  const VectorXd norms = Z.rowwise().squaredNorm();
  MatrixXd distances = -2 * Z * Z.transpose();
  distances.colwise() += norms;
  distances.rowwise() += norms.transpose();
  return variance * (-0.5 * distances.array()).exp();
}

// theta holds the logarithms of the length scales, of the signal variance and of the noise.
static double negative_log_marginal(const double *theta, int n) {
  const VectorXd scales = Eigen::Map<const VectorXd>(theta, n).array().exp();
  MatrixXd K = squared_exponential(sites, scales.head(n - 2), scales(n - 2));
  K.diagonal().array() += scales(n - 1);
  const Eigen::LLT<MatrixXd> cholesky(K);
  if (cholesky.info() != Eigen::Success)
    throw std::runtime_error("the kernel matrix is not positive definite");
  const VectorXd alpha = cholesky.solve(observed);
  return 0.5 * observed.dot(alpha) + cholesky.matrixLLT().diagonal().array().log().sum() +
         0.5 * observed.size() * std::log(2 * std::numbers::pi);
}

int main() {
  const int count = 45;
  sites.resize(count, 3);
  observed.resize(count);
  for (int i = 0; i < count; i++) {
    sites.row(i) << std::sin(1.7 * i), std::cos(0.9 * i), 0.05 * i;
    observed(i) = std::sin(2 * sites(i, 0)) + sites(i, 1) * sites(i, 2) + 0.1 * std::sin(13.0 * i);
  }
  const double theta[] = {-0.2, 0.3, 0.5, 0.1, -2.5};
  CHECK_DERIVATIVES(negative_log_marginal, theta, 5);
  return CHECK_RESULT();
}
