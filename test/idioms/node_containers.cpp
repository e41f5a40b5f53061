// Active values in trees, lists and hash tables, as keys and as values.
// RUN: %fluxion_cxx %s -o %t && %t
#include "check.h"
#include <array>
#include <forward_list>
#include <list>
#include <map>
#include <set>
#include <unordered_map>

static double array_keys(const double *x, int n) {
  std::map<std::array<int, 3>, double> faces;
  for (int i = 0; i < 3 * n; i++)
    if (const std::array key{i % 3, i % 5, 1 + i % 2}; !faces.erase(key))
      faces[key] = x[i % n] * x[(i + 1) % n];
  double sum = 0;
  for (const auto &[face, area] : faces)
    sum += face[2] * area;
  return sum;
}

static double active_keys(const double *x, int n) {
  std::multiset<double> levels(x, x + n);
  std::map<double, float> weights;
  levels.insert(x[0] * x[1]);
  levels.erase(levels.begin());
  for (const double level : levels)
    weights.emplace(level * level, 1.5f + weights.size());
  const auto copy = weights;
  double sum = 0;
  // NOLINTNEXTLINE(modernize-loop-convert): reverse iterators are what is tested.
  for (auto it = copy.rbegin(); it != copy.rend(); ++it)
    sum = 0.5 * sum + it->first * it->second;
  return sum;
}

static double spliced_lists(const double *x, int n) {
  std::list<double> a(x, x + n), b{x[0] * x[1], sin(x[2])};
  a.splice(std::next(a.begin()), b);
  a.sort();
  a.reverse();
  a.remove_if([](double v) { return v < 0; });
  std::forward_list<std::pair<int, double>> singly;
  for (const double v : a)
    singly.emplace_front(2, v * v);
  double sum = 0;
  for (const auto &[weight, v] : singly)
    sum = sum / weight + v;
  return sum;
}

static double rehashed(const double *x, int n) {
  std::unordered_map<int, std::list<double>> bins;
  for (int i = 0; i < 40; i++)
    bins[i * 7 % 23].push_back(x[i % n]);
  bins.erase(7);
  double sum = 0;
  for (const auto &[key, bin] : bins)
    sum += key * bin.front() * bin.back();
  return sum;
}

int main() {
  const double x[] = {0.7, -1.3, 0.4, 2.1};
  CHECK_DERIVATIVES(array_keys, x, 4);
  CHECK_DERIVATIVES(active_keys, x, 4);
  CHECK_DERIVATIVES(spliced_lists, x, 4);
  CHECK_DERIVATIVES(rehashed, x, 4);
  return CHECK_RESULT();
}
