// A sparse matrix has the dense one's values, exactly its entries, and few colours.
// RUN: %fluxion_cc -std=c11 -Wall -Wextra -pedantic -Werror -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: not --crash %t wrong-pattern 2>&1 | FileCheck %s
// CHECK: fluxion: a pattern needs rows that start at 0, columns that rise
// RUN: not --crash %t one triangle 2>&1 | FileCheck %s --check-prefix=TRIANGLE
// TRIANGLE: fluxion: the pattern of a Hessian needs both triangles
#include "check.h"

#include <fluxion/sparse.h>

enum { SIDE = 8, N = SIDE * SIDE };
static double x[N], dense[N * N], values[N * N];

static void compare(const char *what, fluxion_pattern *p, int most_colours) {
  int entries = 0;
  for (int k = 0; k < p->rows * p->cols; k++)
    entries += dense[k] != 0;
  check_close(what, -1, p->starts[p->rows], entries, 0);
  check_close(what, -2, fmax(p->colours, most_colours), most_colours, 0);
  for (int row = 0; row < p->rows; row++)
    for (int k = p->starts[row]; k < p->starts[row + 1]; k++)
      check_close(what, k, values[k], dense[row * p->cols + p->columns[k]], 1e-12);
  fluxion_free_pattern(p);
}

// The second evaluation reuses what the first left in the pattern.
#define CHECK_SPARSE(KIND, f, most_colours, ...)                                                   \
  do {                                                                                             \
    fluxion_pattern *p = FLUXION_##KIND##_PATTERN(f, x, NULL, __VA_ARGS__);                        \
    for (int round = 0; round < 2; round++)                                                        \
      FLUXION_SPARSE_##KIND(f, x, NULL, p, values);                                                \
    FLUXION_##KIND(f, x, NULL, __VA_ARGS__, dense);                                                \
    compare(#f, p, most_colours);                                                                  \
  } while (0)

static void stencil(const double *u, double *y, void *data) {
  (void)data;
  float *squares = malloc(N * sizeof *squares);
  for (int i = 0; i < N; i++)
    squares[i] = (float)(u[i] * u[i]);
  for (int i = SIDE; i < N - SIDE; i++)
    y[i] = exp(u[i]) - squares[i - 1] - squares[i + 1] - u[i - SIDE] / u[i + SIDE];
  free(squares);
}

// Taking the columns in order would need seven colours.
static void five_points(const double *u, double *y, void *data) {
  (void)data;
  for (int i = SIDE; i < N - SIDE; i++)
    if (i % SIDE && (i + 1) % SIDE) {
      y[i] += u[i] * u[i] - u[i - 1] - u[i + 1];
      y[i] += u[i - SIDE] + u[i + SIDE];
    }
}

// Five diagonals that are all different modulo five.
static void diagonals(const double *u, double *y, void *data) {
  (void)data;
  for (int i = 7; i < N - 7; i++)
    y[i] = u[i] * u[i] - u[i - 1] - u[i + 1] + u[i - 7] + u[i + 7];
}

// One full row, which only reverse mode gets cheaply.
static void with_total(const double *u, double *y, void *data) {
  (void)data;
  for (int i = 1; i < N; i++) {
    y[i] = sin(u[i]);
    y[0] += u[i] * u[i - 1];
  }
}

// Row i has i + 1 entries, so sets outgrow their lists and there are many batches.
static void running_sums(const double *u, double *y, void *data) {
  (void)data;
  for (int i = 0; i < 41; i++)
    y[i] = (i ? y[i - 1] : 0) + u[i] * u[i / 2];
}

// A band with one full row and column.
static double arrow(const double *u, void *data) {
  (void)data;
  double sum = 0;
  for (int i = 1; i < N; i++)
    sum += sin(u[i] * u[i - 1]) + u[5] * u[i] * u[i] + 3 * u[i];
  return sum;
}

static void switching(const double *u, double *y, void *data) {
  (void)data;
  y[0] = u[0] > 1 ? u[1] * u[2] : u[2];
}

static void check_change(void) {
  const double low[] = {0, 0, 0}, high[] = {2, 0, 0};
  fluxion_pattern *few = FLUXION_JACOBIAN_PATTERN(switching, low, NULL, 1, 3);
  fluxion_pattern *more = FLUXION_JACOBIAN_PATTERN(switching, high, NULL, 1, 3);
  CHECK_CLOSE(few->starts[1], 1, 0);
  CHECK_CLOSE(more->starts[1], 2, 0); // Although both values are zero there.
  CHECK_CLOSE(fluxion_pattern_covers(few, more), false, 0);
  CHECK_CLOSE(fluxion_pattern_covers(more, few), true, 0);
  fluxion_free_pattern(few);
  fluxion_free_pattern(more);
}

static void check_product(void) {
  double product[N], gradient[N];
  FLUXION_HESSIAN(arrow, x, NULL, N, dense);
  FLUXION_HESSIAN_PRODUCT(arrow, x, NULL, N, x, product, gradient);
  CHECK_CLOSE(gradient[0], x[1] * cos(x[0] * x[1]), 1e-14);
  CHECK_CLOSE(dense[0], -x[1] * x[1] * sin(x[0] * x[1]), 1e-14);
  for (int i = 0; i < N; i++) {
    double want = 0;
    for (int j = 0; j < N; j++)
      want += dense[i * N + j] * x[j];
    CHECK_CLOSE(product[i], want, 1e-12);
  }
}

int main(int argc, char **argv) {
  (void)argv;
  fluxion_free_pattern(fluxion_make_pattern(2, 2, (int[]){0, 1, 2}, (int[]){argc < 3, 0}, true));
  fluxion_free_pattern(fluxion_make_pattern(1, 3, (int[]){0, 2}, (int[]){1, 1 + argc}, false));
  for (int i = 0; i < N; i++)
    x[i] = 1.5 + sin(i);
  CHECK_SPARSE(JACOBIAN, stencil, 6, N, N);
  CHECK_SPARSE(JACOBIAN, five_points, 5, N, N);
  CHECK_SPARSE(JACOBIAN, diagonals, 5, N, N);
  CHECK_SPARSE(JACOBIAN, with_total, 2, N, N);
  CHECK_SPARSE(JACOBIAN, running_sums, 41, 41, N);
  CHECK_SPARSE(HESSIAN, arrow, 4, N);
  check_change();
  check_product();
  return CHECK_RESULT();
}
