// Calibration error of a lognormal-mixture model to quoted volatilities: Boost.Math adaptive
// Gauss-Kronrod quadrature for prices, and its Newton iteration to invert Black-Scholes.
// REQUIRES: boost
// RUN: %fluxion_cxx %s -o %t && %t
#include "check.h"
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <boost/math/tools/roots.hpp>
#include <limits>
#include <utility>

namespace bm = boost::math;

constexpr double maturity = 0.75;

static double implied_volatility(double price, double forward, double strike) {
  const bm::normal unit;
  auto error_and_vega = [&](double sigma) {
    const double spread = sigma * std::sqrt(maturity);
    const double d1 = std::log(forward / strike) / spread + spread / 2;
    return std::make_pair(forward * cdf(unit, d1) - strike * cdf(unit, d1 - spread) - price,
                          forward * pdf(unit, d1) * std::sqrt(maturity));
  };
  std::uintmax_t iterations = 50;
  return bm::tools::newton_raphson_iterate(error_and_vega, 0.3, 0.01, 2.0, 40, iterations);
}

static bm::lognormal terminal_price(double forward, double sigma) {
  return bm::lognormal(std::log(forward) - 0.5 * sigma * sigma * maturity,
                       sigma * std::sqrt(maturity));
}

static double calibration_error(const double *x, int) {
  const double forward = x[0], weight = x[1];
  const bm::lognormal calm = terminal_price(forward, x[2]), wild = terminal_price(forward, x[3]);
  const std::pair<double, double> quotes[] = {{0.8, 0.31}, {1.0, 0.24}, {1.25, 0.27}};
  double error = 0;
  for (const auto &quote : quotes) {
    const double strike = quote.first;
    auto payoff = [&](double s) {
      return (s - strike) * (weight * pdf(calm, s) + (1 - weight) * pdf(wild, s));
    };
    const double price = bm::quadrature::gauss_kronrod<double, 31>::integrate(
        payoff, strike, std::numeric_limits<double>::infinity(), 10, 1e-12);
    error += std::pow(100 * (implied_volatility(price, forward, strike) - quote.second), 2);
  }
  return error;
}

int main() {
  const double x[] = {1.02, 0.7, 0.18, 0.45};
  CHECK_DERIVATIVES(calibration_error, x, 4);
  return CHECK_RESULT();
}
