// The inner derivative mirrors a struct's integer. That must not hide the struct's layout from the
// outer one.
// RUN: %fluxion_cc %tape_all %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

struct item {
  int tag;
  float f;
  double d;
};

static double product(struct item *m, int n) {
  m[n] = m[1];
  return m[0].f * m[0].d * m[0].d;
}

static double slope(struct item *m, int n) {
  struct item dm[2] = {{0, 0, 0}, {0, 0, 1}};
  return __enzyme_fwddiff_double((void *)product, m, dm, n);
}

int main(void) {
  struct item m[2] = {{0, 0, 0}, {1, 3, 5}}, dm[2] = {{0, 0, 0}, {0, 0, 0}};
  __enzyme_autodiff_void((void *)slope, m, dm, 0);
  CHECK_CLOSE(dm[1].f, 10, 0);
  CHECK_CLOSE(dm[1].d, 6, 0);
  return CHECK_RESULT();
}
