// Barriers, critical sections, locks and atomics, and closures that own a region's tapes.
// RUN: %fluxion_cxx -fopenmp -O0 %s -o %t && %t
// RUN: %fluxion_cxx -fopenmp -O2 %s -o %t && %t
#include "threads.h"

#include <fluxion/fluxion.hpp>
#include <mutex>
#include <sys/resource.h>
#include <vector>

static double phases(const double *x, int n) {
  std::vector<double> now(x, x + n), next(n);
  double mean = 0, first = 0, second = 0;
#pragma omp parallel
  for (int step = 0; step < 3; step++) {
    for (int i = omp_get_thread_num(); i < n; i += omp_get_num_threads())
      next[i] = std::sin(now[i] * now[(i + 1) % n] + mean);
#pragma omp barrier
#pragma omp single
    {
      now.swap(next);
      mean = (now[0] + now[1]) / 2;
    }
#pragma omp sections
    {
#pragma omp section
      first += now[2] * mean;
#pragma omp section
      second += now[3] * now[4];
    }
  }
  return first * second;
}

// The result is the same in any order, but each step's partials depend on the order.
static double exclusion(const double *x, int n) {
  double product = 1, guarded = 1, in_order = 0;
  std::mutex mutex;
#pragma omp parallel for schedule(dynamic) ordered
  for (int i = 0; i < 60; i++) {
    const double factor = 1 + (std::sin(x[i % n] + i) / 5);
#pragma omp critical
    product *= factor;
    {
      const std::scoped_lock lock(mutex);
      guarded /= factor * x[2];
    }
#pragma omp ordered
    in_order = std::sin(in_order + factor);
  }
  return product + (100 * guarded) + in_order;
}

static double atomic_sums(const double *x, int n) {
  double bins[2] = {};
#pragma omp parallel for
  for (int i = 0; i < 3000; i++) {
#pragma omp atomic
    bins[i % 2] += x[i % n] * x[0] / 3000;
  }
  return bins[0] * bins[1];
}

// At the point of the test each factor is exactly 1, so only tangents change.
static double other_atomics(const double *x, int n) {
  double product = 1, sum = 0, seen = 0;
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < 200; i++) {
      double before = 0;
#pragma omp atomic
      product *= 1 + ((x[3] - 0.5) / 200);
#pragma omp atomic capture
      {
        before = sum;
        sum += x[i % n] / 200;
      }
#pragma omp atomic
      seen += (2 * before + x[i % n] / 200) * x[i % n] / 200;
    }
    double copy = 0;
#pragma omp atomic read
    copy = sum;
#pragma omp barrier
#pragma omp atomic write
    sum = copy * copy;
  }
  return product * (sum + seen);
}

static long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

static double powers(double base) {
  double sum = 0;
#pragma omp parallel reduction(+ : sum)
  {
#pragma omp for
    for (int i = 0; i < 8; i++) {
      double power = 1;
      for (int k = 0; k < 4000; k++)
        power *= base;
#pragma omp critical
      sum += power;
    }
  }
  return sum;
}

int main() {
  double x[] = {1.3, -0.7, 1.1, 0.5, 0.9};
  CHECK_ON_THREADS(phases, x, 5);
  CHECK_ON_THREADS(exclusion, x, 5);
  CHECK_ON_THREADS(atomic_sums, x, 5);
  CHECK_ON_THREADS(other_atomics, x, 5);

  const auto pullback = fluxion::pullback(powers, 1.0);
  const auto differential = fluxion::differential(powers, 1.0);
  omp_set_num_threads(2);
  for (const double seed : {1.0, -3.0}) {
    CHECK_CLOSE(pullback(seed), 32000 * seed, 0);
    CHECK_CLOSE(differential(seed), 32000 * seed, 0);
  }
  const long before = peak_kib();
  for (int call = 0; call < 200; call++)
    CHECK_CLOSE(fluxion::gradient(powers, 1.0), 32000, 0);
  CHECK_CLOSE(peak_kib() - before < 8192, 1, 0);
  return CHECK_RESULT();
}
