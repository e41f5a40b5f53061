// Inout parameters and several active results, with exact values.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

#define OUT_OF_LINE __attribute__((noinline))
struct pair {
  double first, second;
};

OUT_OF_LINE static struct pair tuple(double x, double y) { return (struct pair){x, y}; }
OUT_OF_LINE static void swap(double *x, double *y) {
  const double old = *x;
  *x = *y, *y = old;
}
OUT_OF_LINE static void multiply_assign(double *lhs, double rhs) { *lhs *= rhs; }

static double multiply(const double *x) {
  const struct pair z = tuple(x[0], x[1]);
  return z.first * z.second;
}
static double multiply_swapped(const double *x) {
  struct pair z = {x[0], x[1]};
  swap(&z.first, &z.second);
  return z.first * z.second;
}

int main(void) {
  double x[] = {3, 4}, dx[] = {0, 0}, y[] = {5, 10}, dy[] = {0, 0};
  __enzyme_autodiff_void((void *)multiply, enzyme_dup, x, dx);
  __enzyme_autodiff_void((void *)multiply_swapped, enzyme_dup, y, dy);
  CHECK_CLOSE(dx[0], 4, 0), CHECK_CLOSE(dx[1], 3, 0);
  CHECK_CLOSE(dy[0], 10, 0), CHECK_CLOSE(dy[1], 5, 0);

  // The cotangent of an inout parameter is replaced, not added to.
  double lhs = 3, dlhs = 2;
  const double drhs =
      __enzyme_autodiff_double((void *)multiply_assign, enzyme_dup, &lhs, &dlhs, 4.0);
  CHECK_CLOSE(lhs, 12, 0), CHECK_CLOSE(dlhs, 8, 0), CHECK_CLOSE(drhs, 6, 0);

  lhs = 3, dlhs = 2;
  __enzyme_fwddiff_void((void *)multiply_assign, enzyme_dup, &lhs, &dlhs, enzyme_dup, 4.0, 10.0);
  CHECK_CLOSE(lhs, 12, 0), CHECK_CLOSE(dlhs, 38, 0);
  return CHECK_RESULT();
}
