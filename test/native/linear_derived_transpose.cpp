// Derived transposes satisfy <v, A u> = <A^T v, u>: for a rectangular map, for each parameter of a
// bilinear one, and for the transpose of a transpose.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
// RUN: %fluxion_cxx -O0 %tape_all %s -o %t && %t
#include "check.h"
#include <array>
#include <fluxion/fluxion.hpp>
#include <numeric>

namespace fx = fluxion;

using Taps = std::array<double, 2>;
using Signal = std::array<double, 4>;
using Filtered = std::array<double, 3>;

static double dot(const auto &a, const auto &b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

static Filtered filter(const Taps &taps, const Signal &x) {
  Filtered y{};
  for (int i = 0; i < 3; i++)
    for (int k = 0; k < 2; k++)
      y[i] += taps[k] * x[i + k];
  return y;
}

static Filtered blur(const Signal &x) { return filter({0.25, 0.75}, x); }

int main() {
  const Taps taps{2, -3};
  const Signal u{1, -2, 4, 8};
  const Filtered v{4, 8, -12};

  const auto blur_t = fx::transpose(blur);
  const Signal back = blur_t(v), want{1, 5, 3, -9};
  for (int i = 0; i < 4; i++)
    CHECK_CLOSE(back[i], want[i], 0);
  CHECK_CLOSE(dot(back, u), dot(v, blur(u)), 0);
  CHECK_CLOSE(dot(v, fx::transpose(blur_t)(u)), -69, 0);

  const Taps dtaps = fx::transpose(filter, fx::wrt<0>)(u, v);
  const Signal dx = fx::transpose(filter, fx::wrt<1>)(taps, v);
  CHECK_CLOSE(dtaps[0], -60, 0), CHECK_CLOSE(dtaps[1], -72, 0);
  CHECK_CLOSE(dot(v, filter(taps, u)), 96, 0), CHECK_CLOSE(dot(dx, u), 96, 0);
  return CHECK_RESULT();
}
