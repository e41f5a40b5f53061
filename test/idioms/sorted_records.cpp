// Sorting keeps the floats of a record apart from its doubles.
// RUN: %fluxion_cxx -O1 -Wno-deprecated-declarations %s -o %t && %t
#include "check.h"

#include <algorithm>

struct Particle {
  float mass;
  double position;
  int id;
};

static double by_member(const double *x, int n) {
  auto *particles = new Particle[n];
  for (int i = 0; i < n; i++)
    particles[i] = {static_cast<float>(x[i]), x[i] * x[0], i};
  std::ranges::stable_sort(particles, particles + n, {}, &Particle::mass);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum = (sum / 2) + (particles[i].mass * particles[i].position);
  delete[] particles;
  return sum;
}

// The key has no derivative, but decides a branch, and is gone before the second sweep.
static double by_chosen_key(const double *x, int n) {
  struct Pair {
    double first, second;
  } *pairs = new Pair[n];
  double Pair::*const keys[] = {&Pair::first, &Pair::second};
  for (int i = 0; i < n; i++)
    pairs[i] = {x[i], -x[i]};
  double sum = 1;
  for (int i = 0; i < n; i++)
    sum += pairs[i].*keys[i % 2] > 0 ? x[1] * sum : x[2];
  for (int i = 0; i < n; i++)
    pairs[i].second = sum * pairs[i].first;
  sum = pairs[n - 1].second;
  delete[] pairs;
  return sum;
}

int main() {
  const double x[] = {0.7, 1.3, 0.45, -2.1, 0.37};
  const volatile int n = 5;
  CHECK_DERIVATIVES_WITH(by_member, x, n, 1e-2, 1e-4);
  CHECK_DERIVATIVES(by_chosen_key, x, n);
  return CHECK_RESULT();
}
