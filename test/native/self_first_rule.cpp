// A user's rule whose pullback gives self first, beside one that gives it last. Self and the
// parameter have one type, so only the option tells the orders apart. Callers see self last.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <tuple>
#include <utility>

namespace fx = fluxion;

struct Point {
  double x, y;
  double cross(const Point &other) const { return x * other.y - y * other.x; }
  double dot(const Point &other) const { return x * other.x + y * other.y; }
};

static int pullback_calls;

static auto cross_vjp(const Point &self, const Point &other) {
  const auto pullback = [self, other](double ct) {
    ++pullback_calls;
    return std::tuple{Point{ct * other.y, -ct * other.x}, Point{-ct * self.y, ct * self.x}};
  };
  return std::pair{self.cross(other), pullback};
}
FLUXION_VJP(&Point::cross, cross_vjp, fx::self_first);

static auto dot_vjp(const Point &self, const Point &other) {
  const auto pullback = [self, other](double ct) {
    ++pullback_calls;
    return std::tuple{Point{ct * self.x, ct * self.y}, Point{ct * other.x, ct * other.y}};
  };
  return std::pair{self.dot(other), pullback};
}
FLUXION_VJP(&Point::dot, dot_vjp);

static double mixed(const Point &a, const Point &b) { return a.cross(b) + 10 * a.dot(b); }

int main() {
  const Point a{1, 2}, b{3, 5};
  const auto [dother, dself] = fx::gradient(&Point::cross, a, b);
  CHECK_CLOSE(dother.x, -2, 0), CHECK_CLOSE(dother.y, 1, 0);
  CHECK_CLOSE(dself.x, 5, 0), CHECK_CLOSE(dself.y, -3, 0);

  const auto [da, db] = fx::gradient(mixed, a, b);
  CHECK_CLOSE(da.x, 35, 0), CHECK_CLOSE(da.y, 47, 0);
  CHECK_CLOSE(db.x, 8, 0), CHECK_CLOSE(db.y, 21, 0);

  // A subset of the rule's parameters still uses the rule.
  const Point only_other = fx::gradient(&Point::cross, fx::constant(a), b);
  CHECK_CLOSE(only_other.x, -2, 0), CHECK_CLOSE(only_other.y, 1, 0);
  CHECK_CLOSE(pullback_calls, 4, 0);
  return CHECK_RESULT();
}
