// Optimized code does not show which registers make up a struct. A guess would pair the operands of
// a request wrongly, so that is an error.
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %cc -O2 -emit-llvm -c %s -o %t.bc && not %fluxion_cc %t.bc -o %t 2>&1 | FileCheck %s
// CHECK-DAG: 'product': argument 1 is a struct whose members optimized code no longer shows
// CHECK-DAG: 'scaled': argument 1 is a struct whose members optimized code no longer shows
// CHECK-DAG: 'area': a parameter is a struct whose members optimized code no longer shows
#include "check.h"

#include <fluxion/fluxion.h>

extern int enzyme_dup;

struct factors {
  const double *x, *y;
};

struct counted {
  float value;
  int count;
};

static double product(struct factors both) { return *both.x * *both.y; }
static double scaled(struct counted c) { return (double)c.value * c.count; }

struct sides {
  double a, b;
};

static double area(struct sides s) { return s.a * s.b; }
double d_area(struct sides s, struct sides ds, double *dresult);
FLUXION_DERIVE(area, "", pushforward, d_area);

int main(void) {
  double x = 2, y = 3, dx = 0, dy = 0;
  __enzyme_autodiff_void((void *)product, (struct factors){&x, &y}, (struct factors){&dx, &dy});
  CHECK_CLOSE(dx, 3, 0);
  CHECK_CLOSE(dy, 2, 0);
  const struct counted point = {2, 5}, direction = {1, 0};
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)scaled, enzyme_dup, point, direction), 5, 0);
  d_area((struct sides){2, 3}, (struct sides){1, 0}, &dx);
  CHECK_CLOSE(dx, 3, 0);
  return CHECK_RESULT();
}
