// A JVP takes the shadow of a block from the tape's memory, unless a loop allocates the block.
// RUN: %fluxion_cc -O2 %s -o %t && env FLUXION_TAPE_REPORT=1 %t 2>&1 | FileCheck %s
// RUN: %fluxion_cc -O0 %s -o %t && env FLUXION_TAPE_LIMIT=64K %t
// CHECK:     'once'{{.*}} peak was 80{{[0-9][0-9]}} bytes
// CHECK-NOT: 'repeatedly'
#include "check.h"

enum { SIZE = 1000 };

static double once(double x) {
  double *powers = malloc(SIZE * sizeof(double)), sum = 0;
  for (int i = 0; i < SIZE; i++)
    powers[i] = i ? x * powers[i - 1] : 1;
  for (int i = 0; i < SIZE; i++)
    sum += powers[SIZE - 1 - i];
  free(powers);
  return sum;
}

static double repeatedly(double x, int times) {
  double sum = 0;
  for (int i = 0; i < times; i++)
    sum += once(x);
  return sum;
}

int main(void) {
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)once, 0.5, 1.0), 4, 1e-14);
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)repeatedly, 0.5, 1.0, 100), 400, 1e-14);
  return CHECK_RESULT();
}
