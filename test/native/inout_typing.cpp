// The three typing cases of a differential and a pullback: no inout parameter, one that is only a
// result, and one that is differentiated too. Mixing double and float makes the order visible.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <tuple>
#include <type_traits>

namespace fx = fluxion;

template <class Map, class... Tangents>
using returns = std::invoke_result_t<const Map &, Tangents...>;

static double product(double a, float b) { return a * b; }
static void scale(double a, float &b) { b *= a; }

static void without_inout() {
  auto df = fx::differential(product, 3.0, 2.0f);
  auto pb = fx::pullback(product, 3.0, 2.0f);
  static_assert(std::is_same_v<returns<decltype(df), double, float>, double>);
  static_assert(std::is_same_v<returns<decltype(pb), double>, std::tuple<double, float>>);
  CHECK_CLOSE(df(1.0, 10.0f), 32, 0);
  const auto [da, db] = pb(5.0);
  CHECK_CLOSE(da, 10, 0), CHECK_CLOSE(db, 15, 0);
}

static void inout_outside_wrt() {
  float b = 2, c = 2;
  auto df = fx::differential(scale, 3.0, fx::out(b));
  auto pb = fx::pullback(scale, 3.0, fx::out(c));
  static_assert(std::is_same_v<returns<decltype(df), double>, float>);
  static_assert(std::is_same_v<returns<decltype(pb), float>, double>);
  CHECK_CLOSE(df(1.0), 2, 0), CHECK_CLOSE(pb(5.0f), 10, 0);
  CHECK_CLOSE(b, 6, 0), CHECK_CLOSE(c, 6, 0);
}

static void inout_in_wrt() {
  float b = 2, c = 2, db = 10, dc = 5;
  auto df = fx::differential(scale, 3.0, fx::inout(b));
  auto pb = fx::pullback(scale, 3.0, fx::inout(c));
  static_assert(std::is_same_v<returns<decltype(df), double, float &>, void>);
  static_assert(std::is_same_v<returns<decltype(pb), float &>, double>);
  static_assert(!std::is_invocable_v<decltype(df), double, const float &>);
  static_assert(!std::is_invocable_v<decltype(pb), float>);
  df(1.0, db);
  const double da = pb(dc);
  CHECK_CLOSE(db, 32, 0), CHECK_CLOSE(da, 10, 0), CHECK_CLOSE(dc, 15, 0);
  CHECK_CLOSE(b, 6, 0), CHECK_CLOSE(c, 6, 0);
}

int main() {
  without_inout();
  inout_outside_wrt();
  inout_in_wrt();
  return CHECK_RESULT();
}
