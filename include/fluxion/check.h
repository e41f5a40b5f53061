/* Compares a gradient with finite differences, for C11.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef FLUXION_CHECK_H
#define FLUXION_CHECK_H

#include <fluxion/matrices.h>

#include <float.h>
#include <math.h>

/* The worst entry of a gradient. */
typedef struct {
  bool ok; /* Whether every entry agrees. */
  size_t index;
  double derivative;  /* What the gradient holds there. */
  double difference;  /* What finite differences give; NaN if the function is not finite nearby. */
  double uncertainty; /* How far they may be off. */
} fluxion_check;

typedef double (*fluxion_scalar_)(const double *x, void *data);

/* Takes central differences over growing steps, and keeps the one that agrees best with its two
 * neighbours. The derivative under test has no say in that choice. */
static inline void fluxion_estimate_(fluxion_scalar_ g, double *x, void *data, double epsilon,
                                     fluxion_check *entry) {
  double *const varied = x + entry->index;
  const double centre = *varied, longest = fmax(fabs(centre), 1) / 4;
  double step = exp2(logb(sqrt(epsilon) * fmax(fabs(centre), sqrt(sqrt(epsilon)))));
  double older = NAN, old = NAN, old_rounding = 0;
  entry->difference = NAN;
  entry->uncertainty = INFINITY;
  while (isfinite(centre) && step <= longest) {
    *varied = centre + step;
    const double above = g(x, data);
    *varied = centre - step;
    const double below = g(x, data), slope = (above - below) / (2 * step);
    const double doubt = fabs(old - older) + fabs(old - slope) + old_rounding;
    if (doubt < entry->uncertainty) {
      entry->difference = old;
      entry->uncertainty = doubt;
    } else if (doubt > 100 * entry->uncertainty) {
      break; /* Still longer steps might jump over a narrow peak, and agree by accident. */
    }
    older = old;
    old = slope;
    old_rounding = epsilon * fmax(fabs(above), fabs(below)) / step;
    step *= 2;
  }
  *varied = centre;
}

/* `epsilon` is the precision in which g computes. */
static inline fluxion_check fluxion_compare_(fluxion_scalar_ g, const double *x, void *data,
                                             size_t n, const double *gradient, double epsilon) {
  FLUXION_SCRATCH_(double, point, n);
  for (size_t i = 0; i < n; i++)
    point[i] = x[i];
  fluxion_check worst = {true, 0, 0, 0, 0};
  double most = -1;
  for (size_t i = 0; i < n; i++) {
    fluxion_check entry = {false, i, gradient[i], 0, 0};
    fluxion_estimate_(g, point, data, epsilon, &entry);
    const double gap = fabs(entry.derivative - entry.difference);
    const double allowed = (cbrt(epsilon) * fabs(entry.difference)) + (4 * entry.uncertainty);
    const double excess = isfinite(gap) ? gap / fmax(allowed, DBL_MIN) : INFINITY;
    entry.ok = excess <= 1;
    if (excess > most) {
      most = excess;
      worst = entry;
    }
  }
  return worst;
}

/* Compares the n entries of `gradient` with the slopes of g at x. */
static inline fluxion_check fluxion_check_gradient(double (*g)(const double *x, void *data),
                                                   const double *x, void *data, size_t n,
                                                   const double *gradient) {
  return fluxion_compare_(g, x, data, n, gradient, DBL_EPSILON);
}

/* Prints the verdict and the worst entry on one line. */
static inline void fluxion_print_check(FILE *to, fluxion_check check) {
  fprintf(to, "%s: entry %zu is %.7g, and finite differences give %.7g (within %.1g)\n",
          check.ok ? "ok" : "wrong", check.index, check.derivative, check.difference,
          check.uncertainty);
}

#endif
