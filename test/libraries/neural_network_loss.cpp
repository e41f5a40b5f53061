// Cross-entropy of a three-layer classifier in all its weights: Eigen's blocked matrix product on
// mapped parameters, vectorized activations and a max-shifted softmax.
// REQUIRES: eigen
// RUN: %fluxion_cxx %eigen %s -o %t && %t
#include "check.h"
#include <Eigen/Dense>
#include <random>
#include <vector>

using Eigen::Map, Eigen::MatrixXd, Eigen::VectorXd;

static const std::vector<int> widths = {6, 17, 13, 4};
static MatrixXd batch;
static Eigen::VectorXi labels;

static double loss(const double *weights, int n) {
  const double *next = weights;
  MatrixXd h = batch;
  for (size_t layer = 1; layer < widths.size(); layer++) {
    const Map<const MatrixXd> W(next, widths[layer], widths[layer - 1]);
    const Map<const VectorXd> bias(next + W.size(), widths[layer]);
    next += W.size() + bias.size();
    h = (W * h).colwise() + bias;
    if (layer == 1)
      h = h.array().tanh();
    else if (layer == 2)
      h = h.array() / (1 + (-h.array()).exp());
  }
  const Eigen::RowVectorXd largest = h.colwise().maxCoeff();
  h.rowwise() -= largest;
  double total = h.array().exp().colwise().sum().log().sum();
  for (Eigen::Index j = 0; j < h.cols(); j++)
    total -= h(labels(j), j);
  return total / h.cols() + 1e-3 * Map<const VectorXd>(weights, n).squaredNorm();
}

int main() {
  std::mt19937 engine(7);
  std::normal_distribution<double> normal(0, 0.5);
  batch = MatrixXd::NullaryExpr(widths.front(), 37, [&] { return normal(engine); });
  labels.resize(batch.cols());
  for (Eigen::Index j = 0; j < batch.cols(); j++)
    labels(j) = (batch(0, j) > 0) + 2 * (batch(1, j) * batch(2, j) > 0);
  std::vector<double> weights;
  for (size_t layer = 1; layer < widths.size(); layer++)
    for (int k = 0; k < widths[layer] * (widths[layer - 1] + 1); k++)
      weights.push_back(normal(engine));
  CHECK_DERIVATIVES(loss, weights.data(), weights.size());
  return CHECK_RESULT();
}
