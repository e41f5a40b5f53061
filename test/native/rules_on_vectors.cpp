// Rules that return, exchange and reshape vectors, and one with a tuple and two inouts as results.
// RUN: %fluxion_cxx -O0 %s -o %t && env MALLOC_PERTURB_=190 %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <fluxion/fluxion.hpp>
#include <vector>

namespace fx = fluxion;
using Vector = std::vector<double>;

static void trade(Vector &a, Vector &b) { a.swap(b); }
static auto trade_rule(Vector &a, Vector &b) { return trade(a, b), trade; }
FLUXION_VJP(trade, trade_rule);
FLUXION_JVP(trade, trade_rule);

template <int N> Vector powers(Vector x) {
  for (double &element : x)
    element = pow(element, N);
  return x;
}
// NOLINTNEXTLINE(performance-unnecessary-value-param): a rule has its function's parameters.
template <int N> auto powers_rule(Vector x) {
  return std::pair{powers<N>(x), [x](Vector tangent) {
                     // NOLINTNEXTLINE(modernize-loop-convert): the index serves two vectors.
                     for (size_t i = 0; i < x.size(); i++)
                       tangent[i] *= N * pow(x[i], N - 1);
                     return tangent;
                   }};
}
FLUXION_VJP(powers<2>, powers_rule<2>);
FLUXION_JVP(powers<2>, powers_rule<2>);
FLUXION_JVP(powers<3>, powers_rule<3>);

static double looped(const double *x, int n) {
  Vector a(x, x + n), b{x[0] * x[1]};
  double sum = 0;
  for (int i = 0; i < 3; i++) {
    trade(a, b);
    a = powers<2>(a), b = powers<3>(b);
    sum += a.back() * b[0];
    a[0] *= x[1];
  }
  return sum;
}

static std::tuple<float, double> step(float a, double &b, double &c) {
  c += b *= a;
  return {a * a, c * a};
}
static auto step_vjp(float a, double &b, double &c) {
  const double old_b = b;
  const auto value = step(a, b, c);
  return std::pair{value, [=](std::tuple<float, double> ct, double &db, double &dc) {
                     db += dc += std::get<1>(ct) * a;
                     return float(2 * a * std::get<0>(ct) + c * std::get<1>(ct) +
                                  old_b * std::exchange(db, db * a));
                   }};
}
FLUXION_VJP(step, step_vjp);

static double stepped(double x) {
  double b = x, c = 2;
  const auto [first, second] = step(x, b, c);
  return first + second + b * c;
}

int main() {
  const double x[] = {0.9, 1.01, 0.95};
  CHECK_DERIVATIVES(looped, x, 3);
  CHECK_CLOSE(fx::gradient(stepped, 2.0), 58, 0);
  const auto sixth = [](const Vector &v) { return powers<2>(powers<3>(v)); };
  const auto pb = fx::pullback(sixth, Vector{1, 2});
  const auto df = fx::differential(sixth, Vector{1, 2});
  for (int call = 0; call < 2; call++)
    CHECK_CLOSE(pb({1, 1}).at(1), 192, 0), CHECK_CLOSE(df({1, 1}).at(1), 192, 0);
  return CHECK_RESULT();
}
