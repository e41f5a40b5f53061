// A copy that ends inside an active float stops the program.
// RUN: %fluxion_cc -O2 %s -o %t
// RUN: not --crash %t halves 2>&1 | FileCheck %s
// RUN: not --crash %t reverse 2>&1 | FileCheck %s
// RUN: not --crash %t forward 2>&1 | FileCheck %s
// CHECK: integer operations work on the bits of an active float
#include "check.h"

static double halves(const double *x, int n) {
  double *copy = malloc(n * sizeof *copy);
  for (int at = 0; at < n * 8; at += 4)
    memcpy((char *)copy + at, (const char *)x + at, 4);
  const double product = copy[0] * copy[n - 1];
  free(copy);
  return product;
}

static double after_header(const double *x, int size) {
  char *message = calloc(size, 1), *received = malloc(size);
  for (int at = size % 8; at < size; at += 8)
    memcpy(message + at, x++, 8);
  memcpy(received, message, size);
  double last;
  memcpy(&last, received + size - 8, 8);
  free(message), free(received);
  return last * last;
}

int main(int count, char **words) {
  double x[] = {0.7, 1.3}, dx[] = {1, 1};
  if (words[1][0] == 'h')
    __enzyme_autodiff_void((void *)halves, x, dx, count);
  else if (words[1][0] == 'r')
    __enzyme_autodiff_void((void *)after_header, x, dx, 18 + count);
  else
    __enzyme_fwddiff_double((void *)after_header, x, dx, 18 + count);
}
