// std::optional<double> returned by value, carried across iterations and unwrapped more than once.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <optional>

__attribute__((noinline)) std::optional<double> larger_root(double b, double c) {
  const double discriminant = b * b - 4 * c;
  if (discriminant < 0)
    return std::nullopt;
  return (sqrt(discriminant) - b) / 2;
}

static double root_chain(const double *x, int n) {
  std::optional<double> last;
  double sum = 0;
  for (int i = 0; i + 1 < n; i++) {
    const std::optional<double> root = larger_root(x[i], x[i + 1]);
    if (root) {
      sum += *root * *root * last.value_or(x[0]);
      last = root;
    }
  }
  return sum;
}

int main() {
  const double x[] = {2.5, 0.6, 1.9, -0.7, -1.2, 3.0};
  CHECK_DERIVATIVES(root_chain, x, 6);
  return CHECK_RESULT();
}
