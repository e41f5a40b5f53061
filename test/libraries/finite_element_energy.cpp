// Strain energy of a two-material tetrahedral mesh in its nodal displacements: 3x3 Eigen inverses
// and determinants, materials behind shared_ptr and virtual methods, and a map of faces.
// REQUIRES: eigen
// RUN: %fluxion_cxx %eigen %s -o %t && %t
#include "check.h"
#include <Eigen/Dense>
#include <array>
#include <map>
#include <memory>
#include <stdexcept>
#include <vector>

using Eigen::Matrix3d, Eigen::Vector3d;

struct Material {
  virtual ~Material() = default;
  virtual double energy_density(const Matrix3d &F) const = 0;
};

struct NeoHookean : Material {
  double mu, lambda;
  NeoHookean(double mu, double lambda) : mu(mu), lambda(lambda) {}
  double energy_density(const Matrix3d &F) const override {
    if (F.determinant() <= 0)
      throw std::domain_error("inverted element");
    const double log_j = std::log(F.determinant());
    return 0.5 * mu * (F.squaredNorm() - 3) - mu * log_j + 0.5 * lambda * log_j * log_j;
  }
};

struct SaintVenant : Material {
  double mu;
  explicit SaintVenant(double mu) : mu(mu) {}
  double energy_density(const Matrix3d &F) const override {
    const Matrix3d E = 0.5 * (F.transpose() * F - Matrix3d::Identity());
    return mu * (E.squaredNorm() + E.trace() * E.trace());
  }
};

static Vector3d corner(int i) { return Vector3d(i & 1, i >> 1 & 1, i >> 2); }

// x holds the displacements of the corners of a cube, then two shear moduli.
static double total_energy(const double *x, int) {
  const std::vector<std::array<int, 4>> mesh = {
      {0, 1, 2, 4}, {1, 2, 3, 7}, {1, 4, 5, 7}, {2, 4, 6, 7}, {1, 2, 4, 7}};
  std::vector<std::shared_ptr<Material>> materials(4, std::make_shared<NeoHookean>(x[24], 3.0));
  materials.push_back(std::make_shared<SaintVenant>(x[25]));
  auto moved = [&](int i) -> Vector3d { return corner(i) + Eigen::Map<const Vector3d>(x + 3 * i); };
  std::map<std::array<int, 3>, double> surface;
  double energy = 0;
  for (size_t e = 0; e < mesh.size(); e++) {
    const auto [a, b, c, d] = mesh[e];
    Matrix3d rest, now;
    rest << corner(b) - corner(a), corner(c) - corner(a), corner(d) - corner(a);
    now << moved(b) - moved(a), moved(c) - moved(a), moved(d) - moved(a);
    energy += std::abs(rest.determinant()) / 6 * materials[e]->energy_density(now * rest.inverse());
    // A face that turns up twice is interior.
    for (std::array<int, 3> f : {std::array{a, b, c}, {a, b, d}, {a, c, d}, {b, c, d}})
      if (!surface.erase(f))
        surface[f] = 0.5 * (moved(f[1]) - moved(f[0])).cross(moved(f[2]) - moved(f[0])).norm();
  }
  for (const auto &[face, area] : surface)
    energy += 0.05 * area;
  return energy;
}

int main() {
  std::vector<double> x;
  for (int i = 0; i < 24; i++)
    x.push_back(0.12 * std::sin(1.9 * i + 0.4));
  x.insert(x.end(), {1.5, 2.2});
  CHECK_DERIVATIVES(total_energy, x.data(), x.size());
  return CHECK_RESULT();
}
