// fluxion_check_gradient accepts right gradients of awkward functions, and names a wrong entry.
// RUN: %cc -O1 -std=c11 -Wall -Wextra -Wpedantic -Werror %s -o %t && %t
#include <fluxion/check.h>

static int failures;
#define EXPECT(holds) (void)((holds) || (failures++, fprintf(stderr, "failed: %s\n", #holds)))

static double apply(const double *x, void *f) { return (*(double (**)(double))f)(x[0]); }
static bool accepts(double (*f)(double), double x, double slope) {
  return fluxion_check_gradient(apply, &x, (void *)&f, 1, &slope).ok;
}
static bool discerns(double (*f)(double), double x, double slope) {
  return accepts(f, x, slope) && !accepts(f, x, (slope * 1.001) + 1e-5);
}

static double peak(double x) { return exp(-1e8 * x * x); }
static double offset(double x) { return 1e6 + sin(x); }
static double cancelling(double x) { return exp(x) - 1; }
static double bowl(double x) { return (x - 1) * (x - 1); }
static double mixed(const double *x, void *weight) {
  return (*(double *)weight * x[0] * x[1]) + sin(x[2]);
}

int main(void) {
  for (int i = -200; i <= 200; i++) {
    EXPECT(discerns(sin, i * 0.37, cos(i * 0.37)));
    EXPECT(discerns(offset, i * 0.37, cos(i * 0.37)));
    EXPECT(discerns(cancelling, i * 1e-3, exp(i * 1e-3)));
  }
  EXPECT(discerns(log, 1e-8, 1e8));
  EXPECT(discerns(sqrt, 1e12, 5e-7));
  EXPECT(discerns(peak, 1e-4, -2e4 * exp(-1)));
  EXPECT(discerns(bowl, 1, 0));
  EXPECT(!accepts(sin, 1, NAN) && !accepts(sin, 1, INFINITY));
  EXPECT(!accepts(sqrt, -1, 0) && !accepts(sin, NAN, 0) && !accepts(atan, INFINITY, 0));

  double x[] = {2, 3, 0}, weight = 5, gradient[] = {15.001, 11, 1};
  const fluxion_check found = fluxion_check_gradient(mixed, x, &weight, 3, gradient);
  EXPECT(!found.ok && found.index == 1 && found.derivative == 11);
  EXPECT(fabs(found.difference - 10) < 1e-8);
  EXPECT(fluxion_check_gradient(mixed, NULL, NULL, 0, NULL).ok);
  return failures != 0;
}
