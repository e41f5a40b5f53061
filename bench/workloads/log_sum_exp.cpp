// A stable log-sum-exp: a maximum, then a sum whose terms are their own partials.
#include "workload.h"

struct LogSumExp {
  using Real = double;
  int size;
  std::vector<double> parameters;

  explicit LogSumExp(int scale) : size(500000 * scale) {
    parameters = Random().vector(size, -5, 5);
  }

  double largest(const double *p) const {
    double top = p[0];
    for (int i = 1; i < size; ++i)
      top = std::max(top, p[i]);
    return top;
  }

  double objective(const double *p) const {
    const double top = largest(p);
    double sum = 0;
    for (int i = 0; i < size; ++i)
      sum += std::exp(p[i] - top);
    return top + std::log(sum);
  }

  // The maximum's two cotangents cancel.
  void by_hand(const double *p, double *dp) const {
    static std::vector<double> terms;
    terms.resize(size);
    const double top = largest(p);
    double sum = 0;
    for (int i = 0; i < size; ++i)
      sum += terms[i] = std::exp(p[i] - top);
    add_scaled(dp, 1 / sum, terms.data(), size);
  }
};
WORKLOAD_MAIN(LogSumExp)
