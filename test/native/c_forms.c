// Every kind of derivative in C's convention, with structs that the ABI splits or passes in memory.
// RUN: %fluxion_cc -std=c11 -pedantic -Werror -Wno-unused -O0 -g %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.h>

typedef struct {
  double x, y;
} Pair;
typedef struct {
  double x, y, z;
} Triple;
typedef struct {
  float x, y, z;
} Small;

static double mixed(Pair p, int n, Triple t, Small s) {
  return n * p.x * p.y + t.z * t.z + s.y * s.z;
}
double d_mixed(Pair p, Pair *dp, int n, Triple t, Triple *dt, Small s, Small *ds);
FLUXION_DERIVE(mixed, "wrt(0, 2, 3)", gradient, d_mixed);

static Pair turn(Pair p, double by) { return (Pair){by * p.y, p.x}; }
Pair turn_forward(Pair p, Pair dp, double by, double dby, Pair *dresult);
Pair turn_vjp(Pair p, double by, fluxion_map *map);
void turn_pullback(fluxion_map map, Pair ct, Pair *dp, double *dby);
FLUXION_DERIVE(turn, "", pushforward, turn_forward);
FLUXION_DERIVE(turn, "", vjp, turn_vjp);
FLUXION_DERIVE(turn, "", pullback, turn_pullback);

static Triple powers(double x) { return (Triple){x, x * x, x * x * x}; }
Triple powers_jvp(double x, fluxion_map *map);
Triple powers_differential(fluxion_map map, double dx);
Triple powers_vjp(double x, fluxion_map *map);
void powers_pullback(fluxion_map map, Triple ct, double *dx);
FLUXION_DERIVE(powers, "wrt(0)", jvp, powers_jvp);
FLUXION_DERIVE(powers, "wrt(0)", differential, powers_differential);
FLUXION_DERIVE(powers, "wrt(0)", vjp, powers_vjp);
FLUXION_DERIVE(powers, "wrt(0)", pullback, powers_pullback);

static void structs(void) {
  Pair dp = {0, 100};
  Triple dt = {0, 0, 0};
  Small ds = {0, 0, 0};
  CHECK_CLOSE(d_mixed((Pair){2, 3}, &dp, 10, (Triple){0, 0, 4}, &dt, (Small){0, 5, 6}, &ds), 106,
              0);
  CHECK_CLOSE(dp.x, 30, 0), CHECK_CLOSE(dp.y, 120, 0), CHECK_CLOSE(dt.z, 8, 0);
  CHECK_CLOSE(ds.x, 0, 0), CHECK_CLOSE(ds.y, 6, 0), CHECK_CLOSE(ds.z, 5, 0);

  CHECK_CLOSE(turn_forward((Pair){2, 3}, (Pair){1, 10}, 4, 100, &dp).x, 12, 0);
  CHECK_CLOSE(dp.x, 340, 0), CHECK_CLOSE(dp.y, 1, 0);
  fluxion_map map;
  double dby = 0, dx = 0;
  dp = (Pair){0, 0};
  CHECK_CLOSE(turn_vjp((Pair){2, 3}, 4, &map).y, 2, 0);
  turn_pullback(map, (Pair){1, 10}, &dp, &dby);
  fluxion_release(map);
  CHECK_CLOSE(dp.x, 10, 0), CHECK_CLOSE(dp.y, 4, 0), CHECK_CLOSE(dby, 3, 0);

  CHECK_CLOSE(powers_jvp(2, &map).z, 8, 0), CHECK_CLOSE(powers_differential(map, 10).z, 120, 0);
  fluxion_release(map);
  CHECK_CLOSE(powers_vjp(2, &map).y, 4, 0);
  powers_pullback(map, (Triple){1, 10, 100}, &dx);
  fluxion_release(map);
  CHECK_CLOSE(dx, 1241, 0);
}

static void smooth(const double *x, double *y, double *total, int n) {
  for (int i = 0; i < n; i++)
    *total += y[i] = x[i] + 2 * x[n - 1 - i];
}
#define SMOOTH "in(0: double[arg 3]) out(1: double[arg 3]) inout(2: double)"
void smooth_t(int n, double *dx, const double *dy, double *dtotal);
void smooth_jvp(const double *x, double *y, double *total, int n, fluxion_map *map);
void smooth_differential(fluxion_map map, const double *dx, double *dy, double *dtotal);
FLUXION_DERIVE(smooth, SMOOTH, transpose, smooth_t);
FLUXION_DERIVE(smooth, SMOOTH, jvp, smooth_jvp);
FLUXION_DERIVE(smooth, SMOOTH, differential, smooth_differential);

static void arrays(void) {
  const double seed[] = {1, 10};
  double dx[] = {0, 1000}, y[2], dy[2], total = 0, dtotal = 100;
  smooth_t(2, dx, seed, &dtotal);
  CHECK_CLOSE(dx[0], 321, 0), CHECK_CLOSE(dx[1], 1312, 0), CHECK_CLOSE(dtotal, 100, 0);
  fluxion_map map;
  smooth_jvp(dx, y, &total, 2, &map);
  smooth_differential(map, seed, dy, &dtotal);
  fluxion_release(map);
  CHECK_CLOSE(dy[0], 21, 0), CHECK_CLOSE(dy[1], 12, 0), CHECK_CLOSE(dtotal, 133, 0);
}

int main(void) {
  structs();
  arrays();
  return CHECK_RESULT();
}
