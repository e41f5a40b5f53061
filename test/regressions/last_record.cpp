// A vector's end is the last address of the loop that fills it. LLVM 22 got that address wrong when
// it vectorized the loop together with the stores to the shadow.
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"

#include <complex>
#include <vector>

static double spectrum(const double *x, int n) {
  std::vector<std::complex<double>> modes(n / 2);
  memcpy(static_cast<void *>(modes.data()), x, n * sizeof *x);
  std::complex<double> sum;
  for (const std::complex<double> mode : modes)
    sum += log10(mode) + proj(mode);
  return sum.real();
}

int main() {
  const double x[] = {0.7, 1.3, -0.45, 2.1, 0.37, -1.6, 0.93, 1.77};
  const volatile int n = 8;
  CHECK_DERIVATIVES(spectrum, x, n);
  return CHECK_RESULT();
}
