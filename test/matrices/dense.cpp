// Jacobians, Hessians and their products, for each shape of function that the header takes.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
// RUN: not --crash %t wrong-size 2>&1 | FileCheck %s
// CHECK: fluxion: the matrix does not have one row for each float of the result
#include "check.h"

#include <fluxion/fluxion.hpp>

namespace fx = fluxion;

// y[i] = sum of sin((i + 1) * x[j] + j)
static void waves(std::span<const double> x, std::span<double> y) {
  for (size_t i = 0; i < y.size(); ++i)
    for (size_t j = 0; j < x.size(); ++j)
      y[i] += sin((i + 1) * x[j] + j);
}

// The shapes take both modes, both widths, and a last batch that is not full.
static void check_shapes() {
  for (const size_t m : {0, 1, 2, 5, 10, 19})
    for (const size_t n : {1, 2, 3, 9, 12, 40}) {
      std::vector<double> x(n), matrix(m * n, 99);
      for (size_t j = 0; j < n; ++j)
        x[j] = 0.1 * j;
      fx::jacobian(waves, x, matrix);
      for (size_t i = 0; i < m; ++i)
        for (size_t j = 0; j < n; ++j)
          CHECK_CLOSE(matrix[i * n + j], (i + 1) * cos((i + 1) * x[j] + j), 1e-13);
    }
}

struct Polar {
  float radius, angle;
};

static void check_struct(size_t rows) {
  const auto cartesian = [](auto p) {
    return std::vector{p.radius * std::cos(p.angle), p.radius * std::sin(p.angle)};
  };
  std::vector<float> matrix(2 * rows);
  fx::jacobian(cartesian, Polar{2, 0.5}, matrix);
  const double want[] = {cos(0.5), -2 * sin(0.5), sin(0.5), 2 * cos(0.5)};
  for (int k = 0; k < 4; ++k)
    CHECK_CLOSE(matrix[k], want[k], 1e-6);
}

// At its minimum, where the gradient is zero.
static void check_rosenbrock() {
  const double weight = 100;
  const auto valley = [&](const std::vector<double> &x) {
    double sum = 0;
    for (size_t i = 0; i + 1 < x.size(); ++i)
      sum += weight * std::pow(x[i + 1] - x[i] * x[i], 2) + (1 - x[i]) * (1 - x[i]);
    return sum;
  };
  const std::vector<double> x(3, 1), v{1, 2, 3};
  const double want[] = {802, -400, 0, -400, 1002, -400, 0, -400, 200};
  double matrix[9], product[3];
  fx::hessian(valley, x, matrix);
  fx::hessian_product(valley, x, v, std::span(product));
  for (int k = 0; k < 9; ++k)
    CHECK_CLOSE(matrix[k], want[k], 1e-14);
  for (int i = 0; i < 3; ++i)
    CHECK_CLOSE(product[i], want[3 * i] + 2 * want[3 * i + 1] + 3 * want[3 * i + 2], 1e-14);
}

int main(int argc, char **) {
  check_shapes();
  check_struct(argc > 1 ? 3 : 2);
  check_rosenbrock();
  return CHECK_RESULT();
}
