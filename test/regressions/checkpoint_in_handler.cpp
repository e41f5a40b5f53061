// An exception is no part of a checkpoint's state: its memory is gone when the stores are undone.
// RUN: %fluxion_cxx -fsanitize=address %s -o %t && %t
// RUN: not %fluxion_cxx -DINSIDE %s -o %t 2>&1 | FileCheck %s
// CHECK: a checkpoint uses an exception, which its handler frees
#include "check.h"

#include <fluxion/checkpoints.h>

struct state {
  double *x;
  const int *factor;
};

static void step(size_t, void *data) {
  const auto *to = static_cast<state *>(data);
  *to->x *= *to->factor;
}

static double doubled(double *x, int n) {
  for (int i = 0; i < n; i++)
    try {
      throw 2;
    } catch (const int &thrown) {
#ifdef INSIDE
      state both{x, &thrown};
#else
      const int copy = thrown;
      state both{x, &copy};
#endif
      FLUXION_CHECKPOINT_FOR(step, &both, 2, 1);
    }
  return *x * *x;
}

int main(int count, char **) {
  double x = 3, dx = 0;
  __enzyme_autodiff_void((void *)doubled, &x, &dx, count + 1);
  CHECK_CLOSE(dx, 2 * 48 * 16, 0);
  return CHECK_RESULT();
}
