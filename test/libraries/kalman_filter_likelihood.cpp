// Likelihood of a tracking Kalman filter in its noise and drag parameters: fixed-size Eigen
// matrices, comma initializers, blocks and a small LLT.
// REQUIRES: eigen
// RUN: %fluxion_cxx %eigen %s -o %t && %t
#include "check.h"
#include <Eigen/Dense>
#include <numbers>
#include <vector>

using Eigen::Matrix2d, Eigen::Matrix4d, Eigen::Vector2d, Eigen::Vector4d;

static std::vector<Vector2d> fixes;

struct Filter {
  Vector4d state = Vector4d::Zero();
  Matrix4d covariance = Matrix4d::Identity();

  void predict(const Matrix4d &F, const Matrix4d &Q) {
    state = F * state;
    covariance = F * covariance * F.transpose() + Q;
  }

  // Returns the log density of the measurement.
  double update(const Vector2d &z, const Matrix2d &R) {
    const Eigen::Matrix<double, 2, 4> H = Eigen::Matrix<double, 2, 4>::Identity();
    const Vector2d innovation = z - H * state;
    const Eigen::LLT<Matrix2d> S(H * covariance * H.transpose() + R);
    const Eigen::Matrix<double, 4, 2> K = S.solve(H * covariance).transpose();
    const Matrix4d A = Matrix4d::Identity() - K * H;
    state += K * innovation;
    covariance = A * covariance * A.transpose() + K * R * K.transpose();
    return -0.5 * innovation.dot(S.solve(innovation)) -
           S.matrixLLT().diagonal().array().log().sum() - std::log(2 * std::numbers::pi);
  }
};

static double negative_log_likelihood(const double *p, int) {
  const double dt = 0.25, q = std::exp(p[0]), drag = p[1], sx = p[2], sy = p[3], rho = p[4];
  const Matrix2d I = Matrix2d::Identity();
  Matrix4d F = Matrix4d::Identity(), Q;
  F.topRightCorner<2, 2>() = dt * I;
  F.bottomRightCorner<2, 2>() *= std::exp(-drag * dt);
  Q << dt * dt * dt / 3 * I, dt * dt / 2 * I, dt * dt / 2 * I, dt * I;
  Matrix2d R;
  R << sx * sx, rho * sx * sy, rho * sx * sy, sy * sy;
  Filter filter;
  double total = 0;
  for (const Vector2d &z : fixes) {
    filter.predict(F, q * Q);
    total -= filter.update(z, R);
  }
  return total;
}

int main() {
  for (int k = 0; k < 40; k++)
    fixes.emplace_back(0.2 * k + 0.3 * std::sin(2.3 * k),
                       std::sin(0.1 * k) + 0.2 * std::cos(5 * k));
  const double p[] = {-1.2, 0.15, 0.35, 0.25, 0.2};
  CHECK_DERIVATIVES(negative_log_likelihood, p, 5);
  return CHECK_RESULT();
}
