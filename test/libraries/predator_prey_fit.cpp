// Least-squares fit of Lotka-Volterra rates to counts with Boost.Odeint: fixed-step Runge-Kutta on
// an array, and adaptive Dormand-Prince with dense output on a vector, both with observers.
// REQUIRES: boost
// RUN: %fluxion_cxx %s -o %t && %t
#include "check.h"
#include <array>
#include <boost/numeric/odeint.hpp>
#include <vector>

namespace odeint = boost::numeric::odeint;

struct LotkaVolterra {
  double birth, predation, death, conversion;
  template <class State> void operator()(const State &y, State &dydt, double t) const {
    dydt[0] = birth * (1 + 0.1 * std::sin(t)) * y[0] - predation * y[0] * y[1];
    dydt[1] = conversion * y[0] * y[1] - death * y[1];
  }
};

static const std::vector<double> times = {0, 0.5, 1, 1.5, 2, 2.5, 3};
static const std::vector<double> prey_counts = {1.1, 1.4, 2.1, 2.9, 3.3, 2.6, 1.5};

static double fixed_step_misfit(const double *p, int) {
  using State = std::array<double, 2>;
  State y = {p[4], p[5]};
  double misfit = 0;
  size_t sample = 0;
  odeint::integrate_times(odeint::runge_kutta4<State>(), LotkaVolterra{p[0], p[1], p[2], p[3]}, y,
                          times.begin(), times.end(), 0.0625, [&](const State &at, double) {
                            misfit += std::pow(at[0] - prey_counts[sample++], 2);
                          });
  return misfit;
}

// The tolerance is tight, so that a change in the accepted steps barely moves the result.
static double adaptive_misfit(const double *p, int) {
  using State = std::vector<double>;
  State y = {p[4], p[5]};
  std::vector<State> path;
  auto stepper = odeint::make_dense_output(1e-12, 1e-12, odeint::runge_kutta_dopri5<State>());
  odeint::integrate_times(stepper, LotkaVolterra{p[0], p[1], p[2], p[3]}, y, times.begin(),
                          times.end(), 0.01, [&](const State &at, double) { path.push_back(at); });
  double misfit = 0;
  for (size_t k = 0; k < path.size(); k++)
    misfit += std::pow(std::log(path[k][0] / prey_counts[k]), 2);
  return misfit;
}

int main() {
  const double p[] = {1.2, 0.8, 1.5, 0.7, 1.0, 0.9};
  CHECK_DERIVATIVES(fixed_step_misfit, p, 6);
  CHECK_DERIVATIVES_WITH(adaptive_misfit, p, 6, 1e-3, 1e-6);
  return CHECK_RESULT();
}
