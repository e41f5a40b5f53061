// The types that have tangents, as arguments and as results. Fresh heap memory is not zero here.
// RUN: %fluxion_cxx -O0 -g %s -o %t && env MALLOC_PERTURB_=190 %t
// RUN: %fluxion_cxx -O2 %s -o %t && env MALLOC_PERTURB_=190 %t
#include "check.h"
#include <algorithm>
#include <array>
#include <complex>
#include <fluxion/fluxion.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <valarray>
#include <vector>

namespace fx = fluxion;
using Vector = std::vector<double>;

static_assert(fx::differentiable<std::complex<float>> && fx::differentiable<std::vector<Vector>>);
static_assert(fx::differentiable<std::tuple<int, float>> && fx::differentiable<double[2]>);
static_assert(!fx::differentiable<int> && !fx::differentiable<std::string>);
static_assert(!fx::differentiable<std::vector<int>> && !fx::differentiable<std::array<int, 2>>);
static_assert(!fx::differentiable<double *> && !fx::differentiable<std::span<double>>);

struct Model {
  std::string name;
  int order;
  float gains[2];
  std::vector<Vector> rows;
  std::optional<double> offset;
  FLUXION_NO_DERIVATIVE double rate;
  const double *data;
};

static void aggregate() {
  const double data = 10;
  const Model model{
      "a name that is too long for a string's own buffer", 3, {2, 3}, {{1}, {4, 5}}, 6, 7, &data};
  const auto f = [](const Model &m) {
    return m.order * m.gains[0] * m.gains[1] + m.rows[0][0] * m.rows[1][1] * *m.data +
           *m.offset * m.rate;
  };
  for (const Model &d : {fx::gradient(f, model), fx::pullback(f, model)(1)}) {
    CHECK_CLOSE(d.name == model.name && d.order == 3 && !d.data, 1, 0), CHECK_CLOSE(data, 10, 0);
    CHECK_CLOSE(d.gains[0], 9, 0), CHECK_CLOSE(d.gains[1], 6, 0), CHECK_CLOSE(d.rows[0][0], 50, 0);
    CHECK_CLOSE(d.rows[1][0], 0, 0), CHECK_CLOSE(d.rows[1][1], 10, 0);
    CHECK_CLOSE(*d.offset, 7, 0), CHECK_CLOSE(d.rate, 0, 0);
  }
}

class Hidden {
public:
  Hidden(double scale, Vector terms) : scale_(scale), terms_(std::move(terms)) {}
  double sum() const { return scale_ * (terms_[0] + terms_[1]); }
  double scale() const { return scale_; }
  double term(int i) const { return terms_[i]; }

private:
  double scale_;
  Vector terms_;
};

struct Owner {
  explicit Owner(int size) : size(size), values(new double[size]()) {}
  Owner(const Owner &other) : Owner(other.size) { std::copy_n(other.values, size, values); }
  Owner &operator=(const Owner &) = delete;
  ~Owner() { delete[] values; }
  int size;
  double *values;
};
template <> struct fx::members<Owner> {
  static auto of(Owner &x) { return std::tuple{std::span(x.values, x.size)}; }
};

union Views {
  struct {
    double x, y;
  } named;
  double indexed[2];
};
struct Point {
  Views at;
};

static void classes() {
  const Hidden hidden = fx::gradient(&Hidden::sum, Hidden(2, {3, 4}));
  CHECK_CLOSE(hidden.scale(), 7, 0), CHECK_CLOSE(hidden.term(1), 2, 0);

  const Owner owner(2);
  owner.values[0] = 3, owner.values[1] = 5;
  const Owner d = fx::gradient([](const Owner &o) { return o.values[0] * o.values[1]; }, owner);
  CHECK_CLOSE(d.values[0], 5, 0), CHECK_CLOSE(d.values[1], 3, 0);

  const auto swap = [](const Point &p) { return Point{{{p.at.named.y, 2 * p.at.named.x}}}; };
  const Point back = fx::pullback(swap, Point{{{1, 2}}})(Point{{{10, 100}}});
  CHECK_CLOSE(back.at.named.x, 200, 0), CHECK_CLOSE(back.at.named.y, 10, 0);

  using Table = std::map<int, double>;
  const Table table =
      fx::gradient([](const Table &t) { return t.at(1) * t.at(4); }, Table{{1, 2}, {4, 3}});
  CHECK_CLOSE(table.at(1), 3, 0), CHECK_CLOSE(table.at(4), 2, 0);

  const std::complex<double> z =
      fx::gradient([](std::complex<double> w) { return std::norm(w); }, std::complex(3.0, 4.0));
  CHECK_CLOSE(z.real(), 6, 1e-14), CHECK_CLOSE(z.imag(), 8, 1e-14);
}

struct Flagged {
  Vector values;
  bool flag;
  double weight;
};

static Vector powers(double x, int count) {
  Vector all;
  for (double power = x; count-- > 0; power *= x)
    all.push_back(power);
  return all;
}

static void growing() {
  const auto [value, pb] = fx::value_with_pullback(powers, 2.0, 3);
  CHECK_CLOSE(value.at(2), 8, 0), CHECK_CLOSE(pb({1, 10, 100}), 1241, 0),
      CHECK_CLOSE(pb({0, 0, 1}), 12, 0);
  CHECK_CLOSE(fx::derivative(powers, 2.0, 3).at(2), 12, 0);
  CHECK_CLOSE(fx::pullback([](double) { return Vector{1, 2}; }, 2.0)({1, 1}), 0, 0);

  const Flagged flagged{{2}, true, 3};
  CHECK_CLOSE(fx::pullback([](const Flagged &x) { return x; }, flagged)(flagged).weight, 3, 0);

  // With and without room for the new element.
  for (const int capacity : {1, 8}) {
    Vector v{3}, dv{10, 100};
    v.reserve(capacity);
    const auto extend = [](Vector &w, double by) { w.push_back(w[0] * by); };
    CHECK_CLOSE(fx::pullback(extend, fx::inout(v), 2.0)(dv), 300, 0);
    CHECK_CLOSE(dv.size(), 1, 0), CHECK_CLOSE(dv[0], 210, 0), CHECK_CLOSE(v.at(1), 6, 0);
  }
}

struct Restricted {
  double weight;
  double *__restrict data;
};

static void numeric_arrays() {
  using Array = std::valarray<double>;
  static_assert(!fx::differentiable<std::valarray<int>>);
  const auto squares = [](const Array &a) -> Array { return a * a; };
  CHECK_CLOSE(fx::gradient([](const Array &a) { return (a * a).sum(); }, Array{1, 2, 3})[2], 6, 0);
  CHECK_CLOSE(fx::pullback(squares, Array{1, 2, 3})(Array{1, 10, 100})[1], 40, 0);
  CHECK_CLOSE(fx::differential(squares, Array{1, 2, 3})(Array{1, 10, 100})[2], 600, 0);
  CHECK_CLOSE(fx::zero_tangent(std::vector<Array>{{}, {1, 2}})[1][1], 0, 0);

  double data = 3;
  const Restricted d =
      fx::gradient([](const Restricted &r) { return r.weight * *r.data; }, Restricted{2, &data});
  CHECK_CLOSE(d.weight, 3, 0), CHECK_CLOSE(!d.data, 1, 0);
}

int main() {
  aggregate();
  classes();
  growing();
  numeric_arrays();
  return CHECK_RESULT();
}
