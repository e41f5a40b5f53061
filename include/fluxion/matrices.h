/* Dense Jacobians and Hessians for C11, in row-major order.
 *
 *   void f(const double *x, double *y, void *data);   y is zero when f is called
 *   double g(const double *x, void *data);
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef FLUXION_MATRICES_H
#define FLUXION_MATRICES_H

#include <fluxion/fluxion.h>

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* How many rows or columns one run of the function gives. */
#ifndef FLUXION_WIDTH
#define FLUXION_WIDTH 8
#endif

/* Fills the m by n Jacobian of f at x. */
#define FLUXION_JACOBIAN(f, x, data, m, n, jacobian)                                               \
  fluxion_dense_(FLUXION_JACOBIAN_SWEEPS_(f, 0, FLUXION_WIDTH), x, data, m, n, jacobian)
/* Fills the n by n Hessian of g at x. */
#define FLUXION_HESSIAN(g, x, data, n, hessian)                                                    \
  fluxion_hessian_(FLUXION_HESSIAN_SWEEPS_(g, 0, FLUXION_WIDTH), x, data, n, hessian)
/* Fills `product` with the Hessian of g times v, and `gradient` too unless that is null. */
#define FLUXION_HESSIAN_PRODUCT(g, x, data, n, v, product, gradient)                               \
  fluxion_product_(FLUXION_SWEEP_(g, 0, "forward", 1, 1, 0), x, data, n, v, product, gradient)

/* Runs the function once. The shadows of its directions lie one stride apart. */
typedef void (*fluxion_sweep_)(const double *x, double *y, void *data, double *dx, size_t dx_stride,
                               double *dy, size_t dy_stride);

typedef struct {
  fluxion_sweep_ forward, wide_forward;
  fluxion_sweep_ reverse, wide_reverse; /* Null for a Hessian. */
  size_t width;
} fluxion_sweeps_;

#define FLUXION_SWEEP_(f, callable, mode, of_gradient, width, unite)                               \
  (__extension__(fluxion_sweep_)                                                                   \
       fluxion_plugin_not_loaded("batch", f, callable, mode, of_gradient, width, unite))
#define FLUXION_BOTH_WIDTHS_(f, callable, mode, of_gradient, width)                                \
  FLUXION_SWEEP_(f, callable, mode, of_gradient, 1, 0),                                            \
      FLUXION_SWEEP_(f, callable, mode, of_gradient, width, 0)
#define FLUXION_JACOBIAN_SWEEPS_(f, callable, width)                                               \
  fluxion_list_(FLUXION_BOTH_WIDTHS_(f, callable, "forward", 0, width),                            \
                FLUXION_BOTH_WIDTHS_(f, callable, "reverse", 0, width), width)
#define FLUXION_HESSIAN_SWEEPS_(f, callable, width)                                                \
  fluxion_list_(FLUXION_BOTH_WIDTHS_(f, callable, "forward", 1, width), NULL, NULL, width)

static inline fluxion_sweeps_ fluxion_list_(fluxion_sweep_ forward, fluxion_sweep_ wide_forward,
                                            fluxion_sweep_ reverse, fluxion_sweep_ wide_reverse,
                                            size_t width) {
  const fluxion_sweeps_ sweeps = {forward, wide_forward, reverse, wide_reverse, width};
  return sweeps;
}

static inline void fluxion_require_(bool holds, const char *message) {
  if (holds)
    return;
  fprintf(stderr, "fluxion: %s\n", message);
  abort();
}

static inline void *fluxion_zeros_(size_t count, size_t size) {
  void *block = calloc(count ? count : 1, size);
  fluxion_require_(block, "out of memory for a matrix");
  return block;
}

static inline void fluxion_free_scoped_(void *variable) {
  void *block;
  memcpy((void *)&block, variable, sizeof block);
  free(block);
}

/* Declares a zeroed array that is freed with its scope, also by an exception. */
#define FLUXION_SCRATCH_(type, name, count)                                                        \
  __attribute__((cleanup(fluxion_free_scoped_))) type *name =                                      \
      (type *)fluxion_zeros_(count, sizeof(type))

/* The width of the next run. A wide one costs about as much as three narrow ones. */
static inline size_t fluxion_width_(fluxion_sweeps_ sweeps, size_t remaining) {
  return remaining > 2 ? sweeps.width : 1;
}

/* Turns `width` seeds into as many rows or columns, each stored in one piece that starts as zero.
 */
static inline void fluxion_run_(fluxion_sweeps_ sweeps, bool by_rows, size_t width, const double *x,
                                void *data, size_t m, size_t n, double *y, double *seeds,
                                double *results) {
  memset(y, 0, m * sizeof *y);
  if (by_rows)
    (width > 1 ? sweeps.wide_reverse : sweeps.reverse)(x, y, data, results, n, seeds, m);
  else
    (width > 1 ? sweeps.wide_forward : sweeps.forward)(x, y, data, seeds, n, results, m);
}

static inline void fluxion_dense_(fluxion_sweeps_ sweeps, const double *x, void *data, size_t m,
                                  size_t n, double *matrix) {
  /* A row costs about as much as two columns. */
  const bool by_rows = sweeps.reverse && 2 * m < n;
  const size_t count = by_rows ? m : n, length = by_rows ? n : m;
  FLUXION_SCRATCH_(double, y, m + (fluxion_width_(sweeps, count) * (m + n)));
  double *const seeds = y + m, *const results = seeds + (fluxion_width_(sweeps, count) * count);
  for (size_t first = 0, width; first < count; first += width) {
    width = fluxion_width_(sweeps, count - first);
    const size_t used = width < count - first ? width : count - first;
    memset(seeds, 0, width * count * sizeof *seeds);
    for (size_t k = 0; k < used; k++)
      seeds[(k * count) + first + k] = 1;
    memset(results, 0, width * length * sizeof *results);
    fluxion_run_(sweeps, by_rows, width, x, data, m, n, y, seeds, results);
    for (size_t i = 0; i < length; i++)
      for (size_t k = 0; k < used; k++)
        matrix[by_rows ? ((first + k) * n) + i : (i * n) + first + k] = results[(k * length) + i];
  }
}

static inline void fluxion_hessian_(fluxion_sweeps_ sweeps, const double *x, void *data, size_t n,
                                    double *matrix) {
  fluxion_dense_(sweeps, x, data, n, n, matrix);
}

static inline void fluxion_product_(fluxion_sweep_ sweep, const double *x, void *data, size_t n,
                                    const double *v, double *product, double *gradient) {
  if (!n)
    return;
  fluxion_require_(product != v && product != x && gradient != v && gradient != x &&
                       gradient != product,
                   "a Hessian-vector product needs separate arrays for its results");
  FLUXION_SCRATCH_(double, unwanted, gradient ? 0 : n);
  if (gradient)
    memset(gradient, 0, n * sizeof *gradient);
  memset(product, 0, n * sizeof *product);
  sweep(x, gradient ? gradient : unwanted, data, (double *)v, n, product, n);
}

#endif
