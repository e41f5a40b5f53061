// In optimized code, two parameters that fill a local struct are still two parameters.
// RUN: %cc -O2 -emit-llvm -c %s -o %t.bc && %fluxion_cc %t.bc -o %t && %t
#include "check.h"

struct factors {
  const double *x, *y;
};

__attribute__((noinline)) double multiply(const struct factors *both) {
  return *both->x * *both->y;
}

static double product(const double *x, const double *y) {
  const struct factors both = {x, y};
  return multiply(&both);
}

int main(void) {
  double x = 2, y = 3, dx = 0, dy = 0;
  __enzyme_autodiff_void((void *)product, &x, &dx, &y, &dy);
  CHECK_CLOSE(dx, 3, 0);
  CHECK_CLOSE(dy, 2, 0);
  return CHECK_RESULT();
}
