// A JVP serves forward mode as it is, and reverse mode and higher orders through its differential.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
// RUN: %fluxion_cxx -O2 -DNESTED %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <vector>

namespace fx = fluxion;
using Vector = std::vector<double>;

static int rule_calls, differential_calls;

static double growth(double x) {
  __asm__("" : "+m"(x));
  return exp(2 * x);
}
static auto growth_jvp(double x) {
  ++rule_calls;
  const double y = growth(x);
  return std::pair{y, [y](double dx) { return ++differential_calls, 2 * y * dx; }};
}
FLUXION_JVP(growth, growth_jvp);

#ifdef NESTED
int main() {
  const auto slope = [](double x) { return fx::gradient(growth, x); };
  CHECK_CLOSE(fx::gradient(slope, 0.5), 4 * exp(1), 1e-14);
  CHECK_CLOSE(fx::derivative([](double x) { return fx::derivative(growth, x); }, 0.5), 4 * exp(1),
              1e-14);
  return CHECK_RESULT();
}
#else
// The differential calls the function itself.
static double doubled(double x) { return 2 * x; }
static auto doubled_jvp(double x) {
  return std::pair{doubled(x), [](double dx) { return 5 * doubled(dx); }};
}
FLUXION_JVP(doubled, doubled_jvp);

static void times_assign(float &lhs, float rhs) { lhs *= rhs; }
static auto times_assign_jvp(float &lhs, float rhs) {
  const float old = std::exchange(lhs, lhs * rhs);
  return [=](float &dlhs, float drhs) { dlhs = dlhs * rhs + 10 * old * drhs; };
}
FLUXION_JVP(times_assign, times_assign_jvp);

static double split(double x, double &rest) { return rest = x / 4, x; }
static auto split_jvp(double x, double &rest) {
  return std::pair{split(x, rest), [](double dx) { return std::tuple{3 * dx, 7 * dx}; }};
}
FLUXION_JVP(split, split_jvp, fx::wrt<0>);

static void append(Vector &v, double x) { v.push_back(x); }
static auto append_jvp(Vector &v, double x) {
  append(v, x);
  return [](Vector &dv, double dx) { dv.push_back(10 * dx); };
}
FLUXION_JVP(append, append_jvp);

static void check_both_modes(auto f, auto x, double want) {
  CHECK_CLOSE(fx::gradient(f, x), want, 1e-14), CHECK_CLOSE(fx::derivative(f, x), want, 1e-14);
  CHECK_CLOSE(fx::pullback(f, x)(1), want, 1e-14),
      CHECK_CLOSE(fx::differential(f, x)(1), want, 1e-14);
}

int main() {
  const auto df = fx::differential(growth, 0.0);
  CHECK_CLOSE(rule_calls, 1, 0), CHECK_CLOSE(differential_calls, 0, 0);
  CHECK_CLOSE(df(1) + df(2), 6, 0), CHECK_CLOSE(rule_calls, 1, 0),
      CHECK_CLOSE(differential_calls, 2, 0);
  check_both_modes([](double x) { return x * growth(x); }, 0.5, 2 * exp(1));
  CHECK_CLOSE(rule_calls, 5, 0);
  check_both_modes(doubled, 1.0, 10);
  check_both_modes(
      [](float x) {
        float y = x;
        times_assign(y, x);
        return y;
      },
      3.0f, 33);
  check_both_modes(
      [](double x) {
        double rest = 0;
        return split(x, rest) + 10 * rest;
      },
      1.0, 73);
  check_both_modes(
      [](double x) {
        Vector v{x};
        for (int i = 0; i < 3; i++)
          append(v, v.back());
        return v[0] + v[3];
      },
      1.0, 1001);
  return CHECK_RESULT();
}
#endif
