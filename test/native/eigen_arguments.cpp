// Eigen's dense types as arguments and results, where an expression stands for its value.
// REQUIRES: eigen
// RUN: %fluxion_cxx %eigen -O2 %s -o %t && %t
#include "check.h"
#include <Eigen/Core>
#include <fluxion/fluxion.hpp>

namespace fx = fluxion;
using Eigen::Matrix2d, Eigen::Vector2d, Eigen::VectorXd;

static double energy(const Matrix2d &a, const Eigen::Ref<const VectorXd> &x) {
  return x.dot(a * x);
}

int main() {
  const Matrix2d a{{1, 2}, {3, 4}};
  const VectorXd x = Vector2d(1, 10);
  const auto [da, dx] = fx::gradient(energy, a, x);
  CHECK_CLOSE(da(0, 1), 10, 0), CHECK_CLOSE(da(1, 1), 100, 0);
  CHECK_CLOSE(dx(0), 52, 0), CHECK_CLOSE(dx(1), 85, 0);

  const auto squares = [](const VectorXd &v) { return v.cwiseProduct(v); };
  const VectorXd back = fx::pullback(squares, 2 * x)(VectorXd::Ones(2));
  CHECK_CLOSE(back(0), 4, 0), CHECK_CLOSE(back(1), 40, 0);
  return CHECK_RESULT();
}
