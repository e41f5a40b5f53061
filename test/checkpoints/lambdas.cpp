// The C++ marks give the unmarked gradient, and a long loop stays within a small tape and heap.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"

#include <fluxion/fluxion.hpp>
#include <fstream>

namespace fx = fluxion;
using Vector = std::vector<double>;

static double norm(const Vector &x, double power) {
  Vector terms(x.size());
  for (size_t i = 0; i < x.size(); ++i)
    terms[i] = std::pow(1 + x[i] * x[i], power);
  double sum = 0;
  for (const double term : terms)
    sum += std::log(term);
  return sum;
}

template <bool Marked> static double simulate(const Vector &start, int steps) {
  Vector now = start, next(start.size());
  double time = 0;
  const auto step = [&] {
    for (size_t i = 0; i < now.size(); ++i)
      next[i] = now[i] + 1e-3 * now[i] * (1 - now[i] * now[now.size() - 1 - i]);
    now.swap(next);
    time += 0.1 + now[0] * now[0];
    return time < 30;
  };
  if constexpr (Marked) {
    fx::checkpoint_while(3, step);
    fx::checkpoint_for(steps, 20, [&](int) { step(); });
    return fx::checkpoint(norm, now, start[1]) * time;
  } else {
    while (step()) {
    }
    for (int i = 0; i < steps; ++i)
      step();
    return norm(now, start[1]) * time;
  }
}

static double peak_mebibytes() {
  std::ifstream status("/proc/self/status");
  double kibibytes = NAN;
  for (std::string word; status >> word;)
    if (word == "VmHWM:")
      status >> kibibytes;
  return kibibytes / 1024;
}

int main() {
  Vector start(1000);
  for (size_t i = 0; i < start.size(); ++i)
    start[i] = 0.5 + 0.3 * std::sin(i);
  const double before = peak_mebibytes();
  const auto [value, got] = fx::value_with_gradient(simulate<true>, start, 2000);
  CHECK_CLOSE(std::max(peak_mebibytes() - before, 4.0), 4, 0); // The tape would take 30 MiB.
  const auto [plain_value, want] = fx::value_with_gradient(simulate<false>, start, 2000);
  CHECK_CLOSE(value, plain_value, 1e-13);
  for (size_t i = 0; i < start.size(); ++i)
    CHECK_CLOSE(got[i], want[i], 1e-10);
  return CHECK_RESULT();
}
