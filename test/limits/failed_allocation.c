// A block that cannot be had stops the program with the request's name, also where the code checks.
// RUN: %fluxion_cc -O0 %s %scarce_memory -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefix=SORT
// RUN: not --crash %t checked 2>&1 | FileCheck %s --check-prefix=CHECKED
// RUN: %fluxion_cc -O2 %s %scarce_memory -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefix=SORT
// RUN: not --crash %t checked 2>&1 | FileCheck %s --check-prefix=CHECKED
#include "check.h"

enum { N = 400000 };

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

// SORT: fluxion: the derivative of 'sorted': out of memory for a sort
static double sorted(double x, int *keys, size_t n) {
  qsort(keys, n, sizeof *keys, compare);
  return x * keys[0];
}

// CHECKED: fluxion: the derivative of 'checked': out of memory for a shadow
static double checked(double x, const int *keys, size_t n) {
  for (size_t size = n; size > 1; size /= 2) {
    double *values = malloc(size * sizeof *values);
    if (!values)
      continue;
    for (size_t i = 0; i < size; i++)
      values[i] = x * (double)i;
    x = values[keys[0]];
    free(values);
  }
  return x;
}

int main(int count, char **arguments) {
  static int keys[N] = {1};
  const size_t n = N;
  return (count > 1 ? __enzyme_fwddiff_double((void *)checked, 1.0, 1.0, enzyme_const, keys, n)
                    : __enzyme_fwddiff_double((void *)sorted, 1.0, 1.0, enzyme_const, keys, n)) > 0;
}
