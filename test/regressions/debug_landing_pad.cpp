// Values that are live into a landing pad survive unwinding, with debug info and no optimization.
// RUN: %fluxion_cxx -O0 -g %s -o %t && %t
#include "check.h"

static double state[4];

struct guard {
  double *p;
  double by;
  ~guard() { *p = *p * by; }
};

static double scale_or_throw(double *p, double s, int n) {
  const guard on_exit{p + 1, p[n]};
  s = s * (s * p[2] + s);
  if (tanh(p[0] + p[1]) > -0.2)
    throw 1;
  p[1] = p[2] * (p[n] < -0.2 ? p[n] : s);
  return s;
}

static double recover(const double *x, int n) {
  for (int i = 0; i < 4; i++)
    state[i] = 0.3 * i;
  double sum = x[0] * x[1];
  try {
    sum += scale_or_throw(state, x[1] + x[1], n) * x[2];
  } catch (...) {
    state[n] -= state[3] * sqrt(1.5 + cos(x[1]));
    sum += state[3] + sin(sum);
  }
  return sum + state[1] * x[2];
}

int main() {
  const double x[] = {0.7, -1.3, 0.4};
  CHECK_DERIVATIVES(recover, x, 3);
  return CHECK_RESULT();
}
