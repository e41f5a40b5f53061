/* Requests and checks for the tests that run a program. Valid as C11 and as C++17. */
#ifndef CHECK_H
#define CHECK_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
extern int enzyme_const, enzyme_dup, enzyme_dupnoneed, enzyme_out, enzyme_width;
void __enzyme_autodiff_void(void *, ...);
double __enzyme_autodiff_double(void *, ...);
void __enzyme_fwddiff_void(void *, ...);
double __enzyme_fwddiff_double(void *, ...);
#ifdef __cplusplus
}
#endif

static int check_failures;

static inline void check_close(const char *what, int index, double got, double want, double tol) {
  if (fabs(got - want) <= tol * fmax(1.0, fabs(want)))
    return;
  if (++check_failures <= 8)
    fprintf(stderr, "wrong: %s[%d] is %.17g, should be %.17g\n", what, index, got, want);
}

/* Relative tolerance, absolute below 1. A NaN never passes. */
#define CHECK_CLOSE(got, want, tol) check_close(#got, 0, (got), (want), (tol))

/* The value that main returns. */
#define CHECK_RESULT() (check_failures != 0)

/* Fourth-order central difference of f in x[i]. */
static inline double check_difference(double (*f)(const double *, int), double *x, int n, int i,
                                      double step) {
  const double at = x[i], h = step * fmax(1.0, fabs(at));
  const double offsets[4] = {-2 * h, -h, h, 2 * h};
  double y[4];
  for (int k = 0; k < 4; k++) {
    x[i] = at + offsets[k];
    y[k] = f(x, n);
  }
  x[i] = at;
  return (y[0] - 8 * y[1] + 8 * y[2] - y[3]) / (12 * h);
}

/* Reverse mode runs twice: a gradient accumulates, and no state may leak between calls. */
#define CHECK_BOTH_MODES_(f, x, n, want, scratch, tol)                                             \
  for (int call_ = 1; call_ <= 2; call_++) {                                                       \
    __enzyme_autodiff_void((void *)f, enzyme_dup, x, scratch, enzyme_const, n);                    \
    for (int i_ = 0; i_ < (n); i_++)                                                               \
      check_close(#f " reverse", i_, scratch[i_] / call_, want[i_], tol);                          \
  }                                                                                                \
  for (int i_ = 0; i_ < (n); i_++) {                                                               \
    memset(scratch, 0, sizeof(double) * (n));                                                      \
    scratch[i_] = 1;                                                                               \
    check_close(#f " forward", i_,                                                                 \
                __enzyme_fwddiff_double((void *)f, enzyme_dup, x, scratch, enzyme_const, n),       \
                want[i_], tol);                                                                    \
  }

/* Checks both modes of `double f(const double *x, int n)` at `point` against finite differences,
 * and that differentiating changed neither the input nor what f computes. */
#define CHECK_DERIVATIVES_WITH(f, point, count, step, tol)                                         \
  do {                                                                                             \
    const int n_ = (count);                                                                        \
    const double step_ = (step);                                                                   \
    double *x_ = (double *)malloc(sizeof(double) * n_);                                            \
    double *want_ = (double *)malloc(sizeof(double) * n_);                                         \
    double *scratch_ = (double *)calloc(n_, sizeof(double));                                       \
    memcpy(x_, point, sizeof(double) * n_);                                                        \
    const double value_ = f(x_, n_);                                                               \
    for (int i_ = 0; i_ < n_; i_++)                                                                \
      want_[i_] = check_difference(f, x_, n_, i_, step_);                                          \
    CHECK_BOTH_MODES_(f, x_, n_, want_, scratch_, tol);                                            \
    for (int i_ = 0; i_ < n_; i_++)                                                                \
      check_close(#f " input afterwards", i_, x_[i_], (point)[i_], 0);                             \
    check_close(#f " value afterwards", 0, f(x_, n_), value_, 1e-3 * (tol));                       \
    free(x_), free(want_), free(scratch_);                                                         \
  } while (0)

#define CHECK_DERIVATIVES(f, point, count) CHECK_DERIVATIVES_WITH(f, point, count, 1e-4, 1e-7)

#endif
