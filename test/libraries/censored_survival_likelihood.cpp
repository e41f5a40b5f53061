// Log posterior of censored lifetimes with Boost.Math distributions and special functions under the
// default policy, which computes in long double: incomplete gamma and beta in their shapes too.
// REQUIRES: boost
// RUN: %fluxion_cxx %s -o %t && %t
#include "check.h"
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/weibull.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <vector>

namespace bm = boost::math;

struct Patient {
  double years, dose;
  bool censored;
};

static const std::vector<Patient> trial = {
    {0.4, 0.0, false}, {1.3, 0.5, false}, {2.2, 1.0, true},  {0.9, 0.2, false}, {5.1, 1.5, true},
    {3.4, 0.8, false}, {7.9, 0.3, true},  {1.8, 1.2, false}, {0.7, 0.1, true},  {4.3, 2.0, false}};

template <class Distribution> static double evidence(const Distribution &d, const Patient &p) {
  return p.censored ? cdf(complement(d, p.years)) : pdf(d, p.years);
}

// A mixture of early Weibull failures and gamma lifetimes that a dose stretches.
static double log_posterior(const double *x, int) {
  const double shape = x[0], scale = x[1], effect = x[2], early_shape = x[3], early_share = x[4];
  const double freedom = x[5];
  const bm::weibull_distribution<> early(early_shape, 0.8);
  double total = 0;
  for (const Patient &p : trial) {
    const bm::gamma_distribution<> late(shape, scale * std::exp(effect * p.dose));
    total += std::log(early_share * evidence(early, p) + (1 - early_share) * evidence(late, p));
  }

  // The prior on the effect is a Student t, truncated from below.
  const bm::students_t prior(freedom);
  total += std::log(pdf(prior, effect) / cdf(complement(prior, -0.6)));
  total += (shape - 1) * bm::log1p(-early_share) - std::log(bm::beta(1.5, shape));
  return total + (early_shape - 1) * std::log(freedom) - bm::lgamma(early_shape);
}

int main() {
  const double x[] = {2.3, 1.15, 0.45, 1.4, 0.2, 4.6};
  CHECK_DERIVATIVES(log_posterior, x, 6);
  return CHECK_RESULT();
}
