// Rules registered through globals. Rounding passes its derivative straight through, which its
// body would not, and `detached` is declared to have none.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

static void rounded(const double *in, double *out) { *out = floor(*in + 0.5); }
static double detached(double x) { return x; }

static void rounded_forward(const double *in, const double *din, double *out, double *dout) {
  *out = floor(*in + 0.5), *dout = *din;
}
static void *rounded_first_sweep(const double *in, double *din, double *out, double *dout) {
  *out = floor(*in + 0.5);
  return NULL;
}
static void rounded_second_sweep(const double *in, double *din, double *out, double *dout,
                                 void *tape) {
  *din += *dout, *dout = 0;
}

void *__enzyme_register_derivative_rounded[] = {(void *)rounded, (void *)rounded_forward};
void *__enzyme_register_gradient_rounded[] = {(void *)rounded, (void *)rounded_first_sweep,
                                              (void *)rounded_second_sweep};
void *__enzyme_inactivefn_detached = (void *)detached;

static double quantized(double x) {
  double level;
  rounded(&x, &level);
  return level * level + detached(x) * x;
}

int main(void) {
  CHECK_CLOSE(__enzyme_autodiff_double((void *)quantized, 2.75), 8.75, 0);
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)quantized, 2.75, 1.0), 8.75, 0);
  return CHECK_RESULT();
}
