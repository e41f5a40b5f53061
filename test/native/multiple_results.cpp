// Calls with two active results, returned in a tuple or left in two inout parameters, in both
// modes. A product is symmetric, so the maps of the two callees are checked on their own as well.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <tuple>

namespace fx = fluxion;

[[gnu::noinline]] static std::tuple<float, float> both(float x, float y) { return {x, y}; }

template <class T> [[gnu::noinline]] static void trade(T &a, T &b) {
  const T held = a;
  a = b, b = held;
}

static float multiply(float x, float y) {
  const auto [first, second] = both(x, y);
  return first * second;
}

static float multiply_swapped(float x, float y) {
  std::tuple z{x, y};
  trade(std::get<0>(z), std::get<1>(z));
  return std::get<0>(z) * std::get<1>(z);
}

static void check_product(auto f, float x, float y, float value, float dx, float dy) {
  const auto [reverse_value, gradient] = fx::value_with_gradient(f, x, y);
  CHECK_CLOSE(reverse_value, value, 0);
  CHECK_CLOSE(std::get<0>(gradient), dx, 0), CHECK_CLOSE(std::get<1>(gradient), dy, 0);
  const auto [forward_value, df] = fx::value_with_differential(f, x, y);
  CHECK_CLOSE(forward_value, value, 0);
  CHECK_CLOSE(df(1.0f, 0.0f), dx, 0), CHECK_CLOSE(df(0.0f, 1.0f), dy, 0);
}

int main() {
  check_product(multiply, 3, 4, 12, 4, 3);
  check_product(multiply, 5, 10, 50, 10, 5);
  check_product(multiply_swapped, 3, 4, 12, 4, 3);
  check_product(multiply_swapped, 5, 10, 50, 10, 5);

  const auto [dx, dy] = fx::pullback(both, 3.0f, 4.0f)(std::tuple{1.0f, 2.0f});
  CHECK_CLOSE(dx, 1, 0), CHECK_CLOSE(dy, 2, 0);

  float a = 3, b = 4, da = 1, db = 2;
  fx::pullback(trade<float>, fx::inout(a), fx::inout(b))(da, db);
  CHECK_CLOSE(a, 4, 0), CHECK_CLOSE(b, 3, 0), CHECK_CLOSE(da, 2, 0), CHECK_CLOSE(db, 1, 0);
  fx::differential(trade<float>, fx::inout(a), fx::inout(b))(da, db);
  CHECK_CLOSE(a, 3, 0), CHECK_CLOSE(b, 4, 0), CHECK_CLOSE(da, 1, 0), CHECK_CLOSE(db, 2, 0);
  return CHECK_RESULT();
}
