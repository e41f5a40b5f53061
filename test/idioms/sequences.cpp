// Active values in growing, nested and segmented sequences, and the algorithms on them.
// RUN: %fluxion_cxx %s -o %t && %t
#include "check.h"
#include <algorithm>
#include <deque>
#include <numeric>
#include <queue>
#include <string>
#include <vector>

static double sliding_window(const double *x, int n) {
  std::deque<double> window;
  double sum = 0;
  for (int i = 0; i < 200; i++) {
    window.push_back(x[i % n] * sin(i));
    if (i % 3 == 0)
      window.push_front(window.back() * x[0]);
    if (window.size() > 70)
      window.pop_front();
    sum += window.front() * window[window.size() / 2];
  }
  window.erase(window.begin() + 5);
  return sum + std::accumulate(window.begin(), window.end(), 0.0);
}

static double shortest_path(const double *x, int n) {
  struct Edge {
    int to;
    double length;
  };
  std::vector<std::vector<Edge>> graph(6);
  for (int i = 0; i < 14; i++)
    graph[i % 6].push_back({(i * 5 + 1 + i / 6) % 6, exp(x[i % n]) + 0.1 * i});
  std::vector<double> best(6, 1e9);
  std::vector<bool> done(6);
  using Entry = std::pair<double, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
  for (open.emplace(x[0], 0); !open.empty();) {
    const auto [distance, at] = open.top();
    open.pop();
    if (done[at])
      continue;
    done[at] = true;
    best[at] = distance;
    for (const Edge &edge : graph[at])
      open.emplace(distance + edge.length, edge.to);
  }
  return std::inner_product(best.begin(), best.end(), done.begin(), 0.0);
}

static double named_records(const double *x, int n) {
  struct Record {
    std::string name;
    float weight;
    double value;
    char grade;
  };
  std::vector<Record> records;
  for (int i = 0; i < 20; i++)
    records.push_back({"record " + std::to_string(i * i * i), 0.5f * i, x[i % n] * cos(i), 'a'});
  std::stable_sort(records.begin(), records.end(),
                   [](const Record &a, const Record &b) { return a.value < b.value; });
  std::rotate(records.begin(), records.begin() + 3, records.end());
  std::erase_if(records, [](const Record &r) { return r.name.ends_with('7'); });
  double sum = 0;
  for (const Record &r : records)
    sum = 0.9 * sum + r.weight * r.value;
  return sum;
}

static double order_statistics(const double *x, int n) {
  std::vector<double> v(x, x + n), sums(2 * n);
  v.insert(v.begin() + 1, x, x + n);
  std::transform(v.begin(), v.end(), v.begin(), [k = 0](double a) mutable { return a * ++k; });
  std::nth_element(v.begin(), v.begin() + n, v.end());
  const double median = v[n];
  std::partial_sort(v.begin(), v.end(), v.end());
  std::partial_sum(v.begin(), v.end(), sums.begin());
  const auto [low, high] = std::minmax_element(sums.begin(), sums.end());
  return median * std::clamp(x[0], *low, *high) + std::max({x[1], *low, x[2]}) * *high;
}

int main() {
  const double x[] = {0.7, -1.3, 0.43, 2.11};
  CHECK_DERIVATIVES(sliding_window, x, 4);
  CHECK_DERIVATIVES(shortest_path, x, 4);
  CHECK_DERIVATIVES(named_records, x, 4);
  CHECK_DERIVATIVES(order_statistics, x, 4);
  return CHECK_RESULT();
}
