// An all-pairs sum over unchanging input, filtered by a heap array of labels. Its gradient must not
// take memory for every pair.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"
#include <sys/resource.h>

static double spread_within_groups(const double *x, int n) {
  int *group = malloc(n * sizeof *group);
  for (int i = 0; i < n; i++)
    group[i] = x[i] > 0;
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (group[i] == group[j])
        sum += (x[i] - x[j]) * (x[i] - x[j]);
  free(group);
  return sum;
}

static double peak_megabytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024.0;
}

int main(void) {
  enum { N = 8000 };
  static double x[N], gradient[N];
  double count[2] = {0}, total[2] = {0};
  for (int i = 0; i < N; i++) {
    x[i] = sin(i + 0.5);
    count[x[i] > 0] += 1;
    total[x[i] > 0] += x[i];
  }
  const double before = peak_megabytes();
  __enzyme_autodiff_void((void *)spread_within_groups, enzyme_dup, x, gradient, enzyme_const, N);
  const double megabytes_over_budget = fmax(0, peak_megabytes() - before - 32);
  CHECK_CLOSE(megabytes_over_budget, 0, 0);
  for (int i = 0; i < N; i++)
    CHECK_CLOSE(gradient[i], 4 * (count[x[i] > 0] * x[i] - total[x[i] > 0]), 1e-8);
  return CHECK_RESULT();
}
