// A memcpy that is written as a loop works if its ends are known to be apart.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

static void copy(void *to, const void *from, size_t size) {
  char *out = to;
  for (const char *in = from; size--;)
    *out++ = *in++;
}

static double copied(const double *x, int n) {
  double *all = malloc(n * sizeof *all);
  copy(all, x, n * sizeof *all);
  struct {
    int count;
    double value;
  } first = {n, all[0] * all[n - 1]}, second;
  copy(&second, &first, sizeof first);
  free(all);
  return second.count * second.value;
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.43};
  CHECK_DERIVATIVES(copied, x, 3);
  return CHECK_RESULT();
}
