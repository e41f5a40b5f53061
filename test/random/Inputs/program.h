// What a random program may use. With ORACLE, the same source computes with dual numbers.
// It includes no header of the C library, which would take longer to compile than the programs.
#ifndef FLUXION_TEST_RANDOM_PROGRAM_H
#define FLUXION_TEST_RANDOM_PROGRAM_H

#include <stdarg.h>
#include <stddef.h>

#include "trial.h"

#ifdef __cplusplus
#define C_FUNCTION extern "C"
#define C_FUNCTION_END noexcept
#else
#define C_FUNCTION
#define C_FUNCTION_END
#endif

C_FUNCTION void *malloc(size_t) C_FUNCTION_END;
C_FUNCTION void *calloc(size_t, size_t) C_FUNCTION_END;
C_FUNCTION void *realloc(void *, size_t) C_FUNCTION_END;
C_FUNCTION void free(void *) C_FUNCTION_END;
C_FUNCTION void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
#define COPY __builtin_memcpy
#define MOVE __builtin_memmove
#define FILL __builtin_memset

#ifdef ORACLE
#include "dual.h"
#else
typedef double real;
typedef float single;
typedef long double wide;
#define UNSTABLE volatile
typedef unsigned long word; // Carries the bits of a real.
#define SIN(x) __builtin_sin((real)(x))
#define COS(x) __builtin_cos((real)(x))
#define TANH(x) __builtin_tanh((real)(x))
#define EXP(x) __builtin_exp((real)(x))
#define LOG(x) __builtin_log((real)(x))
#define SQRT(x) __builtin_sqrt((real)(x))
#define ABS(x) __builtin_fabs((real)(x))
#define MAX(x, y) __builtin_fmax((real)(x), (real)(y))
#define VALUE(x) ((double)(x))
#endif

struct item {
  int tag;
  single f;
  real d;
};

// The arguments of one call, or their shadows.
struct call {
  real *x, *y; // They may overlap.
  struct item *m;
  real *s; // An argument, and then the result.
};

#define PARAMETERS real *x, real *y, const real *c, struct item *m, real s, int n

struct program {
  int seed;
  void (*reset)(void); // NOLINT(modernize-redundant-void-arg): C reads this too.
  // The oracle has only `forward`, and ignores its shadow.
  void (*forward)(struct call *primal, struct call *shadow, const real *c, int n);
  void (*reverse)(struct call *primal, struct call *shadow, const real *c, int n);
};

// Globals that the programs share with the judge.
#ifdef ORACLE
inline namespace oracle {
inline real shared[LENGTH];
inline real *scratch;
} // namespace oracle
#else
extern real shared[LENGTH];
extern real *scratch;
extern int enzyme_const, enzyme_dup;
C_FUNCTION double __enzyme_fwddiff(void *, ...);
C_FUNCTION double __enzyme_autodiff(void *, ...);
C_FUNCTION void *__enzyme_augmentfwd(void *, ...);
C_FUNCTION void __enzyme_reverse(void *, ...);
// Notes what the first sweep has left in memory, and then overwrites it.
C_FUNCTION void between_sweeps(void);
#endif

#define SIGNATURE(name) static void name(struct call *p, struct call *d, const real *c, int n)
#define POINTERS p->x, d->x, p->y, d->y, enzyme_const, c, p->m, d->m

#ifdef ORACLE
#define FORWARD(f)                                                                                 \
  SIGNATURE(f##_forward) { *p->s = f(p->x, p->y, c, p->m, *p->s, n); }
#else
#define FORWARD(f)                                                                                 \
  SIGNATURE(f##_forward) { *d->s = __enzyme_fwddiff((void *)f, POINTERS, *p->s, *d->s, n); }
#endif

#define GRADIENT(f)                                                                                \
  SIGNATURE(f##_reverse) { *d->s = __enzyme_autodiff((void *)f, POINTERS, *p->s, n); }

#define SPLIT(f)                                                                                   \
  static void f##_in_place(real *x, real *y, const real *c, struct item *m, real *s, int n) {      \
    *s = f(x, y, c, m, *s, n);                                                                     \
  }                                                                                                \
  SIGNATURE(f##_reverse) {                                                                         \
    void *tape = __enzyme_augmentfwd((void *)f##_in_place, POINTERS, p->s, d->s, n);               \
    between_sweeps();                                                                              \
    __enzyme_reverse((void *)f##_in_place, POINTERS, p->s, d->s, n, tape);                         \
  }

#endif
