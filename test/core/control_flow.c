// Switches, early exits, data-dependent and zero trip counts, and a jump into a loop.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double newton_root(const double *x, int n) {
  double root = 1;
  while (fabs(root * root - x[0] * x[1]) > 1e-14)
    root = 0.5 * (root + x[0] * x[1] / root);
  for (int i = 0; i < n - 5; i++) // never runs
    root *= x[i];
  return root;
}

static double early_exits(const double *x, int n) {
  double acc = 1;
  for (int i = 0;; i++)
    for (int j = 0; j < n; j++) {
      switch ((i + j) % 4) {
      case 0:
        acc *= x[j];
        break;
      case 1:
        acc += sin(acc); // falls through
      case 2:
        acc += x[j] * x[j];
        continue;
      default:
        if (acc > 40)
          return acc / x[j];
      }
      if (acc < 0)
        break;
    }
}

static double irreducible(const double *x, int n) {
  double a = x[0];
  int i = 0;
  if (x[1] > 1)
    goto middle;
  while (i < n) {
    a = a * x[i] + 1;
  middle:
    a = cos(a) * x[i++];
  }
  return a;
}

int main(void) {
  const double x[] = {1.3, 1.7, 0.6, 2.1, 0.9}, y[] = {1.3, 0.7, 0.6, 2.1, 0.9};
  CHECK_DERIVATIVES(newton_root, x, 5);
  CHECK_DERIVATIVES(early_exits, x, 5);
  CHECK_DERIVATIVES(irreducible, x, 5);
  CHECK_DERIVATIVES(irreducible, y, 5);
  return CHECK_RESULT();
}
