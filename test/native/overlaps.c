// Where each argument has a tangent of its own, one that changes must overlap no other.
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: not --crash %t vjp 2>&1 | FileCheck %s -DUSER=vjp
// RUN: not --crash %t jvp 2>&1 | FileCheck %s -DUSER=jvp
// RUN: not --crash %t gradient 2>&1 | FileCheck %s -DUSER=gradient
// RUN: not --crash %t called 2>&1 | FileCheck %s -DUSER=rule
// RUN: not --crash %t traced 2>&1 | FileCheck %s -DUSER=rule
// CHECK: fluxion: an argument that is marked inout or out overlaps another argument of the [[USER]]
#include "check.h"
#include <fluxion/fluxion.h>
#include <string.h>

double __enzyme_autodiff(void *, ...);

void scale(double *y, const double *x, int n) {
  for (int i = 0; i < n; i++) {
    y[i] *= x[i];
    y[i] *= x[i];
  }
}
#define SPEC "inout(0: double[arg 2]) in(1: double[arg 2])"
void scale_vjp(double *y, const double *x, int n, fluxion_map *map);
void scale_pullback(fluxion_map map, double *dy, double *dx);
void scale_jvp(double *y, const double *x, int n, fluxion_map *map);
void scale_forward(double *y, double *dy, const double *x, const double *dx, int n);
FLUXION_DERIVE(scale, SPEC, vjp, scale_vjp);
FLUXION_DERIVE(scale, SPEC, pullback, scale_pullback);
FLUXION_DERIVE(scale, SPEC, jvp, scale_jvp);
FLUXION_DERIVE(scale, SPEC, pushforward, scale_forward);

void square(double *y, const double *x) { *y = *x * *x; }
void square_gradient(double *y, double *dy, const double *x, double *dx);
FLUXION_DERIVE(square, "out(0: double) in(1: double)", gradient, square_gradient);

static void triple(double *y, const double *x) { *y = 3 * *x; }
static void triple_vjp(double *y, const double *x, fluxion_map *map) {
  triple(y, x);
  *map = fluxion_make_map(0, 0);
}
static void triple_pullback(fluxion_map map, double *dy, double *dx) { *dx += 3 * *dy; }
FLUXION_RULE(triple, "out(0: double) in(1: double)", vjp, triple_vjp);
FLUXION_RULE(triple, "out(0: double) in(1: double)", pullback, triple_pullback);

static void stretch(double *a, double *b) { *a *= 2, *b *= 3; }
static void stretch_forward(double *a, double *da, double *b, double *db) {
  stretch(a, b);
  stretch(da, db);
}
FLUXION_RULE(stretch, "inout(0: double) inout(1: double)", pushforward, stretch_forward);

static double called(double x, int from) {
  double v[] = {x, x};
  triple(v, v + from);
  return v[0];
}

static double traced(double x, int other) {
  double v[] = {x, x};
  stretch(v, v + other);
  return v[0] + v[1];
}

int main(int count, char **words) {
  const char *shared = count > 1 ? words[1] : "";
  double v[] = {1, 2, 3, 4}, dv[] = {1, 1, 0, 0};
  fluxion_map map;
  scale_vjp(v, v + (strcmp(shared, "vjp") ? 2 : 1), 2, &map);
  scale_pullback(map, dv, dv + 2);
  fluxion_release(map);
  CHECK_CLOSE(dv[1], 16, 0);
  CHECK_CLOSE(dv[2], 6, 0);
  scale_jvp(v + 1, v, strcmp(shared, "jvp") ? 1 : 2, &map);
  fluxion_release(map);
  scale_jvp(v, v, 0, &map);
  fluxion_release(map);

  // This one works on the caller's tangents, which overlap as the values do.
  double x = 2, dx = 1;
  scale_forward(&x, &dx, &x, &dx, 1);
  CHECK_CLOSE(dx, 32, 0);

  double y, dy = 1;
  x = 2, dx = 0;
  square_gradient(strcmp(shared, "gradient") ? &y : &x, &dy, &x, &dx);
  CHECK_CLOSE(dx, 4, 0);
  CHECK_CLOSE(__enzyme_autodiff((void *)called, 1.0, strcmp(shared, "called") != 0), 3, 0);
  CHECK_CLOSE(__enzyme_autodiff((void *)traced, 1.0, strcmp(shared, "traced") != 0), 5, 0);
  return CHECK_RESULT();
}
