// Self's tangent goes last for a method, a mutating method and a virtual override.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <tuple>
#include <type_traits>

namespace fx = fluxion;

struct Layer {
  double weight, bias;
  double apply(double x) const { return weight * x + bias; }
  void rescale(double by) { weight *= by, bias += by; }
};
static double apply_layer(double x, const Layer &layer) { return layer.apply(x); }

struct Spring {
  double k = 3;
  virtual ~Spring() = default;
  virtual double force(double x) const { return k * x; }
};
struct Stiffening : Spring {
  double cubic = 0.5;
  double force(double x) const override { return Spring::force(x) + cubic * x * x * x; }
};

int main() {
  Layer layer{3, 1};
  auto of_method = fx::gradient(&Layer::apply, layer, 0.5);
  auto of_function = fx::gradient(apply_layer, 0.5, layer);
  static_assert(std::is_same_v<decltype(of_method), std::tuple<double, Layer>>);
  for (const auto &[dx, dself] : {of_method, of_function})
    CHECK_CLOSE(dx, 3, 0), CHECK_CLOSE(dself.weight, 0.5, 0), CHECK_CLOSE(dself.bias, 1, 0);
  CHECK_CLOSE(fx::differential(&Layer::apply, layer, 0.5)(1.0, Layer{10, 100}), 108, 0);

  Layer tangent{10, 100}, cotangent{10, 100};
  fx::differential(&Layer::rescale, fx::inout(layer), 2.0)(1.0, tangent);
  CHECK_CLOSE(layer.weight, 6, 0), CHECK_CLOSE(layer.bias, 3, 0);
  CHECK_CLOSE(tangent.weight, 23, 0), CHECK_CLOSE(tangent.bias, 101, 0);
  const double dby = fx::pullback(&Layer::rescale, fx::inout(layer), 2.0)(cotangent);
  CHECK_CLOSE(dby, 160, 0);
  CHECK_CLOSE(cotangent.weight, 20, 0), CHECK_CLOSE(cotangent.bias, 100, 0);

  // The base's member pointer reaches the override, and self's tangent has the argument's type.
  const Stiffening spring;
  const auto [dx, dspring] = fx::gradient(&Spring::force, spring, 2.0);
  CHECK_CLOSE(dx, 9, 0), CHECK_CLOSE(dspring.k, 2, 0), CHECK_CLOSE(dspring.cubic, 8, 0);
  const Spring &base = spring;
  CHECK_CLOSE(fx::gradient(&Spring::force, fx::constant(base), 2.0), 9, 0);
  return CHECK_RESULT();
}
