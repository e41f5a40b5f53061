// A pointer that refers to constant data on one iteration and to active data on the next.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double boundary[3] = {2, -1, 0.5};

__attribute__((noinline)) static double dot(const double *a, const double *b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static double chain(const double *x, int n) {
  const double *previous = boundary;
  double sum = 0;
  for (int i = 0; i < n; i += 3) {
    sum += sin(dot(previous, x + i));
    previous = x + i;
  }
  return sum;
}

static double table_of_rows(const double *x, int n) {
  static const double read_only[3] = {1, 2, 3};
  const double *rows[4] = {x, read_only, x + 3, boundary};
  double product = 1;
  for (int i = 0; i < n; i++)
    product *= dot(rows[i % 4], rows[(i + 1) % 4]) / 2;
  return product;
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.4, 0.9, -1.2};
  CHECK_DERIVATIVES(chain, x, 6);
  CHECK_DERIVATIVES(table_of_rows, x, 6);
  return CHECK_RESULT();
}
