// Neo-Hookean energy of a tetrahedral mesh, written with Eigen's fixed-size matrices.
#include "workload.h"

#include <Eigen/Dense>

struct Elasticity {
  using Real = double;
  struct Element {
    int corner[4];
    Eigen::Matrix3d inverse_rest_shape;
  };
  std::vector<double> parameters;
  std::vector<Element> elements;

  static Eigen::Matrix3d shape(const double *p, const int *corner) {
    using Point = Eigen::Map<const Eigen::Vector3d>;
    Eigen::Matrix3d edges;
    for (int i = 0; i < 3; ++i)
      edges.col(i) = Point(p + 3 * corner[i + 1]) - Point(p + 3 * corner[0]);
    return edges;
  }

  explicit Elasticity(int scale) {
    const int n = 32, nodes = n * n * 64 * scale;
    for (int i = 0; i < nodes; ++i)
      for (const int coordinate : {i % n, i / n % n, i / n / n})
        parameters.push_back(coordinate);
    for (int i = 0; i + n * n < nodes; ++i)
      if (i % n < n - 1 && i / n % n < n - 1) {
        Element element{{i, i + 1, i + n, i + n * n}, {}};
        element.inverse_rest_shape = shape(parameters.data(), element.corner).inverse();
        elements.push_back(element);
      }
    Random random;
    for (double &coordinate : parameters)
      coordinate += random.uniform(-0.1, 0.1);
  }

  double objective(const double *p) const {
    double energy = 0;
    for (const Element &element : elements) {
      const Eigen::Matrix3d f = shape(p, element.corner) * element.inverse_rest_shape;
      const double log_volume = std::log(f.determinant());
      energy += 0.5 * (f.squaredNorm() - 3) - log_volume + 2 * log_volume * log_volume;
    }
    return energy;
  }
};
WORKLOAD_MAIN(Elasticity)
