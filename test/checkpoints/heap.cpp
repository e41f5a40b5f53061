// Steps may hand new blocks on to later steps, and free those of earlier ones.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"

#include <fluxion/fluxion.hpp>
#include <malloc.h>

namespace fx = fluxion;
using Vector = std::vector<double>;

static size_t most_heap;

template <bool Marked> static void repeat(int count, int budget, auto step) {
  if constexpr (Marked)
    fx::checkpoint_for(count, budget, step);
  else
    for (int i = 0; i < count; ++i)
      step(i);
}

static Vector advanced(const Vector &u, double by) {
  Vector next(u.size());
  for (size_t i = 0; i < u.size(); ++i)
    next[i] = u[i] + by * std::sin(u[i] * u[(i + 1) % u.size()]);
  return next;
}

static double norm(const Vector &u) {
  double sum = 0;
  for (const double value : u)
    sum += value * value;
  return sum;
}

template <bool Marked> static double by_value(const Vector &start, int count, int budget) {
  Vector u = advanced(start, start[0]);
  repeat<Marked>(count, budget, [&](int) { u = advanced(advanced(u, 0.01), 0.02 * u[0]); });
  const double halfway = norm(u);
  repeat<Marked>(count, budget, [&](int i) { u = advanced(u, i % 3 ? 0.01 : -0.01); });
  if constexpr (Marked)
    return halfway * norm(fx::checkpoint(advanced, u, u[1]));
  return halfway * norm(advanced(u, u[1]));
}

template <bool Marked> static double growing(const Vector &start, int count, int budget) {
  std::vector<Vector> levels{start};
  Vector observed;
  repeat<Marked>(count, budget, [&](int i) {
    levels.push_back(advanced(levels.back(), 0.1 * levels.front()[0]));
    levels.back().resize(2 + i % 5, levels.front()[1]);
    if (levels.size() > 3)
      levels.erase(levels.begin());
    if (i % 2)
      observed.push_back(levels.back()[1]);
  });
  return norm(observed) + norm(levels.back());
}

// Each block starts as zero, and is only added to.
template <bool Marked> static double scattering(const Vector &start, int count, int budget) {
  const size_t n = start.size();
  auto *u = static_cast<double *>(calloc(n, sizeof(double)));
  repeat<Marked>(count, budget, [&](int) {
    auto *next = static_cast<double *>(calloc(n, sizeof(double)));
    for (size_t i = 0; i < n; ++i)
      next[i * i % n] += 0.3 * std::cos(u[i] + start[i]);
    free(std::exchange(u, next));
  });
  const double result = u[0] * u[1];
  free(u);
  return result;
}

// The place of the captured float holds a pointer in other objects of its type.
template <bool Marked> static double with_function(const Vector &start, int count, int budget) {
  struct {
    Vector now, before;
    std::function<Vector(const Vector &)> advance;
  } run{start, start, [by = 0.1 * start[0]](const Vector &u) { return advanced(u, by); }};
  for (int round = 0; round < 2; ++round) {
    repeat<Marked>(count, budget,
                   [&](int) { run.before = std::exchange(run.now, run.advance(run.now)); });
    run.advance = [by = 0.1 * run.before[1]](const Vector &u) { return advanced(u, -by); };
  }
  return norm(run.advance(run.now));
}

template <auto Marked, auto Plain> static void compare(const char *what) {
  const Vector start{0.3, -0.5, 0.8, 1.1};
  for (const int count : {0, 1, 2, 7, 30})
    for (const int budget : {1, 2, 4, 40}) {
      const auto [value, got] = fx::value_with_gradient(Marked, start, count, budget);
      const auto [plain_value, want] = fx::value_with_gradient(Plain, start, count, budget);
      check_close(what, -1, value, plain_value, 1e-13);
      for (size_t i = 0; i < start.size(); ++i)
        check_close(what, int(i), got[i], want[i], 1e-11);
    }
}

static void long_run(const double *x, double *y) {
  Vector u(x, x + 1000);
  fx::checkpoint_for(500, 10, [&](int) { u = advanced(u, 1e-3); });
  *y = norm(u);
  most_heap = mallinfo2().uordblks + mallinfo2().hblkhd;
}

static void check_two_directions_in_little_memory() {
  Vector x(1000, 0.5), first(1000), second(1000);
  double y, seeds[] = {1, 3};
  __enzyme_autodiff_void((void *)long_run, enzyme_width, 2, x.data(), first.data(), second.data(),
                         &y, &seeds[0], &seeds[1]);
  double u = 0.5, slope = 1;
  for (int i = 0; i < 500; ++i) {
    slope *= 1 + 2e-3 * u * std::cos(u * u);
    u += 1e-3 * std::sin(u * u);
  }
  CHECK_CLOSE(first[7], 2 * u * slope, 1e-12);
  CHECK_CLOSE(second[7], 6 * u * slope, 1e-12);
  CHECK_CLOSE(most_heap < 1 << 20, true, 0); // One block for each step would take 12 MB.
}

int main() {
  compare<by_value<true>, by_value<false>>("by_value");
  compare<growing<true>, growing<false>>("growing");
  compare<scattering<true>, scattering<false>>("scattering");
  compare<with_function<true>, with_function<false>>("with_function");
  check_two_directions_in_little_memory();
  return CHECK_RESULT();
}
