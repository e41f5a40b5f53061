// Fits the four rates of the Lotka-Volterra equations with NLopt's L-BFGS. The gradient runs back
// through every Runge-Kutta step. Link with -lnlopt.
#include <fluxion/fluxion.h>
#include <nlopt.h>
#include <stdio.h>

enum { rate_count = 4, samples = 20, steps_per_sample = 10 };

typedef struct {
  double prey, predators;
} State;

static State change(const double *rates, State s) {
  return (State){s.prey * (rates[0] - (rates[1] * s.predators)),
                 s.predators * ((rates[2] * s.prey) - rates[3])};
}

static State moved(State s, double time, State by) {
  return (State){s.prey + (time * by.prey), s.predators + (time * by.predators)};
}

static State next_sample(const double *rates, State s) {
  const double h = 0.02;
  for (int i = 0; i < steps_per_sample; i++) {
    const State a = change(rates, s), b = change(rates, moved(s, h / 2, a)),
                c = change(rates, moved(s, h / 2, b)), d = change(rates, moved(s, h, c));
    s = moved(moved(moved(moved(s, h / 6, a), h / 3, b), h / 3, c), h / 6, d);
  }
  return s;
}

static double misfit(const double *rates, const State *seen) {
  State s = seen[0];
  double sum = 0;
  for (int i = 1; i < samples; i++) {
    s = next_sample(rates, s);
    const State error = moved(s, -1, seen[i]);
    sum += (error.prey * error.prey) + (error.predators * error.predators);
  }
  return sum / samples;
}
double d_misfit(const double *rates, double *d_rates, const State *seen);
FLUXION_DERIVE(misfit, "wrt(0)", gradient, d_misfit);

static double objective(unsigned n, const double *rates, double *gradient, void *seen) {
  if (!gradient)
    return misfit(rates, seen);
  for (unsigned i = 0; i < n; i++)
    gradient[i] = 0; // NLopt wants it set, and Fluxion adds to it.
  return d_misfit(rates, gradient, seen);
}

int main(void) {
  const double truth[rate_count] = {1.1, 0.6, 0.5, 0.9};
  State seen[samples] = {{2, 1}};
  for (int i = 1; i < samples; i++)
    seen[i] = next_sample(truth, seen[i - 1]);

  nlopt_opt solver = nlopt_create(NLOPT_LD_LBFGS, rate_count);
  nlopt_set_min_objective(solver, objective, seen);
  nlopt_set_lower_bounds1(solver, 0.1);
  nlopt_set_upper_bounds1(solver, 3);
  nlopt_set_stopval(solver, 1e-12);
  double rates[rate_count] = {1, 1, 1, 1}, least = 0;
  const nlopt_result result = nlopt_optimize(solver, rates, &least);
  printf("rates %.3f %.3f %.3f %.3f after %d gradients\n", rates[0], rates[1], rates[2], rates[3],
         nlopt_get_numevals(solver));
  nlopt_destroy(solver);
  return result < 0;
}
