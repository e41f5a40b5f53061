// Addresses that are kept in integers still lead to their shadows.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

#include <stdint.h>

struct arena {
  uintptr_t next;
};

static void *take(struct arena *arena, size_t size) {
  const uintptr_t start = (arena->next + 15) & ~(uintptr_t)15;
  arena->next = start + size;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the cast is what is tested.
  return (void *)start;
}

static double from_arena(const double *x, int n) {
  void *block = malloc(1024);
  struct arena *arena = malloc(sizeof *arena);
  arena->next = (uintptr_t)block;
  double *rows[4], sum = 0;
  for (int i = 0; i < n; i++) {
    rows[i] = take(arena, 3 * sizeof(double));
    rows[i][1] = x[i] * x[0];
  }
  for (int i = 0; i < n; i++)
    sum += sin(rows[i][1] * i);
  free(block), free(arena);
  return sum;
}

// An interpreter's value is a double, or a NaN that holds an address.
static double boxed(const double *x, int n) {
  double list[] = {x[0], x[1] * x[2]}, number;
  volatile uint64_t values[2] = {(uintptr_t)list | 0xfffc000000000000};
  uint64_t bits;
  memcpy(&bits, &x[3], sizeof bits);
  values[1] = bits;
  bits = values[n - 3];
  memcpy(&number, &bits, sizeof bits);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the cast is what is tested.
  return ((double *)(values[n - 4] & 0xffffffffffff))[1] * number;
}

static double in_bit_field(const double *x, int n) {
  double pair[] = {x[0], x[1] * x[2]};
  volatile struct {
    uint64_t address : 48, tag : 16;
  } handle = {(uintptr_t)pair, n};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the cast is what is tested.
  return ((double *)(uintptr_t)handle.address)[1] * handle.tag;
}

int main(void) {
  const double x[] = {0.7, 1.3, -0.45, 2.1};
  const volatile int n = 4;
  CHECK_DERIVATIVES(from_arena, x, n);
  CHECK_DERIVATIVES(boxed, x, n);
  CHECK_DERIVATIVES(in_bit_field, x, n);
  return CHECK_RESULT();
}
