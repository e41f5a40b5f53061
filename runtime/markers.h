// Two operations with which runtime code states a derivative:
//
//   constant(x)    is x, with no derivative
//   attach(y, t)   is y, with the derivative of t
#ifndef FLUXION_RUNTIME_MARKERS_H
#define FLUXION_RUNTIME_MARKERS_H

#define FX_DECLARE_MARKERS(type, name)                                                             \
  __attribute__((overloadable, const, nothrow)) type constant(type) __asm__(                       \
      "fluxion.op.constant." name);                                                                \
  __attribute__((overloadable, const, nothrow)) type attach(type, type) __asm__(                   \
      "fluxion.op.attach." name);

FX_DECLARE_MARKERS(float, "c_float")
FX_DECLARE_MARKERS(double, "c_double")
FX_DECLARE_MARKERS(long double, "c_long_double")
FX_DECLARE_MARKERS(__bf16, "c_bfloat")
#ifdef __x86_64__
typedef __float128 fx_quad;
FX_DECLARE_MARKERS(fx_quad, "c_quad")
#else
typedef long double fx_quad;
#endif

#endif
