// Type erasure, class hierarchies, smart pointers, statics and exceptions around active values.
// RUN: %fluxion_cxx %s -o %t && %t
#include "check.h"
#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <variant>
#include <vector>

struct Term {
  virtual ~Term() = default;
  virtual double at(double t) const = 0;
};
struct Tagged {
  virtual ~Tagged() = default;
  int tag = 3;
};
struct Scaled : Tagged, virtual Term {
  explicit Scaled(double by) : by(by) {}
  double at(double t) const override { return by * t; }
  double by;
};
struct Product : virtual Term {
  Product(std::shared_ptr<Term> a, std::shared_ptr<Term> b) : a(std::move(a)), b(std::move(b)) {}
  double at(double t) const override { return a->at(t) * sin(b->at(t)); }
  std::shared_ptr<Term> a, b;
};

static double hierarchy(const double *x, int) {
  const std::shared_ptr<Term> leaf = std::make_shared<Scaled>(x[0]);
  const std::weak_ptr<Term> weak = leaf;
  const std::unique_ptr<Term> root = std::make_unique<Product>(
      leaf, std::shared_ptr<Term>(new Product(std::make_shared<Scaled>(x[1]), weak.lock())));
  if (auto *scaled = dynamic_cast<Scaled *>(leaf.get()))
    scaled->by *= x[2] * dynamic_cast<Tagged &>(*leaf).tag;
  return root->at(x[3]) + (dynamic_cast<Scaled *>(root.get()) ? 100 : 0);
}

static double erased(const double *x, int) {
  using Value = std::variant<std::monostate, int, double, std::vector<double>, const double *>;
  std::vector<Value> values{3, x[0], std::vector{x[1], x[2]}, x + 3};
  values.push_back(values[2]);
  std::swap(values[0], values[1]);
  std::any boxed = x[1] * x[3];
  double sum = std::any_cast<double>(boxed);
  boxed = std::tuple(1, x[0], x[2]);
  sum *= std::get<2>(std::any_cast<std::tuple<int, double, double>>(boxed));
  for (const Value &v : values)
    if (const auto *number = std::get_if<double>(&v))
      sum += *number * *number;
    else if (const auto *list = std::get_if<3>(&v))
      sum += (*list)[0] * (*list)[1];
    else if (const auto *pointer = std::get_if<4>(&v))
      sum *= **pointer;
  return sum;
}

static double bound(const double *x, int) {
  using namespace std::placeholders;
  std::function<double(int)> power = [&](int k) { return k ? x[0] * power(k - 1) : x[1]; };
  const std::function<double(double)> line =
      std::bind([](double a, double t, double b) { return a * t + b; }, x[2], _1, std::cref(x[3]));
  const auto method = std::mem_fn(&Term::at);
  return line(power(3)) * method(Scaled(x[0]), x[1]);
}

static double static_scratch(const double *x, int n) {
  static std::vector<double> scratch;
  static const std::vector<double> weights = {1, 2, 3, 4};
  scratch.clear();
  for (int i = 0; i < n; i++)
    scratch.push_back(x[i] * weights[i]);
  thread_local std::vector<double> other;
  other.assign(scratch.rbegin(), scratch.rend());
  return scratch[0] * other[0] + sin(scratch[1] * other[1]);
}

struct Diverged : std::runtime_error {
  Diverged(int step, double value)
      : std::runtime_error("diverged at " + std::to_string(value)), step(step) {}
  int step;
};

static std::optional<double> grow(std::vector<double> &history, double rate) {
  for (int step = 0; step < 9; step++) {
    history.push_back(history.back() * rate);
    if (fabs(history.back()) > 5)
      throw Diverged(step, history.back());
  }
  return rate > 0.5 ? std::optional(history.back()) : std::nullopt;
}

static double recovering(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    std::vector<double> history{x[0]};
    try {
      try {
        sum += grow(history, x[i]).value();
      } catch (const Diverged &stop) {
        sum += history.at(stop.step);
        throw;
      }
    } catch (const std::exception &) {
      sum *= x[2];
    }
  }
  return sum;
}

int main() {
  const double x[] = {0.7, -1.3, 0.43, 2.11};
  CHECK_DERIVATIVES(hierarchy, x, 4);
  CHECK_DERIVATIVES(erased, x, 4);
  CHECK_DERIVATIVES(bound, x, 4);
  CHECK_DERIVATIVES(static_scratch, x, 4);
  CHECK_DERIVATIVES(recovering, x, 4);
  return CHECK_RESULT();
}
