// Each kind of rule in C. The functions hide their work in assembly, so only a rule can serve.
// RUN: %fluxion_cc -O0 -g %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.h>

static double hidden(double x) {
  __asm__("" : "+m"(x));
  return x;
}

static double growth(double x) { return exp(2 * hidden(x)); }
static double growth_forward(double x, double dx, double *dy) {
  const double y = growth(x);
  return *dy = 2 * y * dx, y;
}
FLUXION_RULE(growth, "wrt(0)", pushforward, growth_forward);

static void scale(double *v, int n, double by) {
  for (int i = 0; i < n; i++)
    v[i] = hidden(v[i] * by);
}
static void scale_forward(double *v, double *dv, int n, double by, double dby) {
  for (int i = 0; i < n; i++)
    dv[i] = dv[i] * by + v[i] * dby;
  scale(v, n, by);
}
FLUXION_RULE(scale, "inout(0: double[arg 1])", pushforward, scale_forward);

static int live_maps;
static void release(void *data) { --live_maps, free(data); }
static fluxion_map keep(double a, double b) {
  double *data = malloc(2 * sizeof *data);
  data[0] = a, data[1] = b, ++live_maps;
  return fluxion_make_map(data, release);
}

static double product(const double *v, double by) { return hidden(v[0] * by); }
static double product_vjp(const double *v, double by, fluxion_map *map) {
  return *map = keep(v[0], by), product(v, by);
}
static void product_pullback(fluxion_map map, double ct, double *dv, double *dby) {
  const double *data = fluxion_data(map);
  *dv += ct * data[1], *dby += ct * data[0];
}
FLUXION_RULE(product, "in(0: double)", vjp, product_vjp);
FLUXION_RULE(product, "in(0: double)", pullback, product_pullback);

static double square(double x) { return hidden(x * x); }
static double square_jvp(double x, fluxion_map *map) { return *map = keep(2 * x, 0), square(x); }
static double square_differential(fluxion_map map, double dx) {
  return *(double *)fluxion_data(map) * dx;
}
FLUXION_RULE(square, "wrt(0)", jvp, square_jvp);
FLUXION_RULE(square, "wrt(0)", differential, square_differential);

static double weigh(const double *weights, const double *v) {
  return hidden(weights[0] * v[0] + weights[1] * v[1]);
}
static void weigh_t(const double *weights, double ct, double *dv) {
  dv[0] += ct * weights[0], dv[1] += ct * weights[1];
}
FLUXION_RULE(weigh, "wrt(1) in(0: double[2], 1: double[2])", transpose, weigh_t);

static double both_modes(const double *x, int n) {
  double v[2] = {x[0], x[1]}, weights[2] = {1, 2}, sum = 0;
  scale(v, n, growth(x[1]));
  for (int i = 0; i < 2; i++, weights[0] += 3)
    sum += square(weigh(weights, v));
  return sum;
}

static double reverse_only(double x, const double *constant) {
  return product(&x, x) + product(constant, x);
}
static double slope(double x) { return __enzyme_autodiff_double((void *)growth, x); }

int main(void) {
  const double x[] = {0.3, -0.2}, five = 5;
  CHECK_DERIVATIVES(both_modes, x, 2);
  CHECK_CLOSE(__enzyme_autodiff_double((void *)reverse_only, 3.0, enzyme_const, &five), 11, 0);
  CHECK_CLOSE(__enzyme_autodiff_double((void *)slope, 0.5), 4 * exp(1), 1e-14);
  CHECK_CLOSE(live_maps, 0, 0);
  return CHECK_RESULT();
}
