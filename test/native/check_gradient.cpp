// fx::check_gradient runs the user's rule, and finds the entry that a wrong one spoils.
// RUN: %fluxion_cxx -O1 %s -o %t && %t | FileCheck %s
#include <fluxion/fluxion.hpp>

namespace fx = fluxion;

static double cube(double x) { return x * x * x; }
static auto wrong_vjp(double x) {
  return std::pair{cube(x), [x](double v) { return 2 * x * x * v; }};
}
FLUXION_VJP(cube, wrong_vjp);

static double loss(const std::array<double, 3> &x) { return (x[0] * x[2]) + cube(x[1]); }

int main() {
  // CHECK: wrong: entry 1 is 8, and finite differences give 12 (within
  const std::array<double, 3> x{1, 2, 3};
  const fx::gradient_check found = fx::check_gradient(loss, x);
  found.print();
  // CHECK-NEXT: ok:
  fx::check_gradient(loss, x, std::array<double, 3>{3, 12, 1}).print();
  // CHECK-NEXT: ok: entry 0 is 0.8775826,
  const auto sine = [](float t) { return std::sin(t); };
  fx::check_gradient(sine, 0.5F).print();
  // CHECK-NEXT: wrong: entry 0 is 0.9,
  fx::check_gradient(sine, 0.5F, 0.9F).print();
  return found ? 1 : 0;
}
