// Where clauses on the member templates of a class template, which are instantiated in two steps.
// The rules give ten times the body's slope in x, and exist only for floats.
// RUN: %fluxion_cxx -O1 %s -o %t && %t
// RUN: not %fluxion_cxx -DUNMET -c %s -o %t.o 2>&1 | FileCheck %s
#include "check.h"
#include <concepts>
#include <fluxion/fluxion.hpp>

namespace fx = fluxion;

template <class T> struct Gain;

template <class T, std::floating_point U> auto apply_vjp(const Gain<T> &self, U x) {
  return std::pair{self.by * T(x),
                   [=](T v) { return std::tuple{U(10 * self.by * v), Gain<T>{T(x) * v}}; }};
}
template <class T, std::floating_point U> auto apply_jvp(const Gain<T> &self, U x) {
  return std::pair{self.by * T(x),
                   [=](U dx, const Gain<T> &d) { return (10 * self.by * T(dx)) + (d.by * T(x)); }};
}

template <class T> struct Gain {
  T by;

  template <class U> FLUXION_VJP_WHERE((apply_vjp<T, U>), std::same_as<T, U>) T both(U x) const {
    return by * T(x);
  }

  template <class U>
  FLUXION_JVP_WHERE((apply_jvp<T, U>), std::same_as<T, double>)
  T outer(U x) const {
    return by * T(x);
  }

  template <class U> FLUXION_DIFFERENTIABLE_WHERE(std::same_as<U, double>) T declared(U x) const {
    return by * T(x);
  }
};

// Each side of an alternative counts by itself, although `double::type` is ill-formed.
template <class T>
concept real_or_wrapper = std::floating_point<typename T::type> || std::floating_point<T>;
template <class T> auto same_vjp(T x) {
  return std::pair{x, [](T v) { return 10 * v; }};
}
template <class T> FLUXION_VJP_WHERE(same_vjp<T>, real_or_wrapper<T>) T same(T x) { return x; }

int main() {
  const Gain<double> gain{2};
  const auto [dx, dself] = fx::gradient(&Gain<double>::both<double>, gain, 3.0);
  CHECK_CLOSE(dx, 20, 0), CHECK_CLOSE(dself.by, 3, 0);
  CHECK_CLOSE(fx::gradient(&Gain<double>::both<float>, fx::constant(gain), 3.0f), 2, 0);
  CHECK_CLOSE(gain.both(3), 6, 0);

  CHECK_CLOSE(fx::derivative([&](float x) { return gain.outer(x); }, 3.0f), 20, 0);
  CHECK_CLOSE(fx::derivative([](float x) { return Gain<float>{2}.outer(x); }, 3.0f), 2, 0);

  CHECK_CLOSE(fx::gradient([&](double x) { return gain.declared(x); }, 3.0), 2, 0);
#ifdef UNMET
  // CHECK: is differentiable only where std::same_as<U, double>
  fx::gradient([&](float x) { return gain.declared(x); }, 3.0f);
#endif
  CHECK_CLOSE(fx::gradient(same<double>, 3.0), 10, 0);
  return CHECK_RESULT();
}
