// The ways that programs declare the calls: templates, typed prototypes, promoted floats, and
// several gradients returned in a struct.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"

template <class Result, class... Arguments> Result __enzyme_autodiff(void *, Arguments...);
struct Two {
  double x, y;
};
struct Three {
  double x, y, z;
};
float __enzyme_autodiff_typed(float (*)(float), float);
extern "C" float __enzyme_autodiff_variadic(void *, ...);

static double volume(double x, double y, double z) { return x * y * z; }
static float cube(float x) { return x * x * x; }

int main() {
  const Three all = __enzyme_autodiff<Three>((void *)volume, 2.0, 3.0, 5.0);
  CHECK_CLOSE(all.x, 15, 0), CHECK_CLOSE(all.y, 10, 0), CHECK_CLOSE(all.z, 6, 0);
  const Two some = __enzyme_autodiff<Two>((void *)volume, 2.0, enzyme_const, 3.0, enzyme_out, 5.0);
  CHECK_CLOSE(some.x, 15, 0), CHECK_CLOSE(some.y, 6, 0);
  CHECK_CLOSE(__enzyme_autodiff_typed(cube, 2), 12, 0);
  CHECK_CLOSE(__enzyme_autodiff_variadic((void *)cube, 2.0f), 12, 0);
  return CHECK_RESULT();
}
