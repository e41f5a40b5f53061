// An outer derivative that calls through a pointer may or may not reach a derivative of parallel
// code. Only if it does is that an error.
// RUN: %fluxion_cxx -fopenmp -O0 %s -o %t && %t
// RUN: %fluxion_cxx -fopenmp -O2 %s -o %t && %t
// RUN: not %fluxion_cxx -fopenmp -O2 -DREACHED -c %s -o %t 2>&1 | FileCheck %s
// CHECK: cannot differentiate 'through_pointer(double)'{{.*}}cannot pass through OpenMP
#include "check.h"
#include <fluxion/fluxion.hpp>

namespace fx = fluxion;
using Vector = std::vector<double>;

static Vector squares(const Vector &x) {
  Vector y(x.size());
#pragma omp parallel for
  for (size_t i = 0; i < x.size(); i++)
    y[i] = x[i] * x[i];
  return y;
}

double square(double x) { return x * x; }
auto square_vjp(double x) {
  return std::pair{x * x, [x](double d) { return 2 * x * d; }};
}
FLUXION_VJP(square, square_vjp);
static double cube(double x) { return x * square(x); }

#ifdef REACHED
static double slope(double x) {
  return fx::gradient([](double t) { return squares({t})[0]; }, x);
}
double (*chosen)(double) = slope;
static double through_pointer(double x) { return chosen(x); }
double curvature(double x) { return fx::derivative(through_pointer, x); }
#endif

int main() {
  CHECK_CLOSE(fx::pullback(squares, Vector{1, 2, 3})(Vector{1, 1, 1})[2], 6, 0);
  CHECK_CLOSE(fx::derivative([](double x) { return fx::gradient(cube, x); }, 2.0), 12, 0);
  return CHECK_RESULT();
}
