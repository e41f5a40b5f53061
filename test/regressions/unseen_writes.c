// Constants that code out of sight changes cannot be read again in the second sweep.
// RUN: %cc -DELSEWHERE -c %s -o %t.o
// RUN: %fluxion_cc -O0 %s %t.o -pthread -o %t && %t
// RUN: %fluxion_cc -O2 %s %t.o -pthread -o %t && %t
// RUN: not %fluxion_cc -DMARKED -c %s -o %t.o 2>&1 | FileCheck %s
void set_weight(double value), adapt(void), refill(void);
extern void (*const keep)(double *);
extern double gain;

#ifdef ELSEWHERE
double gain = 1;
static double *kept;
static void remember(double *weights) { kept = weights; }
void (*const keep)(double *) = remember;
void refill(void) { kept[0] = gain = 7; }
void adapt(void) { set_weight(7); }
#else
#include "check.h"

#include <fluxion/checkpoints.h>
#include <fluxion/fluxion.h>
#include <pthread.h>
#include <stdatomic.h>

static double hidden[2] = {2, 3};
double shared[2] = {2, 3};

void set_weight(double value) { hidden[0] = value; }

static double weighted(const double *weights, const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += weights[i] * x[i];
  return sum;
}

static double by_callback(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += hidden[i] * x[i];
  adapt();
  return sum * sum;
}

static double square(double x) { return hidden[0] = shared[0] = 7, x * x; }
static double square_forward(double x, double dx, double *dy) {
  return *dy = 2 * x * dx, square(x);
}
FLUXION_RULE(square, "wrt(0)", pushforward, square_forward);

static double by_rule(const double *x, int n) { return square(weighted(shared, x, n)); }

static double by_kept_pointer(const double *x, int n) {
  double weights[2] = {2, 3};
  keep(weights);
  const double sum = weighted(weights, x, n);
  refill();
  return sum * sum;
}

static double twice(double x) { return 2 * x; }
static double apply(double (*f)(double), double x) { return shared[0] = f(4), x; }
static double apply_vjp(double (*f)(double), double x, fluxion_map *map) {
  return *map = fluxion_make_map(NULL, NULL), apply(f, x);
}
static void apply_pullback(fluxion_map map, double seed, double *dx) { (void)map, *dx += seed; }
FLUXION_RULE(apply, "wrt(1)", vjp, apply_vjp);
FLUXION_RULE(apply, "wrt(1)", pullback, apply_pullback);

static double by_rule_with_callback(const double *x, int n) {
  const double sum = weighted(shared, x, n);
  return apply(twice, sum * sum);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int stage;

static void *update(void *unused) {
  while (stage != 1) {
  }
  pthread_mutex_lock(&lock);
  shared[0] = 7;
  pthread_mutex_unlock(&lock);
  stage = 2;
  return unused;
}

static double by_thread(const double *x, int n) {
  pthread_mutex_lock(&lock);
  const double sum = weighted(shared, x, n);
  pthread_mutex_unlock(&lock);
  atomic_store_explicit(&stage, 1, memory_order_relaxed);
  while (atomic_load_explicit(&stage, memory_order_relaxed) != 2) {
  }
  return sum * sum;
}

static double by_tokens(const double *x, int n) {
  char text[] = "1,2,3";
  double sum = 0;
  strtok(text, ",");
  for (int i = 0; i < n; i++)
    sum = 0.5 * sum + text[i] * x[i];
  strtok(NULL, ",");
  return sum;
}

#define CHECK_GRADIENT(f)                                                                          \
  do {                                                                                             \
    double slopes[2] = {0};                                                                        \
    const volatile int two = 2;                                                                    \
    hidden[0] = shared[0] = 2;                                                                     \
    __enzyme_autodiff_void((void *)f, x, slopes, two);                                             \
    CHECK_CLOSE(slopes[0], 20, 0), CHECK_CLOSE(slopes[1], 30, 0);                                  \
  } while (0)

int main(void) {
  const double x[] = {1, 1, 1, 1};
  CHECK_GRADIENT(by_callback);
  CHECK_GRADIENT(by_rule);
  CHECK_GRADIENT(by_kept_pointer);
  CHECK_GRADIENT(by_rule_with_callback);
  pthread_t other;
  pthread_create(&other, NULL, update, NULL);
  CHECK_GRADIENT(by_thread);
  pthread_join(other, NULL);
  const volatile int four = 4;
  CHECK_DERIVATIVES(by_tokens, x, four);
  return CHECK_RESULT();
}

#ifdef MARKED
static void step(size_t index, void *x) { *(double *)x *= hidden[0] + (double)index; }

// CHECK-DAG: 'adapt' may change or free the state of a checkpoint
static double marked_then_callback(double x) {
  FLUXION_CHECKPOINT_FOR(step, &x, 3, 2);
  adapt();
  return x;
}

// CHECK-DAG: 'marked_then_rule': a rule may change or free the state of a checkpoint
static double marked_then_rule(double x) {
  FLUXION_CHECKPOINT_FOR(step, &x, 3, 2);
  return square(x);
}

static double same(double x) { return refill(), x; }
static double same_forward(double x, double dx, double *dy) { return *dy = dx, same(x); }
FLUXION_RULE(same, "wrt(0)", pushforward, same_forward);

static void amplify(size_t index, void *x) { *(double *)x *= gain + (double)index; }

// CHECK-DAG: 'marked_then_library': a rule may change or free the state of a checkpoint
static double marked_then_library(double x) {
  FLUXION_CHECKPOINT_FOR(amplify, &x, 3, 2);
  return same(x);
}

double slopes(double x) {
  return __enzyme_autodiff_double((void *)marked_then_library, x) +
         __enzyme_autodiff_double((void *)marked_then_callback, x) +
         __enzyme_autodiff_double((void *)marked_then_rule, x);
}
#endif
#endif
