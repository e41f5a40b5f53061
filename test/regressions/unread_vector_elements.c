// An element of a vector that is never read adds zero to a gradient, even if it is poison or NaN.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O1 %s -o %t && %t
// RUN: %fluxion_cc -O3 %s -o %t && %t
#include "check.h"

typedef double pair __attribute__((vector_size(16)));
typedef double padded __attribute__((vector_size(32)));

// LLVM's own vectorizer writes a product of neighbours like this.
static double neighbours(const pair *x) {
  const pair second = __builtin_shufflevector(*x, *x, 1, -1);
  return (second * *x)[0];
}

static double long_product(const pair *x) {
  const pair second = __builtin_shufflevector(*x, *x, 1, -1);
  return (second * *x * second * *x * second)[0];
}

static double scaled(double factor, const padded *v) {
  const padded product = *v * factor;
  return product[0] + product[1] + product[2];
}

int main(void) {
  volatile double two = 2;
  pair x = {two, two + 1}, dx = {0, 0};
  __enzyme_autodiff_void((void *)neighbours, &x, &dx);
  CHECK_CLOSE(dx[0], 3, 0), CHECK_CLOSE(dx[1], 2, 0);
  dx = (pair){0, 0};
  __enzyme_autodiff_void((void *)long_product, &x, &dx);
  CHECK_CLOSE(dx[0], 108, 0), CHECK_CLOSE(dx[1], 108, 0);

  const padded v = {1, two, 3, NAN};
  CHECK_CLOSE(__enzyme_autodiff_double((void *)scaled, 5.0, enzyme_const, &v), 6, 0);
  return CHECK_RESULT();
}
