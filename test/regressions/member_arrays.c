// LLVM 22's optimizer drops the bounds of an array inside a struct. An index into it must not mix
// the struct's floats up with its doubles.
// RUN: %cc -O2 -emit-llvm -c %s -o %t.bc && %fluxion_cc %t.bc -o %t && %t
#include "check.h"

struct mixed {
  float g[2];
  double v[3];
};

static double pick(const double *x, int n) {
  struct mixed one = {{0.5F, 0.25F}, {x[0], x[1], x[2]}};
  one.g[n % 2] = (float)x[2];
  struct mixed two[2] = {one, one};
  two[n % 2].v[n % 3] *= x[1];
  return one.v[(n + 1) % 3] * two[1].g[n % 2] + two[1].v[n % 3];
}

int main(int count, char **arguments) {
  (void)arguments;
  const double x[] = {2, 3, 5}, want[] = {3, 7, 3}, direction[] = {1, 10, 100};
  double dx[3] = {0};
  __enzyme_autodiff_void((void *)pick, x, dx, count + 2);
  for (int i = 0; i < 3; i++)
    CHECK_CLOSE(dx[i], want[i], 0);
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)pick, x, direction, count + 2), 373, 0);
  return CHECK_RESULT();
}
