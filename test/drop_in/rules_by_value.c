// Registered rules that take and return floats, keep a tape, and read an argument on the way back.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

static double hidden_product(double x, const double *y) {
  __asm__("" : "+m"(x));
  return x * *y;
}

typedef struct {
  void *tape;
  double value;
} Augmented;

static double forward(double x, double dx, const double *y, const double *dy) {
  return dx * *y + x * *dy;
}
static Augmented first_sweep(double x, const double *y, double *dy) {
  double *tape = malloc(sizeof *tape);
  *tape = x;
  return (Augmented){tape, x * *y};
}
static double second_sweep(double x, const double *y, double *dy, double seed, void *tape) {
  *dy += seed * *(double *)tape;
  free(tape);
  return seed * *y;
}
void *__enzyme_register_derivative_product[] = {(void *)hidden_product, (void *)forward};
void *__enzyme_register_gradient_product[] = {(void *)hidden_product, (void *)first_sweep,
                                              (void *)second_sweep};

static double recursive(double x, int depth) {
  const double local = sin(x), three = 3;
  return depth ? hidden_product(recursive(local, depth - 1), &local) : hidden_product(x, &three);
}

static double f(const double *x, int n) { return recursive(x[0], n + 2) + hidden_product(2, x); }

int main(void) {
  const double x[] = {0.7};
  CHECK_DERIVATIVES(f, x, 1);
  return CHECK_RESULT();
}
