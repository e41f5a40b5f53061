// Which function a rule is for, and which calls it applies to.
// RUN: %fluxion_cxx -O0 %s -o %t 2>&1 | FileCheck %s && %t
// RUN: %fluxion_cxx -O2 -g %s -o %t && %t
// CHECK: warning: the rule 'tagged_vjp(double)' serves only reverse mode, so the other mode uses the body of 'tagged(double)'
#include "check.h"
#include <array>
#include <cmath>
#include <fluxion/fluxion.hpp>

namespace fx = fluxion;

// Each rule has a slope that its function's body does not.
static auto slope(double by) {
  return [by](double t) { return by * t; };
}

static int rule_calls;
static double tagged(double x) { return x; }
static auto tagged_vjp(double x) { return ++rule_calls, std::pair{tagged(x), slope(7)}; }
FLUXION_VJP(tagged, tagged_vjp);

static double in_assembly(double x, double k) {
  __asm__("" : "+m"(x) : "m"(k));
  return x * k;
}
static auto in_assembly_vjp(double x, double k) { return std::pair{in_assembly(x, k), slope(k)}; }
FLUXION_VJP(in_assembly, in_assembly_vjp, fx::wrt<0>);

static double product(double x, double y, double z) { return x * y * z; }
static auto product_x(double x, double y, double z) { return std::pair{x * y * z, slope(100)}; }
static auto product_xy(double x, double y, double z) {
  return std::pair{x * y * z, [](double t) { return std::tuple{200 * t, 300 * t}; }};
}
FLUXION_VJP(product, product_xy, fx::wrt<0, 1>);
FLUXION_VJP(product, product_x, fx::wrt<0>);

static void subsets() {
  CHECK_CLOSE(fx::gradient([](double x) { return tagged(x) + x * tagged(2); }, 1.0), 9, 0);
  CHECK_CLOSE(rule_calls, 1, 0), CHECK_CLOSE(fx::derivative(tagged, 1.0), 1, 0);
  CHECK_CLOSE(fx::gradient(in_assembly, 2.0, fx::constant(3.0)), 3, 0);
  const auto two = fx::constant(2.0);
  CHECK_CLOSE(fx::gradient(product, 1.0, two, two), 100, 0);
  CHECK_CLOSE(fx::gradient(product, two, 1.0, two), 300, 0);
  CHECK_CLOSE(std::get<0>(fx::gradient(product, 1.0, 2.0, 3.0)), 6, 0);
  CHECK_CLOSE(fx::gradient([](double x) { return product(x, 2, 3) + product(1, 2, x); }, 1.0), 102,
              0);
}

template <class T, int N> T times(T x) { return N * x; }
template <class T, int N> auto times_vjp(T x) { return std::pair{N * x, slope(-N)}; }
FLUXION_VJP(times<double, 3>, times_vjp<double, 3>);

static auto floor_vjp(double x) { return std::pair{std::floor(x), slope(1)}; }
FLUXION_VJP(std::floor, floor_vjp);

struct Base {
  virtual ~Base() = default;
  virtual double at(double x) const { return x; }
};
struct Derived : Base {
  double at(double x) const override { return 2 * x; }
};
static auto derived_vjp(const Derived &self, double x) {
  return std::pair{self.Derived::at(x), slope(20)};
}
FLUXION_VJP(FLUXION_VIRTUAL(Derived::at), derived_vjp, fx::wrt<1>);

static double noise(double x) { return 5 * x; }
FLUXION_INACTIVE(noise);

struct Pair {
  double a, b;
};
struct Tag {};
static double mix(Tag, Pair p, double k, Pair q) { return k * (p.a + q.b); }
static auto mix_vjp(Tag, Pair p, double k, Pair q) {
  return std::pair{mix({}, p, k, q), [](double t) { return Pair{t, 2 * t}; }};
}
FLUXION_VJP(mix, mix_vjp, fx::wrt<3>);

struct Box;
template <class T, class B = Box> auto box_vjp(const B &self, T x) {
  return std::pair{self.value * x, [](T t) { return std::tuple{t, B{2 * t}}; }};
}
struct Box {
  double value;
  template <class T> FLUXION_VJP_WHERE(box_vjp<T>, std::floating_point<T>) T by(T x) const {
    return value * x;
  }
};

// The rule takes by value what the function takes by reference, and leaves out the returned one.
template <class T> auto assign_vjp(T &lhs, T rhs) {
  return lhs = rhs, [](T &dlhs) { return 9 * std::exchange(dlhs, 0); };
}
template <class T>
FLUXION_VJP_WHERE(assign_vjp<T>, std::floating_point<T>)
T &assign(T &lhs, const T &rhs) {
  return lhs = rhs;
}

static void subjects() {
  CHECK_CLOSE(fx::gradient(
                  [](double x) {
                    double y = x;
                    return assign(y, x);
                  },
                  1.0),
              9, 0);
  CHECK_CLOSE(fx::gradient(times<double, 3>, 1.0), -3, 0);
  CHECK_CLOSE(fx::gradient(times<double, 4>, 1.0), 4, 0);
  CHECK_CLOSE(fx::gradient([](double x) { return x * std::floor(x); }, 2.5), 4.5, 0);
  const Derived derived;
  const Base base, &same = derived;
  CHECK_CLOSE(fx::gradient(&Base::at, fx::constant(same), 1.0), 20, 0);
  CHECK_CLOSE(fx::gradient(&Base::at, fx::constant(base), 1.0), 1, 0);
  CHECK_CLOSE(fx::gradient([](double x) { return x * noise(x); }, 2.0), 10, 0);
  CHECK_CLOSE(fx::gradient([](Pair q) { return mix({}, {1, 2}, 3, q); }, Pair{4, 5}).b, 2, 0);
  const auto [dother, dself] = fx::gradient(&Box::by<double>, Box{3}, 5.0);
  CHECK_CLOSE(dother, 1, 0), CHECK_CLOSE(dself.value, 2, 0);
}

int main() {
  subsets();
  subjects();
  return CHECK_RESULT();
}
