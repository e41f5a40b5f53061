// A rule for an iterative solver, by the implicit function theorem.
//
// The solver finds the u at which F(u, p) = 0. Then dF/du du + dF/dp dp = 0, so the derivative
// needs the solution and none of the iterations. That matters here: bisection only compares, so the
// derivative of its own steps is zero. Fluxion supplies the two partials of F.
#include <fluxion/check.h>

// Kepler's equation, for the eccentric anomaly u.
static double kepler(double u, double mean, double eccentricity) {
  return u - (eccentricity * sin(u)) - mean;
}
double d_kepler(double u, double *du, double mean, double *d_mean, double eccentricity,
                double *d_eccentricity);
FLUXION_DERIVE(kepler, "wrt(0, 1, 2)", gradient, d_kepler);

static double solve(double mean, double eccentricity) {
  double low = 0, high = 2 * M_PI;
  for (int i = 0; i < 60; i++) {
    const double middle = (low + high) / 2;
    if (kepler(middle, mean, eccentricity) < 0)
      low = middle;
    else
      high = middle;
  }
  return low;
}

// A pushforward serves reverse mode too.
static double solve_forward(double mean, double d_mean, double eccentricity, double d_eccentricity,
                            double *du) {
  const double u = solve(mean, eccentricity);
  double by_u = 0, by_mean = 0, by_eccentricity = 0;
  d_kepler(u, &by_u, mean, &by_mean, eccentricity, &by_eccentricity);
  *du = -((by_mean * d_mean) + (by_eccentricity * d_eccentricity)) / by_u;
  return u;
}
FLUXION_RULE(solve, "wrt(0, 1)", pushforward, solve_forward);

// A planet's distance from its star, given its mean anomaly, eccentricity and semi-major axis.
static double distance(const double *orbit, void *unused) {
  (void)unused;
  return orbit[2] * (1 - (orbit[1] * cos(solve(orbit[0], orbit[1]))));
}
double d_distance(const double *orbit, double *d_orbit, void *unused);
FLUXION_DERIVE(distance, "wrt(0)", gradient, d_distance);

int main(void) {
  const double orbit[] = {1, 0.3, 2};
  double gradient[] = {0, 0, 0};
  d_distance(orbit, gradient, NULL);
  printf("gradient %.6f %.6f %.6f\n", gradient[0], gradient[1], gradient[2]);
  const fluxion_check check = fluxion_check_gradient(distance, orbit, NULL, 3, gradient);
  fluxion_print_check(stdout, check);
  return !check.ok;
}
