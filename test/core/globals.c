// Derivatives that pass through global, static and thread-local scratch memory.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

double workspace[4];
static _Thread_local double carry;
static const double weights[] = {0.5, 1.5, -2, 0.25};

__attribute__((noinline)) static void fill(const double *x, int n) {
  carry = 1;
  for (int i = 0; i < n; i++)
    workspace[i] = carry *= x[i] + weights[i];
}

static double through_globals(const double *x, int n) {
  static double last;
  fill(x, n);
  last = workspace[n - 1];
  fill(workspace, n - 1);
  return last * workspace[1] + carry;
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.4};
  CHECK_DERIVATIVES(through_globals, x, 4);
  return CHECK_RESULT();
}
