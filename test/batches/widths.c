// Each direction of a batch equals a call with that direction alone, and the function runs once.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

#include <fluxion/fluxion.h>

extern int enzyme_dupv;
enum { N = 4, M = 2, WIDTH = 3 };
static int runs;

static double power(double x, int n) { return n ? x * power(x, n - 1) : 1; }

static double *doubled(const double *x, int n) {
  double *list = malloc(sizeof *list);
  for (int i = 0; i < n; i++) {
    list = realloc(list, (i + 1) * 64);
    list[i] = 2 * x[i];
  }
  return list;
}

static void heap_and_calls(const double *x, double *y) {
  double *now = doubled(x, N), *next = doubled(x, N);
  for (int step = 0; step < 5; step++) {
    for (int i = 0; i < N; i++)
      next[i] = sin(now[i]) * now[(i + 1) % N] + power(x[i], step);
    double *const old = now;
    now = next;
    next = old;
  }
  memcpy(y, now, M * sizeof *y);
  free(now);
  free(next);
}

static double table[N], *scratch;

static void globals_and_constants(const double *x, double *y) {
  static const double fixed[N] = {1, 2, 3, 4};
  for (int i = 0; i < N; i++) {
    const double *from = x[i] > 0 ? x : fixed;
    table[i] = from[i] * x[0];
    scratch[i] = exp(table[i]);
  }
  y[0] = table[(int)x[2]] * scratch[(int)x[2] + 1];
  y[1] = fmax(table[3], scratch[0]) / sqrt(scratch[3]);
}

typedef double pair __attribute__((vector_size(16)));

static void vectors_and_types(const double *x, double *y) {
  const pair a = {x[0], x[1]}, b = {x[2], x[3]};
  pair c = a * __builtin_shufflevector(a, b, 3, 0) + b / a;
  c[(int)x[2]] *= x[1];
  y[0] = (double)((long double)c[0] * (long double)c[1]);
  y[1] = c[1] * (float)x[0];
}

static double twice(double x) { return 2 * x; }
static double twice_rule(double x, double dx, double *dy) { return *dy = 5 * dx, 2 * x; }
FLUXION_RULE(twice, "wrt(0)", pushforward, twice_rule);

static double cube(double x) { return x * x * x; }
static double cube_vjp(double x, fluxion_map *map) {
  double *slope = malloc(sizeof *slope);
  *slope = 3 * x * x;
  *map = fluxion_make_map(slope, free);
  return x * x * x;
}
static void cube_pullback(fluxion_map map, double dy, double *dx) {
  *dx += dy * *(double *)fluxion_data(map);
}
FLUXION_RULE(cube, "wrt(0)", vjp, cube_vjp);
FLUXION_RULE(cube, "wrt(0)", pullback, cube_pullback);

static void rules(const double *x, double *y) {
  y[0] = twice(x[0] * x[1]);
  y[1] = cube(x[2] + y[0]);
}

static void fill(double *values, int count) {
  for (int i = 0; i < count; i++)
    values[i] = cos(3 * i);
}

#define CHECK_MODE(request, f, seeds, results)                                                     \
  {                                                                                                \
    double dx[2][WIDTH][N] = {0}, dy[2][WIDTH][M] = {0}, y[M];                                     \
    for (int copy = 0; copy < 2; copy++)                                                           \
      fill(&seeds[copy][0][0], sizeof seeds[0] / sizeof(double));                                  \
    runs = 0;                                                                                      \
    request(counted_##f, enzyme_width, WIDTH, enzyme_dupv, sizeof dx[0][0], x, dx[0], enzyme_dup,  \
            y, dy[0][0], dy[0][1], dy[0][2]);                                                      \
    CHECK_CLOSE(runs, 1, 0);                                                                       \
    for (int k = 0; k < WIDTH; k++) {                                                              \
      request(counted_##f, x, dx[1][k], y, dy[1][k]);                                              \
      for (unsigned i = 0; i < sizeof results[0][0] / sizeof(double); i++)                         \
        check_close(#request " " #f, k, results[0][k][i], results[1][k][i], 1e-13);                \
    }                                                                                              \
  }

#define DEFINE_CHECK(f)                                                                            \
  static void counted_##f(const double *x, double *y) { runs++, f(x, y); }                         \
  static void check_##f(const double *x) {                                                         \
    CHECK_MODE(__enzyme_fwddiff_void, f, dx, dy)                                                   \
    CHECK_MODE(__enzyme_autodiff_void, f, dy, dx)                                                  \
  }

DEFINE_CHECK(heap_and_calls)
DEFINE_CHECK(globals_and_constants)
DEFINE_CHECK(vectors_and_types)
DEFINE_CHECK(rules)

struct three {
  double d[3];
};
struct three __enzyme_fwddiff_three(void *, ...);

double product(double a, double b) { return a * b; }
double d_product(double a, double da0, double da1, double b, double *dy0, double *dy1);
FLUXION_DERIVE(product, "wrt(0) width(2)", pushforward, d_product);

void spread(double a, double *y) { y[0] = a * a, y[1] = 5 * a; }
void d_spread(double a, double *da0, double *da1, double *y, double *dy0, double *dy1);
FLUXION_DERIVE(spread, "out(1: double[2]) width(2)", gradient, d_spread);

static void check_values(void) {
  const struct three slopes =
      __enzyme_fwddiff_three(product, enzyme_width, 3, 2.0, 1.0, 0.0, 1.0, 7.0, 0.0, 1.0, 1.0);
  CHECK_CLOSE(slopes.d[0], 7, 0);
  CHECK_CLOSE(slopes.d[1], 2, 0);
  CHECK_CLOSE(slopes.d[2], 9, 0);

  double d[2] = {0}, y[2], dy[2][2] = {{1, 0}, {0, 1}};
  d_spread(3, &d[0], &d[1], y, dy[0], dy[1]);
  CHECK_CLOSE(d[0], 6, 0);
  CHECK_CLOSE(d[1], 5, 0);
  CHECK_CLOSE(d_product(2, 1, 3, 7, &d[0], &d[1]), 14, 0);
  CHECK_CLOSE(d[0], 7, 0);
  CHECK_CLOSE(d[1], 21, 0);
}

int main(void) {
  const double x[N] = {0.3, -0.7, 1.1, 0.4};
  scratch = calloc(N, sizeof *scratch);
  check_heap_and_calls(x);
  check_globals_and_constants(x);
  check_vectors_and_types(x);
  check_rules(x);
  check_values();
  free(scratch);
  return CHECK_RESULT();
}
