// Sensor misfit of steady heat conduction in the conductivities of four regions: an Eigen sparse
// matrix assembled from triplets and solved by preconditioned conjugate gradients.
// REQUIRES: eigen
// RUN: %fluxion_cxx %eigen %s -o %t && %t
#include "check.h"
#include <Eigen/Sparse>
#include <stdexcept>
#include <vector>

constexpr int side = 10;

static int cell(int i, int j) { return i * side + j; }

static Eigen::SparseMatrix<double> assemble(const double *log_conductivity, double cooling) {
  auto conductivity = [&](int i, int j) {
    return std::exp(log_conductivity[(i >= 4) + 2 * (j >= 6)]);
  };
  std::vector<Eigen::Triplet<double>> entries;
  auto connect = [&](int i, int j, int k, int l) {
    const double g = 2 / (1 / conductivity(i, j) + 1 / conductivity(k, l));
    entries.emplace_back(cell(i, j), cell(i, j), g);
    entries.emplace_back(cell(k, l), cell(k, l), g);
    entries.emplace_back(cell(i, j), cell(k, l), -g);
    entries.emplace_back(cell(k, l), cell(i, j), -g);
  };
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++) {
      entries.emplace_back(cell(i, j), cell(i, j), cooling);
      if (i + 1 < side)
        connect(i, j, i + 1, j);
      if (j + 1 < side)
        connect(i, j, i, j + 1);
    }
  Eigen::SparseMatrix<double> A(side * side, side * side);
  A.setFromTriplets(entries.begin(), entries.end());
  return A;
}

static double misfit(const double *x, int) {
  const Eigen::SparseMatrix<double> A = assemble(x, x[4]);
  Eigen::VectorXd heating = Eigen::VectorXd::Constant(side * side, 0.1);
  heating(cell(2, 3)) += x[5];
  Eigen::ConjugateGradient<Eigen::SparseMatrix<double>, Eigen::Lower | Eigen::Upper> solver;
  solver.setTolerance(1e-14);
  const Eigen::VectorXd temperature = solver.compute(A).solve(heating);
  if (solver.info() != Eigen::Success)
    throw std::runtime_error("conjugate gradients did not converge");
  const Eigen::Vector3d sensors(temperature(cell(1, 1)), temperature(cell(5, 4)),
                                temperature(cell(3, 8)));
  return (sensors - Eigen::Vector3d(1.5, 0.2, 0.9)).squaredNorm();
}

int main() {
  const double x[] = {0.2, -0.5, 0.7, 0.1, 0.4, 5.0};
  CHECK_DERIVATIVES(misfit, x, 6);
  return CHECK_RESULT();
}
