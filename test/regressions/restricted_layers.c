// `restrict` holds for one call. The second sweep reads a layer again after all calls, when the
// promise must not hide from it the call that wrote the layer.
// RUN: %fluxion_cc -O3 %s -o %t && %t
// RUN: %fluxion_cc -O3 -march=native %s -o %t && %t
#include "check.h"

static void dense(double *restrict out, const double *restrict in, const double *restrict weights,
                  int width) {
  for (int i = 0; i < width; i++) {
    double sum = 0;
    for (int j = 0; j < width; j++)
      sum += in[j] * weights[i + j];
    out[i] = sum;
  }
}

// LLVM learns `n` only after the derivative is built, and then unrolls the first sweep.
static double network(const double *x, int n) {
  double layers[4][3] = {{x[0], x[1], x[2]}};
  for (int t = 0; t < n - 3; t++)
    dense(layers[t + 1], layers[t], x, n - 3);
  return layers[3][0] + 2 * layers[3][1] + 3 * layers[3][2];
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.5, 0.9, 0.2};
  CHECK_DERIVATIVES(network, x, 6);
  return CHECK_RESULT();
}
