// Pose error of a six-joint arm after damped inverse-kinematics steps: Eigen quaternions, slerp,
// isometries, cross products and a column-pivoting QR.
// REQUIRES: eigen
// RUN: %fluxion_cxx %eigen %s -o %t && %t
#include "check.h"
#include <Eigen/Dense>
#include <array>

using Eigen::AngleAxisd, Eigen::Isometry3d, Eigen::Quaterniond, Eigen::Vector3d;
using Vector6d = Eigen::Matrix<double, 6, 1>;
using Matrix6d = Eigen::Matrix<double, 6, 6>;

struct Joint {
  Vector3d offset, axis;
};

static const std::array<Joint, 6> arm = {{{{0, 0, 0.3}, Vector3d::UnitZ()},
                                          {{0.05, 0, 0.1}, Vector3d::UnitY()},
                                          {{0, 0, 0.45}, Vector3d::UnitY()},
                                          {{0.2, 0, 0.04}, Vector3d::UnitX()},
                                          {{0.22, 0, 0}, Vector3d::UnitY()},
                                          {{0.08, 0, 0}, Vector3d::UnitX()}}};

static Isometry3d tool_pose(const Vector6d &angles, Matrix6d &jacobian) {
  Isometry3d pose = Isometry3d::Identity();
  std::array<Vector3d, 6> origins;
  for (int j = 0; j < 6; j++) {
    pose = pose * Eigen::Translation3d(arm[j].offset) * AngleAxisd(angles(j), arm[j].axis);
    origins[j] = pose.translation();
    jacobian.col(j).tail<3>() = pose.linear() * arm[j].axis;
  }
  for (int j = 0; j < 6; j++)
    jacobian.col(j).head<3>() = jacobian.col(j).tail<3>().cross(pose.translation() - origins[j]);
  return pose;
}

// x holds the starting angles and how far along its path the target is.
static double tracking_cost(const double *x, int) {
  const Quaterniond from(AngleAxisd(0.5, Vector3d(1, 2, 2).normalized()));
  const Quaterniond to = Quaterniond(0.7, 0.1, 0.6, 0.3).normalized();
  const Quaterniond attitude = from.slerp(x[6], to);
  const Vector3d position = Vector3d(0.5, 0.1, 0.6) + attitude * Vector3d(0.1 * x[6], 0, 0);
  Vector6d angles = Eigen::Map<const Vector6d>(x);
  Matrix6d jacobian;
  for (int step = 0; step < 2; step++) {
    const Isometry3d pose = tool_pose(angles, jacobian);
    const AngleAxisd turn(attitude * Quaterniond(pose.linear()).conjugate());
    Eigen::MatrixXd A(12, 6);
    Eigen::VectorXd b(12);
    A << jacobian, 0.3 * Matrix6d::Identity();
    b << position - pose.translation(), turn.angle() * turn.axis(), Vector6d::Zero();
    angles += A.colPivHouseholderQr().solve(b);
  }
  const Isometry3d pose = tool_pose(angles, jacobian);
  return (pose.translation() - position).norm() +
         attitude.angularDistance(Quaterniond(pose.linear())) + 0.1 * angles.squaredNorm();
}

int main() {
  const double x[] = {0.3, -0.4, 0.7, 0.2, 0.9, -0.5, 0.35};
  CHECK_DERIVATIVES(tracking_cost, x, 7);
  return CHECK_RESULT();
}
