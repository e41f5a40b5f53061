// Rosenbrock's function of two numbers, a million times: only the fixed cost of a call counts.
#include "workload.h"

struct TinyFormula {
  using Real = double;
  int calls;
  double steepness = 100;
  std::vector<double> parameters{-1.2, 1};

  explicit TinyFormula(int scale) : calls(1000000 * scale) {}

  double objective(const double *p) const {
    const double valley = p[1] - p[0] * p[0];
    return (1 - p[0]) * (1 - p[0]) + steepness * valley * valley;
  }

  void by_hand(const double *p, double *dp) const {
    const double x = p[0], dvalley = 2 * steepness * (p[1] - x * x);
    dp[0] -= 2 * (1 - x) + 2 * x * dvalley;
    dp[1] += dvalley;
  }
};
WORKLOAD_MAIN(TinyFormula)
