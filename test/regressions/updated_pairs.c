// The second sweep of each loop reads an address again after it has written to it. In a loop that
// is marked as parallel, LLVM's vectorizer moves such a read ahead of the write.
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O3 -march=native %s -o %t && %t
#include "check.h"

enum { Count = 80 };

static double sum_of(const double *y) {
  double sum = 0;
  for (int i = 0; i < Count; i++)
    sum += y[i] * (i + 1);
  return sum;
}

// `y` and `z` point into one array, so that only a test at run time keeps them apart.
#define DEFINE(name, body)                                                                         \
  static double name(const double *x, int n) {                                                     \
    double both[Count], *y = both, *z = both + n / 2;                                              \
    for (int i = 0; i < n; i++)                                                                    \
      both[i] = x[i];                                                                              \
    for (long i = 0; i < n / 2; i += 2) {                                                          \
      body                                                                                         \
    }                                                                                              \
    return sum_of(both);                                                                           \
  }

DEFINE(scaled, y[i] = y[i] * 0.5 + z[i] * z[i]; y[i + 1] = y[i + 1] * 0.25 + z[i + 1] * z[i + 1];)
DEFINE(read_back, y[i] = z[i] * 3; z[i] = 2; y[i + 1] = z[i + 1] * 5; z[i + 1] = y[i] * y[i + 1];)
DEFINE(twice, y[i] += z[i]; z[i] *= 0.5; y[i] *= z[i]; y[i + 1] += z[i + 1]; z[i + 1] *= 0.5;
       y[i + 1] *= z[i + 1];)

int main(void) {
  double x[Count];
  for (int i = 0; i < Count; i++)
    x[i] = 0.5 + 0.01 * i;
  const volatile int n = Count;
  CHECK_DERIVATIVES(scaled, x, n);
  CHECK_DERIVATIVES(read_back, x, n);
  CHECK_DERIVATIVES(twice, x, n);
  return CHECK_RESULT();
}
