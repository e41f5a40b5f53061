// The two sweeps as separate calls, with two tapes alive at once and finished oldest first.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

void *__enzyme_augmentfwd(void *, ...);
void __enzyme_reverse(void *, ...);

static void square_repeatedly(double *x, int times) {
  for (int i = 0; i < times; i++)
    *x *= *x;
}

int main(void) {
  double a = 1.5, da = 0, b = 2, db = 0;
  void *tape_a = __enzyme_augmentfwd((void *)square_repeatedly, &a, &da, 2);
  void *tape_b = __enzyme_augmentfwd((void *)square_repeatedly, &b, &db, 3);
  CHECK_CLOSE(a, 5.0625, 0), CHECK_CLOSE(b, 256, 0);

  da = db = 1;
  __enzyme_reverse((void *)square_repeatedly, &a, &da, 2, tape_a);
  __enzyme_reverse((void *)square_repeatedly, &b, &db, 3, tape_b);
  CHECK_CLOSE(da, 13.5, 0), CHECK_CLOSE(db, 1024, 0);
  return CHECK_RESULT();
}
