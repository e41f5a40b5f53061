// Checks each derivative of a workload, measures its memory, and times it with Google Benchmark.
#include "driver.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>

namespace {

// The most memory that this process has held. getrusage would include its parent's.
long peak_kib() {
  std::ifstream status("/proc/self/status");
  long kib = 0;
  for (std::string word; status >> word;)
    if (word == "VmHWM:")
      status >> kib;
  return kib;
}

// The larger of two errors, of which NaN is the largest.
double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

template <class Real> class Suite {
public:
  explicit Suite(const Problem<Real> &problem)
      : problem_(problem), x_(problem.point.data()), dx_(problem.point.size()) {}

  int run() {
    const Problem<Real> &p = problem_;
    add("primal", [&] { benchmark::DoNotOptimize(p.primal(p.workload, x_)); }, [] { return 0.0; });
    add_gradient("gradient", p.gradient);
    if (p.by_hand)
      add_gradient("by_hand", p.by_hand);
    add(
        "jvp", [&] { benchmark::DoNotOptimize(p.jvp(p.workload, x_, dx_.data())); },
        [&] { return jvp_error(); });
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return wrong_;
  }

private:
  static constexpr bool single = sizeof(Real) == sizeof(float);
  static constexpr double step = single ? 1e-4 : 1e-6, tolerance = single ? 1e-2 : 1e-5;

  struct Findings {
    long extra_kib;
    double error;
  };

  // A direction in which no two terms of the slope cancel, and the central difference along it.
  struct Secant {
    std::vector<Real> direction;
    double rise;
    double error(double predicted) const { return std::fabs((predicted - rise) / rise); }
  };

  Secant secant_along(const std::vector<Real> &gradient) const {
    std::vector<Real> above = problem_.point, below = above, direction(above.size());
    Random random;
    for (size_t i = 0; i < direction.size(); ++i) {
      const Real move = Real(std::copysign(step * random.uniform(0, 1), gradient[i]));
      above[i] += move;
      below[i] -= move;
      direction[i] = above[i] - below[i];
    }
    return {direction, double(problem_.primal(problem_.workload, above.data())) -
                           problem_.primal(problem_.workload, below.data())};
  }

  std::vector<Real> gradient_from(typename Problem<Real>::Gradient accumulate) const {
    std::vector<Real> gradient(dx_.size());
    accumulate(problem_.workload, x_, gradient.data());
    return gradient;
  }

  // Against the central difference, and entry by entry against the hand-written gradient.
  double gradient_error(const std::vector<Real> &gradient) const {
    const Secant secant = secant_along(gradient);
    const std::vector<Real> known = problem_.by_hand ? gradient_from(problem_.by_hand) : gradient;
    double predicted = 0, largest = 0, gap = 0;
    for (size_t i = 0; i < gradient.size(); ++i) {
      predicted += double(gradient[i]) * secant.direction[i];
      largest = worse(largest, std::fabs(known[i]));
      gap = worse(gap, std::fabs(gradient[i] - known[i]));
    }
    return worse(secant.error(predicted), gap / largest);
  }

  // Leaves the direction in dx_, so that the timed calls use it.
  double jvp_error() {
    const Secant secant = secant_along(gradient_from(problem_.gradient));
    dx_ = secant.direction;
    return secant.error(problem_.jvp(problem_.workload, x_, dx_.data()));
  }

  void add_gradient(const char *name, typename Problem<Real>::Gradient accumulate) {
    add(
        name, [=, this] { accumulate(problem_.workload, x_, dx_.data()); },
        [=, this] { return gradient_error(gradient_from(accumulate)); });
  }

  // Memory is the growth of the peak beyond the primal's, so it is right only for a variant that
  // runs alone in its process. The second call shows memory that the first one failed to reuse.
  template <class Call, class Check> Findings inspect(Call call, Check check) {
    problem_.primal(problem_.workload, x_);
    const long before = peak_kib();
    call();
    call();
    const long extra_kib = peak_kib() - before;
    return {extra_kib, check()};
  }

  template <class Call, class Check> void add(const char *name, Call call, Check check) {
    auto body = [=, this, found = std::optional<Findings>()](benchmark::State &state) mutable {
      if (!found)
        found = inspect(call, check);
      if (!(found->error < tolerance)) {
        wrong_ = true;
        std::fprintf(stderr, "%s is wrong: relative error %g\n", name, found->error);
        state.SkipWithError("wrong derivative");
        return;
      }
      for ([[maybe_unused]] auto iteration : state)
        for (int left = problem_.calls; left > 0; --left)
          call();
      state.counters["extra_kib"] = double(found->extra_kib);
    };
    benchmark::RegisterBenchmark(name, body)->Unit(benchmark::kMillisecond);
  }

  const Problem<Real> &problem_;
  const Real *x_;
  std::vector<Real> dx_;
  bool wrong_ = false;
};

} // namespace

int read_arguments(int argc, char **argv) {
  benchmark::Initialize(&argc, argv);
  char *end = nullptr;
  const long scale = argc > 1 ? std::strtol(argv[1], &end, 10) : 1;
  if (argc > 2 || (end && *end) || scale < 1 || scale > 1000) {
    std::fprintf(stderr, "usage: %s [--benchmark_OPTION=VALUE ...] [SCALE, 1 to 1000]\n", argv[0]);
    std::exit(2);
  }
  return int(scale);
}

template <class Real> int run_benchmarks(const Problem<Real> &problem) {
  return Suite<Real>(problem).run();
}
template int run_benchmarks(const Problem<float> &);
template int run_benchmarks(const Problem<double> &);
