// A union gives the same doubles a named and an indexed view, and is passed and returned by value.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

typedef union {
  double entry[3];
  struct {
    double prey, predators, food;
  } named;
} State;

__attribute__((noinline)) State rates(State s) {
  State rate;
  rate.named.prey = s.named.prey * (s.named.food - s.named.predators);
  rate.named.predators = s.named.predators * (s.named.prey - 1);
  rate.named.food = 0.5 - s.named.food * s.named.prey;
  return rate;
}

static double final_predators(const double *x, int n) {
  State s = {{0}};
  for (int i = 0; i < n; i++)
    s.entry[i] = x[i];
  for (int step = 0; step < 6; step++) {
    const State rate = rates(s);
    for (int i = 0; i < n; i++)
      s.entry[i] += 0.1 * rate.entry[i];
  }
  return s.named.predators;
}

int main(void) {
  const double x[] = {1.4, 0.6, 0.9};
  CHECK_DERIVATIVES(final_predators, x, 3);
  return CHECK_RESULT();
}
