// The part of a benchmark that is the same for all workloads, and is compiled without a plugin.
#ifndef FLUXION_BENCH_DRIVER_H
#define FLUXION_BENCH_DRIVER_H

#include <cstddef>
#include <cstdint>
#include <vector>

// Uniform numbers that are the same with every standard library.
class Random {
public:
  double uniform(double low, double high) {
    state_ = state_ * 6364136223846793005u + 1442695040888963407u;
    return low + (high - low) * double(state_ >> 11) * 0x1p-53;
  }
  int below(int bound) { return int(uniform(0, bound)); }
  template <class Real = double> std::vector<Real> vector(size_t size, double low, double high) {
    std::vector<Real> values(size);
    for (Real &value : values)
      value = Real(uniform(low, high));
    return values;
  }

private:
  uint64_t state_ = 1;
};

template <class Real> struct Problem {
  using Gradient = void (*)(const void *workload, const Real *x, Real *dx);

  const void *workload;
  const std::vector<Real> &point;
  Real (*primal)(const void *workload, const Real *x);
  Gradient gradient;
  Real (*jvp)(const void *workload, const Real *x, const Real *dx);
  Gradient by_hand = nullptr;
  int calls = 1;
};

// Reads Google Benchmark's options, and returns the scale that may follow them. Exits on others.
int read_arguments(int argc, char **argv);

// Checks and times each variant that the options select. Returns 1 if a derivative is wrong.
template <class Real> int run_benchmarks(const Problem<Real> &problem);

#endif
