// Strings, streams, random engines, views and reused storage beside active values.
// RUN: %fluxion_cxx -O2 -g %s -o %t && %t
#include "check.h"
#include <algorithm>
#include <charconv>
#include <chrono>
#include <iomanip>
#include <map>
#include <mutex>
#include <random>
#include <ranges>
#include <span>
#include <sstream>
#include <variant>
#include <vector>

static double parsed(const double *x, int n) {
  std::stringstream text;
  text << std::setprecision(3) << std::fixed << "a 1.5 b 2.25 c " << n << ' ' << std::setw(9)
       << x[0];
  std::map<std::string, double, std::less<>> table{{"b", x[0]}};
  std::string name;
  for (double weight = x[1]; table.size() < 3 && text >> name >> weight;)
    table[name + "_long_enough_for_the_heap"] += weight * x[name[0] - 'a'];
  double number = x[2];
  const std::string_view digits = "0.125";
  std::from_chars(digits.begin(), digits.end(), number);
  double kept = x[3];
  std::istringstream("") >> kept;
  number *= kept;
  for (const auto &[key, value] : table)
    number += sin(value) * key.size();
  return number * table.find(std::string_view("b"))->second;
}

static double sampled(const double *x, int n) {
  std::mt19937 engine(7);
  std::uniform_real_distribution<double> uniform(x[1], x[3]);
  std::lognormal_distribution<double> lognormal(x[0], x[2]);
  std::exponential_distribution<double> waiting(x[3]);
  std::discrete_distribution<int> pick{1, 2, 3, 4};
  std::vector<double> values(x, x + n);
  std::shuffle(values.begin(), values.end(), engine);
  double sum = 0;
  for (int i = 0; i < 20; i++)
    sum += uniform(engine) * lognormal(engine) + waiting(engine) * values[pick(engine)];
  return sum;
}

static double viewed(const double *x, int n) {
  static std::mutex lock;
  static std::once_flag once;
  static double offset;
  const std::lock_guard guard(lock);
  std::call_once(once, [] { offset = 2; });
  const auto start = std::chrono::steady_clock::now();
  const std::span all(x, n);
  std::vector<std::vector<double>> rows;
  for (const int i : std::views::iota(1, n))
    rows.emplace_back(all.begin(), all.begin() + i);
  double sum = offset;
  for (const double v : rows | std::views::join | std::views::filter([](double v) {
                          return v > 0;
                        }) | std::views::transform([&](double v) { return v * all.back(); }))
    sum += sin(v * sum);
  return std::chrono::steady_clock::now() < start ? 0 : sum;
}

static double reused_bytes(const double *x, int n) {
  std::vector<std::variant<double, long>> cells(x, x + n);
  double sum = 0;
  for (auto &cell : cells)
    sum += sin(std::get<double>(cell));
  for (auto &cell : cells)
    cell.emplace<long>(n);
  return sum * std::get<long>(cells[n / 2]);
}

int main() {
  const double x[] = {0.7, -1.3, 0.43, 2.11};
  CHECK_DERIVATIVES(parsed, x, 4);
  CHECK_DERIVATIVES(sampled, x, 4);
  CHECK_DERIVATIVES(viewed, x, 4);
  CHECK_DERIVATIVES(reused_bytes, x, 4);
  return CHECK_RESULT();
}
