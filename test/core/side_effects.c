// A derivative has its function's side effects exactly once, and leaves memory as it does.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static int draws;
static char log_text[64];

__attribute__((noinline)) static double draw(void) { return ++draws * 0.5; }

static double noisy(double *state, int n) {
  for (int i = 0; i < n; i++) {
    *state *= *state * draw();
    snprintf(log_text + strlen(log_text), 16, "%g;", *state);
  }
  return *state;
}

int main(void) {
  double state = 2, dstate = 0;
  __enzyme_autodiff_void((void *)noisy, enzyme_dup, &state, &dstate, enzyme_const, 3);
  CHECK_CLOSE(draws, 3, 0);
  CHECK_CLOSE(state, 24, 1e-15);
  CHECK_CLOSE(dstate, 96, 1e-15); // the result is 3/32 of the eighth power
  CHECK_CLOSE(strcmp(log_text, "2;4;24;") == 0, 1, 0);
  return CHECK_RESULT();
}
