// A user's transpose beats the body. It is also the pullback of calls to the function, and the
// function is its own differential.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <array>
#include <fluxion/fluxion.hpp>

namespace fx = fluxion;

using Series = std::array<double, 3>;

static Series running_sum(const Series &x) { return {x[0], x[0] + x[1], x[0] + x[1] + x[2]}; }

static int transpose_calls;

static Series sum_from_end(const Series &ct) {
  ++transpose_calls;
  return {ct[0] + ct[1] + ct[2], ct[1] + ct[2], ct[2]};
}
FLUXION_TRANSPOSE(running_sum, sum_from_end);

static double squared_sums(const Series &x) {
  const Series s = running_sum(x);
  return s[0] * s[0] + s[1] * s[1] + s[2] * s[2];
}

int main() {
  const Series back = fx::transpose(running_sum)(Series{1, 10, 100});
  CHECK_CLOSE(back[0], 111, 0), CHECK_CLOSE(back[1], 110, 0), CHECK_CLOSE(back[2], 100, 0);
  CHECK_CLOSE(transpose_calls, 1, 0);

  const Series x{1, 2, 3}, dx = fx::gradient(squared_sums, x);
  CHECK_CLOSE(dx[0], 20, 0), CHECK_CLOSE(dx[1], 18, 0), CHECK_CLOSE(dx[2], 12, 0);
  CHECK_CLOSE(transpose_calls, 2, 0);

  CHECK_CLOSE(fx::differential(squared_sums, x)(Series{1, 0, -1}), 8, 0);
  CHECK_CLOSE(transpose_calls, 2, 0);
  return CHECK_RESULT();
}
