// The differentiable functions of <math.h>, in all three precisions.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#define _GNU_SOURCE
#include "check.h"

#define EVERY_FUNCTION(T, S)                                                                       \
  T a = x[0], b = x[1], whole, s, c;                                                               \
  int exponent;                                                                                    \
  sincos##S(a *b, &s, &c);                                                                         \
  return sin##S(a) + cos##S(b) + tan##S(a) + asin##S(a) + 2 * acos##S(a) + atan##S(b) +            \
         atan2##S(a, -b) + sinh##S(a) + cosh##S(b) + tanh##S(a) + asinh##S(a) + acosh##S(b) +      \
         atanh##S(a) + exp##S(a) + exp2##S(b) + exp10##S(a) + expm1##S(a) + log##S(a) +            \
         log2##S(b) + log10##S(a) + log1p##S(b) + pow##S(a, b) + sqrt##S(b) + cbrt##S(-a) +        \
         hypot##S(a, b) + erf##S(a) + erfc##S(b) + tgamma##S(b) + lgamma##S(a) + fabs##S(-a) +     \
         fmin##S(a, b) + fmax##S(a, b) + fdim##S(b, a) + fma##S(a, b, a) + fmod##S(b, a) +         \
         remainder##S(b, a) + copysign##S(a, -b) + ldexp##S(a, n) + scalbn##S(b, n) +              \
         frexp##S(b, &exponent) + modf##S(b, &whole) + floor##S(b) * a + round##S(b) + j0##S(a) +  \
         j1##S(b) + jn##S(n, b) + y0##S(b) + y1##S(a) + s * c

static double in_float(const double *x, int n) { EVERY_FUNCTION(float, f); }
static double in_double(const double *x, int n) { EVERY_FUNCTION(double, ); }
static double in_long_double(const double *x, int n) { EVERY_FUNCTION(long double, l); }

int main(void) {
  const double x[] = {0.52, 1.7};
  CHECK_DERIVATIVES_WITH(in_float, x, 2, 4e-3, 1e-3);
  CHECK_DERIVATIVES(in_double, x, 2);
  CHECK_DERIVATIVES(in_long_double, x, 2);
  return CHECK_RESULT();
}
