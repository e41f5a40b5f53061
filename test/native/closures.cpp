// A closure owns what it needs. It can be called many times, after its inputs were changed or
// destroyed, and after other closures were made or dropped. The function itself runs once.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <optional>
#include <vector>

namespace fx = fluxion;
using Vector = std::vector<double>;

static int evaluations;

static double weighted_cubes(const Vector &x, const Vector &weights) {
  ++evaluations;
  double sum = 0;
  for (size_t i = 0; i < x.size(); i++)
    sum += weights[i] * x[i] * x[i] * x[i];
  return sum;
}

static auto pullback_at(double first) {
  const Vector x{first, 2}, weights{10, 0.5};
  return fx::pullback(weighted_cubes, x, fx::constant(weights));
}

static void check_pullback(const auto &pb, double ct, double first, double second) {
  const Vector dx = pb(ct);
  CHECK_CLOSE(dx.size(), 2, 0), CHECK_CLOSE(dx.at(0), first, 0), CHECK_CLOSE(dx.at(1), second, 0);
}

int main() {
  Vector x{1, 2}, weights{10, 0.5};
  const auto pb = fx::pullback(weighted_cubes, x, fx::constant(weights));
  const auto df = fx::differential(weighted_cubes, x, fx::constant(weights));
  check_pullback(pb, 1, 30, 6);
  check_pullback(pb, -2, -60, -12);
  x[0] = weights[1] = NAN;
  check_pullback(pb, 1, 30, 6);
  x = Vector(100, NAN), weights = Vector();
  check_pullback(pb, 0.5, 15, 3);
  CHECK_CLOSE(df(Vector{1, 0}), 30, 0), CHECK_CLOSE(df(Vector{1, -1}), 24, 0);

  std::optional older = pullback_at(2);
  const auto newer = pullback_at(3);
  const auto copy = *older;
  older.reset();
  const auto newest = pullback_at(4);
  check_pullback(copy, 1, 120, 6);
  check_pullback(newest, 1, 480, 6);
  check_pullback(newer, 1, 270, 6);
  CHECK_CLOSE(evaluations, 5, 0);
  return CHECK_RESULT();
}
