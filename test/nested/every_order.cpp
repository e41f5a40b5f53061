// All eight orders of the two modes give the third derivative. Each function is x^5 in disguise.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"

#include <fluxion/fluxion.hpp>

namespace fx = fluxion;

static double looping(double x) {
  double power = 1;
  for (int i = 0; power < 1e9 && i < 5; ++i)
    power *= x;
  return power;
}

static double on_the_heap(double x) {
  std::vector<double> powers{1};
  while (powers.size() < 6)
    powers.push_back(powers.back() * x);
  return powers.back();
}

// The inner derivative must not see the x that it captures as varying.
static double capturing(double x) {
  return fx::gradient([&](double y) { return x * x * x * x * y * y / 2; }, x);
}

static double with_pullback(double x) {
  const auto back = fx::pullback([](double y) { return y * y * y * y; }, x);
  return back(x * x) / 4;
}

// Only the rules know the slope.
static double square(double x) { return fx::without_derivative(x * x); }
static auto square_jvp(double x) {
  return std::pair{x * x, [=](double dx) { return 2 * x * dx; }};
}
FLUXION_JVP(square, square_jvp);
static double with_rule(double x) { return square(square(x)) * x; }

template <double F(double)> static double forward(double x) { return fx::derivative(F, x); }
template <double F(double)> static double backward(double x) { return fx::gradient(F, x); }

template <double F(double), int Order = 0> static void check(const char *what, int modes = 0) {
  const double x = 1.5, want[] = {pow(x, 5), 5 * pow(x, 4), 20 * pow(x, 3), 60 * x * x};
  check_close(what, (1 << Order) + modes, F(x), want[Order], 1e-13);
  if constexpr (Order < 3) {
    check<forward<F>, Order + 1>(what, 2 * modes);
    check<backward<F>, Order + 1>(what, 2 * modes + 1);
  }
}

int main() {
  check<looping>("looping");
  check<on_the_heap>("on_the_heap");
  check<capturing>("capturing");
  check<with_pullback>("with_pullback");
  check<with_rule>("with_rule");
  return CHECK_RESULT();
}
