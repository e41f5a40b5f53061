// Unions whose narrow members lie on a part of an active float, and are copied whole.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

struct Value {
  enum { COUNT, FLAG, NUMBER } tag;
  union {
    int count;
    bool flag;
    double number;
  };
  long line;
};

static double interpreted(const double *x, int n) {
  Value stack[12];
  for (int i = 0; i < n; i++) {
    stack[3 * i] = {Value::NUMBER, {.number = x[i]}, i};
    stack[3 * i + 1] = {Value::COUNT, {.count = i + 1}, i};
    stack[3 * i + 2] = {Value::FLAG, {.flag = i > 1}, i};
  }
  for (int i = 1; i < 3 * n; i++) {
    Value v = stack[i];
    if (v.tag == Value::COUNT)
      v.count++;
    if (v.tag == Value::FLAG)
      v.flag = !v.flag;
    stack[i] = stack[i - 1];
    stack[i - 1] = v;
  }
  double sum = 1;
  for (const Value &v : stack)
    sum = v.tag == Value::NUMBER  ? sin(sum + v.number)
          : v.tag == Value::COUNT ? sum * v.count
                                  : sum + v.flag;
  return sum;
}

struct alignas(64) Point {
  double at[3];
  float weight;
};

// std::vector::insert makes its copy in a union with a byte.
static double inserted(const double *x, int n) {
  std::vector<Point> points;
  for (int i = 0; i < n; i++) {
    const Point p{{x[i], x[0] * x[i], 1}, 1.f + i};
    points.insert(points.begin(), p);
  }
  return points[0].at[0] * points[1].at[1] * points[2].weight + points[3].at[0];
}

static double sorted_variants(const double *x, int n) {
  std::vector<std::variant<char, int, double, std::optional<Point>>> values;
  for (int i = 0; i < n; i++)
    values.insert(values.end(), {x[i], 'a', i, Point{{x[i], 0, 0}, 0}});
  std::stable_partition(values.begin(), values.end(),
                        [](auto v) { return v.index() != 1 || std::get<1>(v) > 1; });
  for (auto &slot : values) {
    auto v = slot;
    if (auto *count = std::get_if<int>(&v))
      ++*count;
    slot = v;
  }
  double sum = 0;
  for (const auto &v : values)
    if (v.index() > 1)
      sum = cos(sum) * (v.index() == 2 ? std::get<2>(v) : std::get<3>(v)->at[0]);
  return sum;
}

int main() {
  const double x[] = {0.7, -1.3, 0.43, 2.11};
  CHECK_DERIVATIVES(interpreted, x, 4);
  CHECK_DERIVATIVES(inserted, x, 4);
  CHECK_DERIVATIVES(sorted_variants, x, 4);
  return CHECK_RESULT();
}
