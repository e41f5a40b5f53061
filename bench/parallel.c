// How gradients scale from one OpenMP thread to two, and what the gradient of `gemm` costs.
// Each time is the least wall-clock time of the rounds, whose number is the argument.
// Exits with 1 if a gradient disagrees with a finite difference.
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void __enzyme_autodiff(void *function, ...), omp_set_num_threads(int);

enum { PARTICLES = 2000, SIDE = 256, STEPS = 20, ORDER = 768, SIZE = 2 * ORDER * ORDER };
static double x[SIZE], dx[SIZE], product[ORDER * ORDER], seed[ORDER * ORDER];

static double gravity(const double *p) {
  double energy = 0;
#pragma omp parallel for reduction(+ : energy)
  for (int i = 0; i < PARTICLES; i++)
    for (int j = 0; j < PARTICLES; j++) {
      const double a = p[3 * i] - p[3 * j], b = p[3 * i + 1] - p[3 * j + 1],
                   c = p[3 * i + 2] - p[3 * j + 2];
      energy += 1 / sqrt(a * a + b * b + c * c + 0.1);
    }
  return energy / PARTICLES;
}

static double combustion(const double *first) {
  double *now = malloc(SIDE * SIDE * sizeof *now), *next = calloc(SIDE * SIDE, sizeof *next);
  double heat = 0;
  memcpy(now, first, SIDE * SIDE * sizeof *now);
  for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for
    for (int i = 1; i < SIDE - 1; i++)
      for (int k = i * SIDE + 1; k < (i + 1) * SIDE - 1; k++)
        next[k] = 0.6 * now[k] + 0.1 * (now[k - 1] + now[k + 1] + now[k - SIDE] + now[k + SIDE]) +
                  0.01 * exp(-1 / (2 + now[k]));
    double *old = now;
    now = next, next = old;
  }
#pragma omp parallel for reduction(+ : heat)
  for (int k = 0; k < SIDE * SIDE; k++)
    heat += now[k] * now[k];
  free(now), free(next);
  return heat;
}

static void multiply(const double *both, double *c) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, ORDER, ORDER, ORDER, 1, both, ORDER,
              both + ORDER * ORDER, ORDER, 0, c, ORDER);
}

static double gemm(const double *both) {
  multiply(both, product);
  return product[0];
}

static void gravity_gradient(void) { __enzyme_autodiff((void *)gravity, x, dx); }
static void combustion_gradient(void) { __enzyme_autodiff((void *)combustion, x, dx); }

static void gemm_gradient(void) {
  seed[0] = 1;
  __enzyme_autodiff((void *)multiply, x, dx, product, seed);
}

static const struct workload {
  const char *name;
  double (*primal)(const double *);
  void (*gradient)(void);
} workloads[] = {{"gravity", gravity, gravity_gradient},
                 {"combustion", combustion, combustion_gradient},
                 {"gemm", gemm, gemm_gradient}};

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static void check(const struct workload *w) {
  const int i = SIDE + 7;
  const double at = x[i], step = 1e-4;
  x[i] = at + step;
  const double above = w->primal(x);
  x[i] = at - step;
  const double slope = (above - w->primal(x)) / (2 * step);
  x[i] = at;
  memset(dx, 0, sizeof dx);
  w->gradient();
  if (!(fabs(dx[i] - slope) < 1e-5 * fabs(slope))) {
    fprintf(stderr, "the gradient of %s is %g, and should be %g\n", w->name, dx[i], slope);
    exit(1);
  }
}

int main(int argc, char **argv) {
  const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 30;
  if (rounds < 1) {
    fprintf(stderr, "usage: %s [ROUNDS]\n", argv[0]);
    return 2;
  }
  for (int i = 0; i < SIZE; i++)
    x[i] = sin(1.7 * i * i);
  puts("| Workload | Primal, ms | Gradient / primal | Primal's gain | Gradient's gain | Ratio of "
       "gains |");
  puts("| --- | ---: | ---: | ---: | ---: | ---: |");
  for (const struct workload *w = workloads; w < workloads + 3; w++) {
    const int most_threads = w->primal == gemm ? 1 : 2;
    double primal[] = {INFINITY, INFINITY}, gradient[] = {INFINITY, INFINITY};
    omp_set_num_threads(most_threads);
    check(w);
    for (int round = 0; round < rounds; round++)
      for (int extra = 0; extra < most_threads; extra++) {
        omp_set_num_threads(1 + extra);
        const double start = milliseconds();
        w->primal(x);
        const double middle = milliseconds();
        w->gradient();
        gradient[extra] = fmin(gradient[extra], milliseconds() - middle);
        primal[extra] = fmin(primal[extra], middle - start);
      }
    const double primal_gain = primal[0] / primal[1], gain = gradient[0] / gradient[1];
    printf("| %s | %.1f | %.2f |", w->name, primal[0], gradient[0] / primal[0]);
    printf(most_threads > 1 ? " %.2f | %.2f | %.2f |\n" : " | | |\n", primal_gain, gain,
           gain / primal_gain);
  }
}
