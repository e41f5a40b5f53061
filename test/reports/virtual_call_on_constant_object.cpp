// A virtual call with active arguments on an object that was built outside the derivative.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"

struct Potential {
  virtual ~Potential() = default;
  virtual double at(double r) const = 0;
};

struct Spring : Potential {
  double stiffness = 3;
  double at(double r) const override { return 0.5 * stiffness * r * r; }
};

struct Screened : Potential {
  double range = 2;
  double at(double r) const override { return exp(-r / range) / r; }
};

static double gap_energy(const Potential *potential, const double *x) {
  return potential->at(x[1] - x[0]);
}

static void check(const Potential *potential, double slope) {
  double x[] = {0.5, 2.0}, gradient[] = {0, 0}, direction[] = {0, 1};
  __enzyme_autodiff_void((void *)gap_energy, enzyme_const, potential, enzyme_dup, x, gradient);
  CHECK_CLOSE(gradient[0], -slope, 1e-10);
  CHECK_CLOSE(gradient[1], slope, 1e-10);
  const double tangent = __enzyme_fwddiff_double((void *)gap_energy, enzyme_const, potential,
                                                 enzyme_dup, x, direction);
  CHECK_CLOSE(tangent, slope, 1e-10);
}

int main() {
  const double r = 1.5;
  Spring spring;
  Screened screened;
  check(&spring, 3 * r);
  check(&screened, -exp(-r / 2) * (1 / (2 * r) + 1 / (r * r)));
  return CHECK_RESULT();
}
