// Price and expected shortfall of path-dependent options by Monte Carlo: <random> seeded inside the
// function, payoffs in std::function, vector growth, sorting and range views.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <ranges>
#include <vector>

using Path = std::vector<double>;
using Payoff = std::function<double(const Path &)>;

static double soft_positive(double v) { return 0.5 * (v + std::hypot(v, 0.05)); }

static Path simulate(std::mt19937_64 &engine, double spot, double rate, double sigma, double jump) {
  const double dt = 1.0 / 12;
  std::normal_distribution<double> diffusion((rate - 0.5 * sigma * sigma) * dt,
                                             sigma * std::sqrt(dt));
  std::poisson_distribution<int> jumps(0.8 * dt);
  Path path = {spot};
  for (int month = 0; month < 12; month++) {
    const double growth = std::exp(diffusion(engine));
    path.push_back(path.back() * growth * std::pow(1 + jump, jumps(engine)));
  }
  return path;
}

static double capital_charge(const double *x, int) {
  const double spot = x[0], rate = x[1], strike = x[4];
  std::vector<Payoff> book;
  book.push_back([strike](const Path &path) {
    return soft_positive(std::accumulate(path.begin(), path.end(), 0.0) / path.size() - strike);
  });
  const std::vector<double> barriers = {0.9 * spot, 0.8 * spot};
  book.push_back([barriers, strike](const Path &path) {
    double coupons = 0;
    for (double level : barriers)
      for (double price : path | std::views::reverse | std::views::take(3))
        coupons += 0.02 * strike * std::erfc(10 * (level - price));
    return coupons;
  });

  std::mt19937_64 engine(2024);
  std::vector<double> owed;
  for (int trial = 0; trial < 100; trial++) {
    const Path path = simulate(engine, spot, rate, x[2], x[3]);
    owed.push_back(0);
    for (const Payoff &payoff : book)
      owed.back() += std::exp(-rate) * payoff(path);
  }
  const double price = std::reduce(owed.begin(), owed.end()) / owed.size();
  std::ranges::sort(owed, std::greater<>());
  double shortfall = 0;
  for (double loss :
       owed | std::views::take(10) | std::views::transform([=](double v) { return v - price; }))
    shortfall += loss / 10;
  return price + 0.5 * shortfall;
}

int main() {
  const double x[] = {1.0, 0.03, 0.25, -0.1, 1.05};
  CHECK_DERIVATIVES_WITH(capital_charge, x, 5, 1e-5, 1e-7);
  return CHECK_RESULT();
}
