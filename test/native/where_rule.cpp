// A rule under a where clause applies to double and not to float, whose derivative comes from the
// body. The rule does not exist for other types, and the function stays callable with them.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <cmath>
#include <concepts>
#include <fluxion/fluxion.hpp>
#include <utility>

namespace fx = fluxion;

// Rounding has slope 0. This rule passes the cotangent straight through.
template <std::same_as<double> T> auto quantize_vjp(T x) {
  return std::pair{std::round(x), [](T ct) { return ct; }};
}

template <class T> FLUXION_VJP_WHERE(quantize_vjp<T>, std::same_as<T, double>) T quantize(T x) {
  return static_cast<T>(std::round(x));
}

template <class T> T weighted(T x) { return x * quantize(x); }

int main() {
  CHECK_CLOSE(fx::gradient(quantize<double>, 2.25), 1, 0);
  CHECK_CLOSE(fx::gradient(quantize<float>, 2.25f), 0, 0);
  CHECK_CLOSE(fx::gradient(weighted<double>, 2.25), 4.25, 0);
  CHECK_CLOSE(fx::gradient(weighted<float>, 2.25f), 2, 0);
  CHECK_CLOSE(weighted(3), 9, 0);
  return CHECK_RESULT();
}
