// A registered rule may get one pointer twice only if its function writes through neither.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: not --crash %t reverse 2>&1 | FileCheck %s
// RUN: not --crash %t forward 2>&1 | FileCheck %s
// CHECK: may be written overlaps another argument of the rule of 'multiply'; pass a copy
#include "check.h"

static void assign(double *to, double value) { to[0] = value; }
static void multiply(const double *x, const double *y, double *z) { assign(z, *x * *y); }

static void forward(double *x, double *dx, double *y, double *dy, double *z, double *dz) {
  *dz = *dx * *y + *x * *dy;
  multiply(x, y, z);
}
static void *first(double *x, double *dx, double *y, double *dy, double *z, double *dz) {
  multiply(x, y, z);
  return NULL;
}
static void second(double *x, double *dx, double *y, double *dy, double *z, double *dz) {
  *dx += *dz * *y, *dy += *dz * *x, *dz = 0;
}
void *__enzyme_register_derivative_multiply[] = {(void *)multiply, (void *)forward};
void *__enzyme_register_gradient_multiply[] = {(void *)multiply, (void *)first, (void *)second};

static double square(double x, int in_place) {
  double other, *z = in_place ? &x : &other;
  multiply(&x, &x, z);
  return *z;
}

int main(int count, char **words) {
  const char mode = count > 1 ? words[1][0] : 0;
  CHECK_CLOSE(__enzyme_autodiff_double((void *)square, 3.0, mode == 'r'), 6, 0);
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)square, 3.0, 1.0, mode == 'f'), 6, 0);
  return CHECK_RESULT();
}
