// std::sort on active values, and on indices with a comparator that reads active values.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <algorithm>
#include <numeric>
#include <vector>

static double rank_weighted(const double *x, int n) {
  std::vector<double> sorted(x, x + n);
  std::sort(sorted.begin(), sorted.end());
  std::vector<int> by_size(n);
  std::iota(by_size.begin(), by_size.end(), 0);
  std::sort(by_size.begin(), by_size.end(), [x](int a, int b) { return fabs(x[a]) > fabs(x[b]); });
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += (i + 1) * sorted[i] * x[by_size[i]] / n;
  return sum;
}

int main() {
  double x[24];
  for (int i = 0; i < 24; i++)
    x[i] = 0.1 * (i * 7 % 24) - 1.03;
  CHECK_DERIVATIVES(rank_weighted, x, 24);
  return CHECK_RESULT();
}
