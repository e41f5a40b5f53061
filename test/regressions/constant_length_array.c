// An array of variable length whose length turns out to be constant looks like any other local
// variable. The second sweep reads it after the end of its scope, when others have used the stack.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

#include <fluxion/checkpoints.h>

enum { Count = 40 };

struct state {
  double *u;
  int n;
};

static void step(size_t index, void *data) {
  const struct state *s = data;
  double old[s->n];
  for (int i = 0; i < s->n; i++)
    old[i] = sin(s->u[i]) + index;
  for (int i = 0; i < s->n; i++)
    s->u[i] *= old[s->n - 1 - i];
}

#define DEFINE(name, further_steps)                                                                \
  static double name(const double *x, int n) {                                                     \
    struct state s = {malloc(Count * sizeof(double)), Count};                                      \
    memcpy(s.u, x, Count * sizeof(double));                                                        \
    step(0, &s);                                                                                   \
    further_steps;                                                                                 \
    const double result = s.u[0] + s.u[1] * s.u[Count - 1];                                        \
    free(s.u);                                                                                     \
    return result;                                                                                 \
  }

DEFINE(plain, s.n = n; step(1, &s))
DEFINE(marked, FLUXION_CHECKPOINT_FOR(step, &s, 2, 1))

int main(void) {
  double x[Count];
  for (int i = 0; i < Count; i++)
    x[i] = 0.5 + 0.01 * i;
  const volatile int n = Count;
  CHECK_DERIVATIVES(plain, x, n);
  CHECK_DERIVATIVES(marked, x, n);
  return CHECK_RESULT();
}
