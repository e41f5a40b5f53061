// Models of <complex.h> and of the compiler's helpers. Each takes its value from the real function
// and attaches the derivative of slope * z, in which the slope is a constant.
#include "markers.h"

#include <complex.h>
#include <math.h>
#include <stdbool.h>

// A holomorphic function; SLOPE may use the argument z and the result r.
#define HOLOMORPHIC(type, S, name, SLOPE)                                                          \
  type complex fx_model_##name##S(type complex active) {                                           \
    const type complex z = fixed##S(active), r = name##S(z);                                       \
    return attached##S(r, product##S(SLOPE, active));                                              \
  }

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
#define DEFINE_MODELS(type, S, multiply, divide)                                                   \
  type complex multiply(type, type, type, type);                                                   \
  type complex divide(type, type, type, type);                                                     \
  static type complex fixed##S(type complex z) {                                                   \
    return __builtin_complex(constant(creal##S(z)), constant(cimag##S(z)));                        \
  }                                                                                                \
  static type complex attached##S(type complex value, type complex like) {                         \
    return __builtin_complex(attach(creal##S(value), creal##S(like)),                              \
                             attach(cimag##S(value), cimag##S(like)));                             \
  }                                                                                                \
  static type complex product##S(type complex a, type complex b) {                                 \
    return __builtin_complex(creal##S(a) * creal##S(b) - cimag##S(a) * cimag##S(b),                \
                             creal##S(a) * cimag##S(b) + cimag##S(a) * creal##S(b));               \
  }                                                                                                \
  type complex fx_model_##multiply(type a, type b, type c, type d) {                               \
    return attached##S(multiply(constant(a), constant(b), constant(c), constant(d)),               \
                       product##S(__builtin_complex(a, b), __builtin_complex(c, d)));              \
  }                                                                                                \
  type complex fx_model_##divide(type a, type b, type c, type d) {                                 \
    const type complex r = divide(constant(a), constant(b), constant(c), constant(d));             \
    const type complex inverse = divide(1, 0, constant(c), constant(d));                           \
    return attached##S(                                                                            \
        r, product##S(inverse, __builtin_complex(a, b) - product##S(r, __builtin_complex(c, d)))); \
  }                                                                                                \
  type fx_model_cabs##S(type complex z) { return hypot##S(creal##S(z), cimag##S(z)); }             \
  type fx_model_carg##S(type complex z) { return atan2##S(cimag##S(z), creal##S(z)); }             \
  type complex fx_model_cproj##S(type complex z) { return attached##S(cproj##S(fixed##S(z)), z); } \
  type complex fx_model_cpow##S(type complex base, type complex exponent) {                        \
    const type complex z = fixed##S(base), w = fixed##S(exponent), r = cpow##S(z, w);              \
    /* Elsewhere the formula holds, and so does its derivative in w. */                            \
    const bool is_edge =                                                                           \
        (w == 0 || w == 1) && !isnormal(fabs##S(creal##S(z)) + fabs##S(cimag##S(z)));              \
    const type complex in_base = is_edge ? w : w * cpow##S(z, w - 1);                              \
    const type complex in_exponent = z == 0 ? 0 : r * clog##S(z);                                  \
    return attached##S(r, product##S(in_base, base) + product##S(in_exponent, exponent));          \
  }                                                                                                \
  HOLOMORPHIC(type, S, cexp, r)                                                                    \
  HOLOMORPHIC(type, S, clog, 1 / z)                                                                \
  HOLOMORPHIC(type, S, clog10, 1 / (z * (type)M_LN10l))                                            \
  HOLOMORPHIC(type, S, csqrt, 1 / (r + r))                                                         \
  HOLOMORPHIC(type, S, csin, ccos##S(z))                                                           \
  HOLOMORPHIC(type, S, ccos, -csin##S(z))                                                          \
  HOLOMORPHIC(type, S, ctan, 1 + r * r)                                                            \
  HOLOMORPHIC(type, S, csinh, ccosh##S(z))                                                         \
  HOLOMORPHIC(type, S, ccosh, csinh##S(z))                                                         \
  HOLOMORPHIC(type, S, ctanh, 1 - r * r)                                                           \
  HOLOMORPHIC(type, S, casin, 1 / ccos##S(r))                                                      \
  HOLOMORPHIC(type, S, cacos, -1 / csin##S(r))                                                     \
  HOLOMORPHIC(type, S, catan, 1 / (1 + z * z))                                                     \
  HOLOMORPHIC(type, S, casinh, 1 / ccosh##S(r))                                                    \
  HOLOMORPHIC(type, S, cacosh, 1 / csinh##S(r))                                                    \
  HOLOMORPHIC(type, S, catanh, 1 / (1 - z * z))

DEFINE_MODELS(float, f, __mulsc3, __divsc3)
DEFINE_MODELS(double, , __muldc3, __divdc3)
#ifdef __x86_64__
DEFINE_MODELS(long double, l, __mulxc3, __divxc3)
#else
DEFINE_MODELS(long double, l, __multc3, __divtc3)
#endif
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)
