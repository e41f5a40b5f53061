// Natural frequencies and a mode shape of a tapered cantilever in its thicknesses: static
// condensation with Eigen's blocked PartialPivLU, then SelfAdjointEigenSolver.
// REQUIRES: eigen
// RUN: %fluxion_cxx %eigen %s -o %t && %t
#include "check.h"
#include <Eigen/Dense>

using Eigen::MatrixXd, Eigen::VectorXd;

constexpr int elements = 18;

static Eigen::Matrix4d element_stiffness(double rigidity, double l) {
  const Eigen::Matrix4d k{{12, 6 * l, -12, 6 * l},
                          {6 * l, 4 * l * l, -6 * l, 2 * l * l},
                          {-12, -6 * l, 12, -6 * l},
                          {6 * l, 2 * l * l, -6 * l, 4 * l * l}};
  return rigidity / (l * l * l) * k;
}

static double tuning_error(const double *thickness, int n) {
  const double length = 1;
  MatrixXd K = MatrixXd::Zero(2 * elements + 2, 2 * elements + 2);
  VectorXd mass = VectorXd::Zero(elements + 1);
  for (int e = 0; e < elements; e++) {
    const double t = thickness[e * n / elements];
    K.block<4, 4>(2 * e, 2 * e) += element_stiffness(100 * std::pow(t, 3) / 12, length);
    mass.segment<2>(e).array() += 0.5 * t * length;
  }

  // The first node is clamped, and rotations carry no mass.
  const auto deflections = Eigen::seqN(2, elements, 2), rotations = Eigen::seqN(3, elements, 2);
  const MatrixXd Kdd = K(deflections, deflections), Kdr = K(deflections, rotations);
  const MatrixXd Krr = K(rotations, rotations);
  const MatrixXd condensed = Kdd - Kdr * Krr.partialPivLu().solve(Kdr.transpose());
  const VectorXd scale = mass.tail(elements).cwiseSqrt().cwiseInverse();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> modes(scale.asDiagonal() * condensed *
                                                      scale.asDiagonal());
  const VectorXd frequencies = modes.eigenvalues().cwiseSqrt();
  const double tip = scale(elements - 1) * modes.eigenvectors()(elements - 1, 1);
  return std::pow(frequencies(2) - 2 * frequencies(1), 2) + frequencies(0) + tip * tip;
}

int main() {
  const double thickness[] = {1.3, 1.2, 1.05, 0.9, 0.85, 0.7};
  CHECK_DERIVATIVES_WITH(tuning_error, thickness, 6, 1e-3, 1e-7);
  return CHECK_RESULT();
}
