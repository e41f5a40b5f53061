// Worksharing loops with each schedule, data-sharing clause and reduction.
// RUN: %fluxion_cc -fopenmp -O0 %s -o %t && %t
// RUN: %fluxion_cc -fopenmp -O2 -g %s -o %t && %t
#include "threads.h"

enum { size = 600 };

static double schedules(const double *x, int n) {
  double *u = malloc(size * sizeof *u), v[size] = {0}, sum = 0;
#pragma omp parallel for
  for (int i = 0; i < size; i++)
    u[i] = sin(x[i % n] * i / size) * x[0];
  for (int step = 0; step < 3; step++) {
#pragma omp parallel
    {
#pragma omp for schedule(guided)
      for (unsigned i = 1; i < size - 1; i++)
        v[i] = u[i - 1] * u[i + 1] + u[i];
#pragma omp for schedule(static, 5) nowait
      for (long i = size - 1; i >= 0; i--)
        u[i] = sin(v[size - 1 - i]);
    }
  }
#pragma omp parallel for schedule(dynamic, 7) reduction(+ : sum)
  for (size_t i = 1; i < size - 1; i++)
    sum += u[i - 1] * u[i] * u[i + 1] / size;
  free(u);
  return sum;
}

static double reductions(const double *x, int n) {
  double sum = x[1], product = x[2], least = 1e9, most = -1e9, bins[3] = {0};
  float single = 0;
#pragma omp parallel for collapse(2) reduction(+ : sum, bins[ : 3]) reduction(* : product)         \
    reduction(min : least) reduction(max : most)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 9; j++) {
      const double term = sin(x[i] + 0.3 * j) * x[j % n];
      sum += term;
      product *= 1 + term / 9;
      least = fmin(least, term);
      most = term > most ? term : most;
      bins[j % 3] += term * term;
    }
#pragma omp parallel for simd reduction(+ : sum, single)
  for (int i = 0; i < n; i++)
    sum += x[i] * x[i] * most, single++;
  return sum * product + least * single + bins[0] * bins[2];
}

struct pair {
  double scale, shift;
};

static double private_data(const double *x, int n) {
  double factor = x[0] * x[1], last = 0, scratch[4], out[size];
  struct pair line = {x[2], x[3]}, lines[2] = {{x[0], x[1]}, {x[3], x[4]}};
#pragma omp parallel for firstprivate(factor, line) private(scratch) lastprivate(last) if (n > 9)
  for (int i = 0; i < size; i++) {
    memcpy(scratch, x + i % 2, (2 + i % 3) * sizeof *x);
    last = out[i] = factor * scratch[1] * line.scale + line.shift * scratch[0];
  }
#pragma omp parallel for firstprivate(factor, line) private(scratch) lastprivate(last)
  for (int i = 0; i < size; i++) {
    const struct pair own = lines[i % 2];
    memcpy(scratch, x + i % 2, (2 + i % 3) * sizeof *x);
    last = out[i] *= sin(factor * scratch[1] * own.scale + line.shift) / size;
  }
  for (int i = 0; i < size; i++)
    last += out[i];
  return last;
}

static double field[size], *older_scratch;

static __attribute__((noinline)) void smooth(double by) {
#pragma omp for
  for (int i = 0; i < size; i++)
    older_scratch[i] = field[i] + by * field[(i + size / 2) % size];
#pragma omp for
  for (int i = 0; i < size; i++)
    field[i] = sin(older_scratch[size - 1 - i]);
}

static double orphans_and_globals(const double *x, int n) {
  for (int i = 0; i < size; i++)
    field[i] = x[i % n];
  smooth(x[0]);
#pragma omp parallel
  for (int step = 0; step < 2; step++)
    smooth(x[step]);
  return field[3] * field[size - 2];
}

static double nested_regions(const double *x, int n) {
  double total = 0;
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < n; i++) {
    double *row = calloc(n, sizeof *row);
#pragma omp parallel num_threads(2)
    {
#pragma omp for
      for (int j = 0; j < n; j++)
        row[j] = x[i] * x[j];
#pragma omp for
      for (int j = 0; j < n; j++)
#pragma omp critical
        total += row[j] * row[n - 1 - j];
    }
    free(row);
  }
  return total;
}

int main(void) {
  double x[] = {1.3, -0.7, 1.1, 0.4, 0.9};
  older_scratch = malloc(sizeof field);
  omp_set_max_active_levels(2);
  CHECK_ON_THREADS(schedules, x, 5);
  CHECK_ON_THREADS(reductions, x, 5);
  CHECK_ON_THREADS(private_data, x, 5);
  CHECK_ON_THREADS(orphans_and_globals, x, 5);
  CHECK_ON_THREADS(nested_regions, x, 5);
  return CHECK_RESULT();
}
