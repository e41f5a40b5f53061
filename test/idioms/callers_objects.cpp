// Containers and polymorphic objects that the caller owns: as inputs, as outputs and as constants.
// RUN: %fluxion_cxx %s -o %t && %t
#include "check.h"
#include <algorithm>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

using Vector = std::vector<double>;

struct Layer {
  std::string name;
  Vector weights;
  std::function<double(double)> activation;
  int calls = 0;
};

static double through_layers(std::vector<Layer> &layers) {
  double signal = 1;
  for (Layer &layer : layers) {
    layer.calls++;
    layer.name += " that has run";
    signal = layer.activation(signal * layer.weights[0] + layer.weights[1]);
  }
  return signal;
}

static void test_layers() {
  const auto make = [](double a, double b) {
    return std::vector<Layer>{{"first", {a, b}, [](double v) { return v * v; }},
                              {"second", {b, a}, [](double v) { return 3 * v; }}};
  };
  auto layers = make(2, 5), slopes = make(0, 0);
  __enzyme_autodiff_void((void *)through_layers, &layers, &slopes);
  CHECK_CLOSE(slopes[0].weights[1], 210, 0);
  CHECK_CLOSE(slopes[1].weights[0], 147, 0);
  CHECK_CLOSE(layers[1].calls, 1, 0);
}

static void grow(const Vector &in, std::vector<Vector> &rows, std::map<int, double> &table) {
  for (const double v : in) {
    rows.emplace_back(2, v * v);
    table[int(v) % 2] += v * in[0];
  }
  std::reverse(rows.begin(), rows.end());
}

static void test_growing_outputs() {
  const Vector in{2, 3, 4}, direction{1, 10, 100};
  std::vector<Vector> rows, row_tangents;
  std::map<int, double> table, table_tangents;
  __enzyme_fwddiff_void((void *)grow, &in, &direction, &rows, &row_tangents, &table,
                        &table_tangents);
  CHECK_CLOSE(row_tangents.at(0).at(1), 800, 0);
  CHECK_CLOSE(row_tangents.size(), 3, 0);
  CHECK_CLOSE(table_tangents.at(0), 208, 0);
  CHECK_CLOSE(table_tangents.at(1), 23, 0);
}

struct Problem {
  std::map<std::string, std::list<double>> series;
  std::function<double(double, double)> penalty;
  mutable Vector cache;
};

static double misfit(const Problem &problem, const double *x, double *residuals) {
  problem.cache.clear();
  const std::function<void(double)> record = [&, k = 0](double r) mutable { residuals[k++] = r; };
  for (const auto &[name, values] : problem.series)
    for (const double v : values) {
      problem.cache.push_back(problem.penalty(x[name.size() - 1], v));
      record(problem.cache.back());
    }
  return problem.cache[0] * problem.cache[2];
}

static void test_constant_problem() {
  const Problem problem{
      {{"a", {1, 2}}, {"bb", {3}}},
      [scale = std::make_shared<double>(2)](double a, double b) { return *scale * a * b; },
      {}};
  double x[] = {5, 7}, dx[2] = {}, residuals[3], seeds[] = {0, 1, 0};
  __enzyme_autodiff_void((void *)misfit, enzyme_const, &problem, x, dx, residuals, seeds);
  CHECK_CLOSE(dx[0], 2 * 42 + 4, 0);
  CHECK_CLOSE(dx[1], 60, 0);
}

static void sort_and_swap(Vector &a, Vector &b) {
  std::sort(a.begin(), a.end());
  Vector next(a.size());
  std::transform(a.begin(), a.end(), b.begin(), next.begin(), std::multiplies<>());
  std::copy(next.begin(), next.end(), b.begin());
  std::swap_ranges(a.begin(), a.end(), b.begin());
}

static void test_in_place() {
  Vector a{3, 2}, b{5, 7}, da{1, 10}, db{100, 1000};
  __enzyme_autodiff_void((void *)sort_and_swap, &a, &da, &b, &db);
  CHECK_CLOSE(da[0], 1070, 0);
  CHECK_CLOSE(da[1], 105, 0);
  CHECK_CLOSE(db[0], 2, 0);
  CHECK_CLOSE(db[1], 30, 0);
}

int main() {
  test_layers();
  test_growing_outputs();
  test_constant_problem();
  test_in_place();
  return CHECK_RESULT();
}
