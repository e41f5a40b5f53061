// What cannot be rerun is an error, and what is not rerun gets a warning.
// RUN: not %fluxion_cxx -g -fsyntax-only -DSTEP='return 1' %s 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: a step returns nothing, or a bool
// RUN: not %fluxion_cxx -g -c -DSTEP='puts("step")' %s -o %t 2>&1 | FileCheck %s --check-prefix=EFFECT
// EFFECT: refusals.cpp{{.*}}a checkpoint cannot be rerun, since 'puts' may have side effects
// RUN: not %fluxion_cxx -c -DSTEP='static std::vector<double> kept; kept = y' %s -o %t 2>&1 | FileCheck %s --check-prefix=ESCAPE
// ESCAPE: memory that a checkpoint allocates may outlive it
// RUN: not %fluxion_cxx -c -DAFTER='scanf("%%d", &power)' %s -o %t 2>&1 | FileCheck %s --check-prefix=CHANGE
// CHANGE: scanf' may change or free the state of a checkpoint
// RUN: %fluxion_cxx -O1 -DCLOSURE %s -o %t 2>&1 | FileCheck %s --check-prefix=CLOSURE
// CLOSURE: warning: {{.*}} tapes its checkpoints in full
// RUN: %t && not --crash %t no-budget 2>&1 | FileCheck %s --check-prefix=BUDGET
// BUDGET: the budget of a checkpointed loop must be at least one snapshot
#include <fluxion/fluxion.hpp>

#ifndef STEP
#define STEP
#endif
#ifndef AFTER
#define AFTER printf("%g\n", y[0])
#endif

static double model(double x, int budget) {
  std::vector y(2, x);
  int power = 2;
  fluxion::checkpoint_for(3, budget, [&](int) {
    y[0] *= power * y[1];
    STEP;
  });
  AFTER;
  return y[0];
}

int main(int argc, char **) {
#ifdef CLOSURE
  if (fluxion::pullback(model, 1.0, 1)(1.0) != 32)
    return 1;
#endif
  return fluxion::gradient(model, 1.0, 2 - argc) != 32;
}
