// The header must not call a user's functions that are named like its own helpers.
// RUN: %fluxion_cxx %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>

struct Point {
  double x;
};
struct Shape {
  std::optional<Point> corner;
};

template <class... A> void zip(A &&...) {}
template <class... A> void pack(A &&...) {}
template <class... A> void erase(A &&...) {}
template <class... A> void size_of(A &&...) {}
template <class... A> void zero_tangent(A &&...) {}

int main() {
  const auto area = [](const Shape &shape) { return shape.corner ? 3 * shape.corner->x : 0; };
  const Shape shape{Point{2}};
  CHECK_CLOSE(fluxion::gradient(area, shape).corner.value_or(Point{}).x, 3, 0);
  CHECK_CLOSE(fluxion::pullback(area, shape)(2).corner.value_or(Point{}).x, 6, 0);
  return CHECK_RESULT();
}
