// Memory that runs out beside the tape stops the program with the name of the request.
// RUN: %fluxion_cc -O1 %s -o %t
// RUN: %t shadow 100 && %t tangent 100
// RUN: not --crash prlimit --as=500000000 %t shadow 40000000 2>&1 | FileCheck %s --check-prefix=HEAP
// HEAP: fluxion: the derivative of 'churn': out of memory for a shadow
// RUN: not --crash %t tangent 1000000000000000 2>&1 | FileCheck %s --check-prefix=TANGENT
// TANGENT: fluxion: the derivative of 'first': out of memory for a tangent
#include "check.h"

#include <fluxion/fluxion.h>

static double churn(double x, long size) {
  for (long round = 0; round < size / 50; round++) {
    double *values = malloc(size * sizeof *values);
    values[round] = x;
    values[size - 1] = x * x;
    x = values[round % size] * values[size - 1];
    free(values);
  }
  return x;
}

double first(const double *x, long size) { return size ? x[0] : 0; }
double first_vjp(const double *x, long size, fluxion_map *map);
FLUXION_DERIVE(first, "in(0: double[arg 1])", vjp, first_vjp);

int main(int count, char **arguments) {
  const long size = strtol(arguments[count - 1], NULL, 10);
  if (arguments[1][0] == 's') {
    CHECK_CLOSE(__enzyme_fwddiff_double((void *)churn, 1.0, 1.0, size), 9, 0);
  } else {
    const double x[100] = {3};
    fluxion_map map;
    CHECK_CLOSE(first_vjp(x, size, &map), 3, 0);
    fluxion_release(map);
  }
  return CHECK_RESULT();
}
