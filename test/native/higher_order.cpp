// Derivatives of code that takes gradients, calls closures, or goes through a VJP.
// RUN: %fluxion_cxx -O0 %s -o %t && env MALLOC_PERTURB_=190 %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <vector>

namespace fx = fluxion;
using Vector = std::vector<double>;

static double cube(double x) { return x * x * x; }

static double wave(double x) { return sin(x); }
static auto wave_vjp(double x) {
  return std::pair{wave(x), [x](double t) { return t * cos(x); }};
}
FLUXION_VJP(wave, wave_vjp);

static double doubled_slope(double x) { return cube(x); }
static auto doubled_slope_vjp(double x) {
  const auto made = fx::value_with_pullback(cube, x);
  return std::pair{made.first, [pb = made.second](double t) { return 2 * pb(t); }};
}
FLUXION_VJP(doubled_slope, doubled_slope_vjp);

static double product_of_slopes(const Vector &v) {
  const Vector g = fx::gradient([](const Vector &u) { return u[0] * u[0] * u[1]; }, v);
  return g[0] * g[1];
}

int main() {
  CHECK_CLOSE(fx::gradient(doubled_slope, 2.0), 24, 0);
  CHECK_CLOSE(fx::gradient([](double x) { return fx::gradient(wave, x); }, 1.0), -sin(1), 1e-14);
  CHECK_CLOSE(fx::gradient(product_of_slopes, Vector{2, 3}).at(0), 72, 0);
  CHECK_CLOSE(fx::gradient([](double x) { return fx::pullback(cube, x)(x); }, 2.0), 36, 0);
  const auto older = fx::differential(cube, 2.0);
  CHECK_CLOSE(fx::gradient([&](double t) { return t * older(t); }, 1.0), 24, 0);
  return CHECK_RESULT();
}
