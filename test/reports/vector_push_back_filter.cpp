// Vectors of indices and of active values grow by push_back under a data-dependent condition.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
// RUN: %fluxion_cxx -O1 %tape_all %s -o %t && %t
#include "check.h"
#include <vector>

static double peak_score(const double *x, int n) {
  std::vector<int> where;
  std::vector<double> prominence;
  for (int i = 1; i + 1 < n; i++)
    if (x[i] > x[i - 1] && x[i] > x[i + 1]) {
      where.push_back(i);
      prominence.push_back((x[i] - x[i - 1]) * (x[i] - x[i + 1]));
    }
  double score = 0;
  for (size_t k = 0; k < where.size(); k++)
    score += sqrt(prominence[k]) * x[where[k]];
  return score;
}

int main() {
  const double x[] = {0.1, 0.9, 0.3, 1.4, -0.2, 0.6, 0.5, 1.1, 0.0, 0.2, 0.8, 0.4};
  CHECK_DERIVATIVES(peak_score, x, 12);
  return CHECK_RESULT();
}
