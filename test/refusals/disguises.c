// Integers that carry an active float, or its address, where no derivative can follow.
// RUN: not %fluxion_cc -O0 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %fluxion_cc -O2 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
#include "check.h"

#include <stdint.h>

typedef union {
  double number;
  int64_t bits;
  int32_t halves[2];
} word;

// CHECK: error: cannot differentiate 'fast_log': integer operations work on the bits
static double fast_log(const double *x) {
  return (double)((word){x[0]}.bits - 4606921278410026770) / 6497320848556798.0;
}

// CHECK: error: cannot differentiate 'fast_exp': integer operations work on the bits
static double fast_exp(const double *x) {
  return (word){.halves = {0, (int32_t)(1512775 * x[0]) + 1072632447}}.number;
}

// CHECK: error: cannot differentiate 'atomic_maximum': an atomic operation exchanges
static double atomic_maximum(const double *x) {
  static int64_t largest;
  __atomic_fetch_max(&largest, (word){x[0]}.bits, __ATOMIC_RELAXED);
  return (word){.bits = largest}.number;
}

// CHECK: error: cannot differentiate 'atomic_reset': an atomic operation exchanges
static double atomic_reset(const double *x) {
  static int64_t shared;
  int64_t expected = shared = (word){x[0]}.bits;
  __atomic_compare_exchange_n(&shared, &expected, 0, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return (word){.bits = shared}.number;
}

// CHECK: error: cannot differentiate 'atomic_cursor': a pointer to active data is made by
static double atomic_cursor(const double *x) {
  static double pool[2], *next;
  next = pool;
  for (int i = 0; i < 2; i++)
    *__atomic_fetch_add(&next, sizeof(double), __ATOMIC_RELAXED) = x[i];
  return pool[1];
}

// CHECK: error: cannot differentiate 'compressed': a pointer to active data is made by
static double compressed(const double *x) {
  double pair[] = {x[0], x[1]};
  const volatile uintptr_t handle = (uintptr_t)pair >> 3;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the cast is what is tested.
  return ((double *)(handle << 3))[1];
}

// CHECK: error: cannot differentiate 'advanced': a pointer to active data is made by
static double advanced(const double *x) {
  double pair[] = {x[0], x[1]};
  volatile uintptr_t cursor = (uintptr_t)pair;
  cursor += sizeof(double);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the cast is what is tested.
  return *(double *)cursor;
}

void slopes(const double *x, double *dx) {
  __enzyme_autodiff_void((void *)fast_log, x, dx);
  __enzyme_autodiff_void((void *)fast_exp, x, dx);
  __enzyme_autodiff_void((void *)atomic_maximum, x, dx);
  __enzyme_autodiff_void((void *)atomic_reset, x, dx);
  __enzyme_autodiff_void((void *)atomic_cursor, x, dx);
  __enzyme_autodiff_void((void *)compressed, x, dx);
  __enzyme_autodiff_void((void *)advanced, x, dx);
}
