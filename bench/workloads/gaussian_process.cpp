// The marginal likelihood of a Gaussian process, on Eigen's dynamic matrices and SIMD kernels.
#include "workload.h"

#include <Eigen/Cholesky>

struct GaussianProcess {
  using Real = double;
  static constexpr int dimensions = 6;
  int size;
  Eigen::MatrixXd points;
  Eigen::VectorXd targets;
  std::vector<double> parameters; // The logarithms of the inverse lengths, signal and noise.

  explicit GaussianProcess(int scale) : size(int(120 * std::cbrt(scale))) {
    Random random;
    points = Eigen::MatrixXd::NullaryExpr(size, dimensions, [&] { return random.uniform(-1, 1); });
    targets = points.rowwise().sum().array().sin();
    parameters = random.vector(dimensions + 2, -1, 0);
  }

  double objective(const double *p) const {
    const Eigen::VectorXd scales = Eigen::Map<const Eigen::ArrayXd>(p, dimensions).exp();
    const Eigen::MatrixXd scaled = points * scales.asDiagonal();
    const Eigen::VectorXd halves = scaled.rowwise().squaredNorm() / 2;
    Eigen::MatrixXd kernel = scaled * scaled.transpose();
    kernel.colwise() -= halves;
    kernel.rowwise() -= halves.transpose();
    kernel = (kernel.array() + p[dimensions]).exp();
    kernel.diagonal().array() += std::exp(p[dimensions + 1]);
    const Eigen::LLT<Eigen::MatrixXd> factor(kernel);
    return targets.dot(factor.solve(targets)) / 2 +
           factor.matrixLLT().diagonal().array().log().sum();
  }
};
WORKLOAD_MAIN(GaussianProcess)
