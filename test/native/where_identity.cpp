// The identity on a number and on a tensor, with rules that require a type to be its own tangent.
// The clause names a tangent type, which int lacks: that leaves it unmet and is not an error.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <concepts>
#include <fluxion/fluxion.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace fx = fluxion;

template <class T>
concept numeric = std::is_arithmetic_v<T>;

template <class T>
concept own_tangent = fx::differentiable<T> && std::same_as<T, fx::tangent_t<T>>;

template <numeric T> struct Tensor {
  std::vector<T> scalars;
};

static int pullback_calls;

// NOLINTNEXTLINE(performance-unnecessary-value-param): a rule has its function's parameters.
template <fx::differentiable V> auto identity_vjp(V x) {
  return std::pair{x, [](const V &ct) { return ++pullback_calls, ct; }};
}

template <numeric T> FLUXION_VJP_WHERE(identity_vjp<T>, own_tangent<T>) T same_number(T x) {
  return x;
}

template <numeric T>
FLUXION_VJP_WHERE(identity_vjp<Tensor<T>>, std::same_as<T, fx::tangent_t<T>>)
Tensor<T> same_tensor(Tensor<T> x) {
  return x;
}

int main() {
  const auto number_pb = fx::pullback(same_number<double>, 1.0);
  CHECK_CLOSE(number_pb(1.0), 1, 0), CHECK_CLOSE(number_pb(-2.5), -2.5, 0);
  CHECK_CLOSE(pullback_calls, 2, 0);

  const auto tensor_pb = fx::pullback(same_tensor<float>, Tensor<float>{{1, 1}});
  const Tensor<float> dx = tensor_pb(Tensor<float>{{1, -4}});
  CHECK_CLOSE(dx.scalars.size(), 2, 0), CHECK_CLOSE(pullback_calls, 3, 0);
  CHECK_CLOSE(dx.scalars.at(0), 1, 0), CHECK_CLOSE(dx.scalars.at(1), -4, 0);

  CHECK_CLOSE(same_number(7), 7, 0), CHECK_CLOSE(same_tensor(Tensor<int>{{7}}).scalars[0], 7, 0);
  return CHECK_RESULT();
}
