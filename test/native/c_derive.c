// The C interface: gradients that add to their shadows, and a closure that outlives its input.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.h>

double energy(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i + 1 < n; i++)
    sum += x[i] * x[i] * x[i + 1];
  return sum;
}
double d_energy(const double *x, double *dx, int n);
FLUXION_DERIVE(energy, "wrt(0)", gradient, d_energy);

double energy_vjp(const double *x, int n, fluxion_map *map);
void energy_pullback(fluxion_map map, double ct, double *dx);
FLUXION_DERIVE(energy, "wrt(0) in(0: double[arg 1])", vjp, energy_vjp);
FLUXION_DERIVE(energy, "wrt(0) in(0: double[arg 1])", pullback, energy_pullback);

// A constant pointer takes no shadow, and a float passed by value is followed by a pointer.
static double load(const double *weights, const double *x, float gain) {
  return gain * (weights[0] * x[0] + weights[1] * x[1]);
}
double d_load(const double *weights, const double *x, double *dx, float gain, float *dgain);
FLUXION_DERIVE(load, "wrt(1, 2)", gradient, d_load);

int main(void) {
  double x[] = {1, 2, 3}, dx[] = {0, 0, 0};
  const double want[] = {4, 13, 4};
  for (int call = 1; call <= 2; call++) {
    CHECK_CLOSE(d_energy(x, dx, 3), 14, 0);
    for (int i = 0; i < 3; i++)
      CHECK_CLOSE(dx[i], call * want[i], 0);
  }

  const double weights[] = {5, -1};
  double dpoint[] = {0, 0};
  float dgain = 100;
  CHECK_CLOSE(d_load(weights, x, dpoint, 2, &dgain), 6, 0);
  CHECK_CLOSE(dpoint[0], 10, 0), CHECK_CLOSE(dpoint[1], -2, 0), CHECK_CLOSE(dgain, 103, 0);

  fluxion_map map;
  double later[] = {0, 0, 0};
  CHECK_CLOSE(energy_vjp(x, 3, &map), 14, 0);
  x[0] = x[1] = x[2] = NAN;
  energy_pullback(map, 1, later);
  energy_pullback(map, 10, later);
  fluxion_release(map);
  for (int i = 0; i < 3; i++)
    CHECK_CLOSE(later[i], 11 * want[i], 0);
  return CHECK_RESULT();
}
