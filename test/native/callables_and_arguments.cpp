// The ways to name a function and to pass it arguments.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 -g %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

namespace fx = fluxion;

static double cube(double x) noexcept { return x * x * x; }
static double square(double x) { return x * x; }
static double (*volatile chosen)(double) = square;

struct Counting {
  int calls = 0;
  double operator()(double x) { return ++calls, 3 * x; }
};

static void callables() {
  const double scale = 5;
  CHECK_CLOSE(fx::gradient(cube, 2), 12, 0), CHECK_CLOSE(fx::gradient(&cube, 2.0f), 12, 0);
  CHECK_CLOSE(fx::gradient([&](auto x) { return scale * x * x; }, 2.0), 20, 0);
  CHECK_CLOSE(fx::gradient(chosen, 4.0), 8, 0);
  CHECK_CLOSE(fx::gradient(std::function<double(double)>(square), 4.0), 8, 0);
  Counting counting;
  CHECK_CLOSE(fx::gradient(counting, 1.0), 3, 0), CHECK_CLOSE(counting.calls, 1, 0);
}

static double dot(const double *x, const double *y, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

static void supplied_tangents() {
  const double x[] = {1, 2}, y[] = {3, 4};
  double dx[] = {10, 20};
  CHECK_CLOSE(fx::value_with_gradient(dot, fx::with_tangent(x, dx), fx::constant(y), 2), 11, 0);
  CHECK_CLOSE(dx[0], 13, 0), CHECK_CLOSE(dx[1], 24, 0);
  CHECK_CLOSE(fx::derivative(dot, fx::with_tangent(&x[0], &dx[0]), fx::constant(&y[0]), 2), 135, 0);

  std::vector<double> v{1, 2}, dv{0, 0};
  const auto scaled = [](std::span<const double> s, double by) { return s[0] * s[1] * by; };
  CHECK_CLOSE(fx::gradient(scaled, fx::with_tangent(std::span(v), dv), 3.0), 2, 0);
  CHECK_CLOSE(fx::gradient(scaled, fx::with_tangent(v, dv), 3.0), 2, 0);
  CHECK_CLOSE(dv[0], 12, 0), CHECK_CLOSE(dv[1], 6, 0);
  CHECK_CLOSE(std::get<0>(fx::gradient(scaled, v, 3.0)).at(1), 3, 0);
  const auto [value, slope] = fx::value_with_derivative(cube, fx::with_tangent(2.0, 0.5));
  CHECK_CLOSE(value, 8, 0), CHECK_CLOSE(slope, 6, 0);
}

static void constants() {
  const auto owned = [](double x, std::unique_ptr<double> by) { return x * *by; };
  CHECK_CLOSE(fx::gradient(owned, 1.0, fx::constant(std::make_unique<double>(7))), 7, 0);
  CHECK_CLOSE(fx::gradient([](double x) { return x * fx::without_derivative(x); }, 3.0), 3, 0);
  const double x = 3;
  const auto [first, second] =
      fx::gradient([](const double &a, const double &b) { return a * b * b; }, x, x);
  CHECK_CLOSE(first, 9, 0), CHECK_CLOSE(second, 18, 0);
}

static void nesting_and_exceptions() {
  const auto slope = [](double x) { return fx::gradient(cube, x); };
  CHECK_CLOSE(fx::gradient(slope, 2.0), 12, 0), CHECK_CLOSE(fx::derivative(slope, 2.0), 12, 0);
  const auto failing = [](double x) { return x > 0 ? throw std::domain_error("positive") : x * x; };
  int caught = 0;
  try {
    fx::pullback(failing, 1.0);
  } catch (const std::domain_error &) {
    ++caught;
  }
  CHECK_CLOSE(caught, 1, 0), CHECK_CLOSE(fx::pullback(failing, -1.0)(1), -2, 0);
}

int main() {
  callables();
  supplied_tangents();
  constants();
  nesting_and_exceptions();
  return CHECK_RESULT();
}
