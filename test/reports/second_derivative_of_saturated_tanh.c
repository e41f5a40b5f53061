// Forward over reverse mode through tanh, at a moderate argument and at one where cosh overflows.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double gate(const double *x) { return x[1] * x[1] * tanh(x[0]); }

static void gate_gradient(const double *x, double *gradient) {
  __enzyme_autodiff_void((void *)gate, enzyme_dup, x, gradient);
}

static void check_hessian(double a, double b) {
  const double t = tanh(a), slope = 1 - t * t;
  const double want[2][2] = {{-2 * b * b * t * slope, 2 * b * slope}, {2 * b * slope, 2 * t}};
  for (int i = 0; i < 2; i++) {
    double x[] = {a, b}, direction[2] = {0}, gradient[2] = {0}, row[2] = {0};
    direction[i] = 1;
    __enzyme_fwddiff_void((void *)gate_gradient, enzyme_dup, x, direction, enzyme_dup, gradient,
                          row);
    CHECK_CLOSE(gradient[0], b * b * slope, 1e-10);
    CHECK_CLOSE(gradient[1], 2 * b * t, 1e-10);
    CHECK_CLOSE(row[0], want[i][0], 1e-10);
    CHECK_CLOSE(row[1], want[i][1], 1e-10);
  }
}

int main(void) {
  check_hessian(0.7, 1.3);
  check_hessian(900.0, 1.3);
  return CHECK_RESULT();
}
