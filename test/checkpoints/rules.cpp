// A step may call a function whose rule has no side effect, and the rule gives its derivative.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
// RUN: not %fluxion_cxx -c -DREFUSED %s -o %t 2>&1 | FileCheck %s
// CHECK-DAG: 'counted(double)': a checkpoint cannot be rerun, since a rule may have side effects
// CHECK-DAG: 'changed(double)': a rule may change or free the state of a checkpoint
#include "check.h"

#include <fluxion/fluxion.hpp>

namespace fx = fluxion;
using Pair = std::array<double, 2>;

// No rule here is the derivative of its function.
double halve(double x) { return x / 2; }
auto halve_vjp(double x) {
  return std::pair{halve(x), [kept = std::vector{x}](double dy) { return kept[0] * dy; }};
}
FLUXION_VJP(halve, halve_vjp);

double bend(double x) { return std::sin(x); }
auto bend_jvp(double x) {
  return std::pair{bend(x), [x](double dx) { return std::exp(-x) * dx; }};
}
FLUXION_JVP(bend, bend_jvp);

double area(const Pair &p) { return p[0] * p[1]; }
auto area_vjp(const Pair &p) {
  return std::pair{area(p), [p](double dy) { return Pair{p[0] * dy, dy}; }};
}
FLUXION_VJP(area, area_vjp);

extern "C" {
double cube(double x) { return x * x * x; }
double cube_vjp(double x, fluxion_map *map) {
  auto *slope = static_cast<double *>(malloc(sizeof(double)));
  *slope = std::cos(x);
  *map = fluxion_make_map(slope, free);
  return cube(x);
}
void cube_pullback(fluxion_map map, double dy, double *dx) {
  *dx += dy * *static_cast<double *>(fluxion_data(map));
}
}
FLUXION_RULE(cube, "wrt(0)", vjp, cube_vjp);
FLUXION_RULE(cube, "wrt(0)", pullback, cube_pullback);

template <bool Marked> static double model(double x) {
  Pair p{x, 1};
  const auto step = [&](int) { p = {halve(area(p)) + 0.3 * x, bend(p[0]) + cube(p[1] / 2)}; };
  if constexpr (Marked)
    fx::checkpoint_for(9, 2, step);
  else
    for (int i = 0; i < 9; ++i)
      step(i);
  return area(p);
}

#ifdef REFUSED
int calls;
double tick(double x) { return ++calls * x; }
auto tick_vjp(double x) {
  return std::pair{tick(x), [](double dy) { return dy; }};
}
FLUXION_VJP(tick, tick_vjp);

void twice(double &x) { x *= 2; }
auto twice_vjp(double &x) {
  twice(x);
  return [](double &dx) { dx *= 2; };
}
FLUXION_VJP(twice, twice_vjp);

double counted(double x) { return fx::checkpoint(tick, x); }
double changed(double x) { return fx::checkpoint(twice, x), x; }
double refused(double x) { return fx::gradient(counted, x) + fx::gradient(changed, x); }
#endif

int main() {
  CHECK_CLOSE(fx::gradient(model<true>, 0.7), fx::gradient(model<false>, 0.7), 1e-13);
  return CHECK_RESULT();
}
