// Structs by value, the primal's return, markers that pass through a wrapper, and a tape's buffer.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"

extern int enzyme_primal_return, enzyme_runtime_activity, enzyme_dupv, enzyme_allocated,
    enzyme_tape;
template <class Result, class... Arguments> Result __enzyme_autodiff(Arguments...);
template <class Result, class... Arguments> Result __enzyme_fwddiff(Arguments...) { return {}; }
template <class Result, class... Arguments> Result __enzyme_augmentfwd(Arguments...);
template <class Result, class... Arguments> Result __enzyme_reverse(Arguments...);
template <class... Arguments> int __enzyme_augmentsize(Arguments...);
template <class T> T __enzyme_virtualreverse(T);

template <class T> struct Two {
  T x, y;
};
struct Three {
  double x, y, z;
};
struct Augmented {
  void *tape;
  double value;
};

static double area(Two<double> p) { return p.x * p.y; }
static float narrow(float x, float y) { return x * y; }
static double volume(Three p) { return p.x * p.y * p.z; }
static Three powers(double x) { return {x, x * x, x * x * x}; }
static double scaled(const double *x, double by) { return *x * *x * by; }
static double apply(double (*f)(Three), double x) { return f({x, x, x}); }

template <class... Arguments> double slope(auto f, Arguments &&...arguments) {
  return __enzyme_autodiff<double>(f, arguments...);
}

static void structs() {
  const Two<double> p{2, 3};
  CHECK_CLOSE(__enzyme_fwddiff<double>(area, p, Two<double>{1, 10}), 23, 0);
  CHECK_CLOSE(__enzyme_fwddiff<double>(area, p.x, 1.0, p.y, 10.0), 23, 0);
  CHECK_CLOSE(__enzyme_autodiff<Two<double>>(area, enzyme_out, p).y, 2, 0);
  CHECK_CLOSE(__enzyme_autodiff<Two<float>>(narrow, 2.0f, 3.0f).y, 2, 0);
  CHECK_CLOSE(__enzyme_autodiff<Three>(volume, enzyme_out, Three{2, 3, 5}).x, 15, 0);
  CHECK_CLOSE(__enzyme_fwddiff<double>(volume, Three{2, 3, 5}, Three{0, 0, 1}), 6, 0);
  CHECK_CLOSE(__enzyme_fwddiff<Three>(powers, 2.0, 1.0).z, 12, 0);
}

static void options() {
  const double x = 3;
  double dx = 0;
  const auto both =
      __enzyme_autodiff<Two<double>>(scaled, enzyme_primal_return, enzyme_runtime_activity,
                                     enzyme_width, 1, enzyme_dupv, 8, &x, &dx, 2.0);
  CHECK_CLOSE(both.x, 18, 0), CHECK_CLOSE(both.y, 9, 0), CHECK_CLOSE(dx, 12, 0);
  CHECK_CLOSE(slope(scaled, enzyme_const, &x, enzyme_out, 2.0), 9, 0);
  CHECK_CLOSE(__enzyme_autodiff<double>(apply, volume, __enzyme_virtualreverse(volume), 2.0), 12,
              0);
}

static void sweeps() {
  const double x = 3;
  double dx = 0;
  const auto first = __enzyme_augmentfwd<Augmented>(scaled, &x, &dx, 2.0);
  CHECK_CLOSE(first.value, 18, 0);
  CHECK_CLOSE(__enzyme_reverse<double>(scaled, &x, &dx, 2.0, 10.0, first.tape), 90, 0);
  CHECK_CLOSE(dx, 120, 0);

  char buffer[64];
  const int size = __enzyme_augmentsize(scaled, enzyme_dup, enzyme_out);
  __enzyme_augmentfwd<void>(scaled, &x, &dx, 2.0, enzyme_allocated, size, enzyme_tape, buffer);
  CHECK_CLOSE(
      __enzyme_reverse<double>(scaled, &x, &dx, 2.0, enzyme_allocated, size, enzyme_tape, buffer),
      9, 0);
  CHECK_CLOSE(dx, 132, 0);
}

int main() {
  structs();
  options();
  sweeps();
  return CHECK_RESULT();
}
