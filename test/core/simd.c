// Vector types and shuffles, with the sign-bit masks that SIMD code uses for abs and negation.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

typedef double doubles __attribute__((vector_size(16)));
typedef long long bits __attribute__((vector_size(16)));

static double lanes(const double *x, int n) {
  const bits sign = (bits)(doubles){-0.0, -0.0}, first_sign = (bits)(doubles){-0.0, 0.0};
  doubles sum = {1, 2};
  for (int i = 0; i < n; i += 2) {
    doubles v;
    memcpy(&v, x + i, sizeof v);
    const doubles magnitude = (doubles)((bits)v & ~sign);
    const doubles turned = (doubles)((bits)__builtin_shufflevector(v, v, 1, 0) ^ first_sign);
    const bits larger = v > turned;
    sum = sum * magnitude + (doubles)((larger & (bits)v) | (~larger & (bits)(turned * v)));
  }
  return sum[0] / sum[1];
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.4, -0.9, -1.2};
  CHECK_DERIVATIVES(lanes, x, 6);
  return CHECK_RESULT();
}
