// A marked loop has the unmarked gradient and leaves the same memory, for every count and budget.
// RUN: %fluxion_cc -std=c11 -Wall -Wextra -pedantic -Werror -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

#include <fluxion/checkpoints.h>
#include <stdbool.h>

enum { N = 5 };
static int steps_taken;

struct run {
  double *now, *next; // These change places.
  const double *rates;
  double cost;
  size_t count;
  unsigned seed;
};

static void step(size_t index, void *data) {
  struct run *run = data;
  double *pull = malloc(N * sizeof *pull);
  for (int i = 0; i < N; i++)
    pull[i] = sin(run->now[(i + 1) % N] + (double)index) * run->rates[i];
  for (int i = N - 1; i >= 0; i--)
    run->next[i] = run->now[i] + 0.1 * pull[i];
  free(pull);
  run->seed = run->seed * 1103515245 + 12345;
  run->next[(run->seed >> 16) % N] *= 0.9;
  run->cost += run->now[0] * run->next[1];
  double *const old = run->now;
  run->now = run->next;
  run->next = old;
  steps_taken++;
}

static bool step_until(size_t index, void *data) {
  step(index, data);
  return index + 1 < ((struct run *)data)->count;
}

static void one_step(void *data) { step(7, data); }

// The state lies in the caller's memory, in a block that is freed, and in this function's frame.
#define DEFINE_MODEL(name, LOOP, CALL)                                                             \
  static double name##_part(double *u, double *rates, size_t count, size_t budget) {               \
    double *spare = calloc(N, sizeof *spare);                                                      \
    struct run run = {u, spare, rates, 0, count, 1};                                               \
    (void)budget;                                                                                  \
    CALL;                                                                                          \
    rates[1] *= u[0];                                                                              \
    LOOP;                                                                                          \
    rates[2] = cos(run.now[2]);                                                                    \
    const double result = run.cost + run.now[3] * run.next[4];                                     \
    free(spare);                                                                                   \
    return result;                                                                                 \
  }                                                                                                \
  static double name(double *u, size_t count, size_t budget) {                                     \
    double total = 0;                                                                              \
    for (size_t round = 0; round <= count % 2; round++)                                            \
      total += name##_part(u, u + N, count, budget);                                               \
    return total * total;                                                                          \
  }

DEFINE_MODEL(plain, for (size_t i = 0; i < count; i++) step(i, &run), one_step(&run))
DEFINE_MODEL(counted, FLUXION_CHECKPOINT_FOR(step, &run, count, budget),
             FLUXION_CHECKPOINT(one_step, &run))
DEFINE_MODEL(open_ended, if (count) FLUXION_CHECKPOINT_WHILE(step_until, &run, budget),
             one_step(&run))
DEFINE_MODEL(cut_short, FLUXION_CHECKPOINT_FOR(step_until, &run, 3 * count, budget), one_step(&run))

// Its first two parameters go straight into a struct, and are still two arguments of a request.
static double one_call(double *now, double *next, const double *rates) {
  struct run run = {now, next, rates, 0, 0, 1};
  FLUXION_CHECKPOINT(one_step, &run);
  return run.now[1] + run.next[2];
}

static void check_one_call(void) {
  double now[N] = {0}, next[N], rates[N] = {0}, d_now[N] = {0}, d_next[N] = {0};
  __enzyme_autodiff_void(__extension__(void *) one_call, now, d_now, next, d_next, enzyme_const,
                         rates);
  CHECK_CLOSE(d_now[2], 1, 0);
}

struct outcome {
  double u[2 * N], du[2][2 * N];
  int steps;
};

// The shadow of `u` seeds what the model leaves there.
#define RUN(outcome, request, ...)                                                                 \
  for (int i = 0; i < 2 * N; i++)                                                                  \
    outcome.u[i] = cos(i), outcome.du[0][i] = outcome.du[1][i] = 0.1 * i;                          \
  steps_taken = 0;                                                                                 \
  request(__VA_ARGS__, count, budget);                                                             \
  outcome.steps = steps_taken

static void compare(const char *what, const struct outcome *got, const struct outcome *want) {
  check_close(what, -1, got->steps, want->steps, 0);
  for (int i = 0; i < 2 * N; i++) {
    check_close(what, i, got->u[i], want->u[i], 1e-13);
    check_close(what, i, got->du[0][i], want->du[0][i], 1e-11);
  }
}

#define CHECK_MODEL(request, ...)                                                                  \
  RUN(got, request, __extension__(void *) __VA_ARGS__);                                            \
  compare(#__VA_ARGS__, &got, &want)

int main(void) {
  check_one_call();
  for (size_t count = 0; count < 40; count += 1 + count / 5)
    for (size_t budget = 1; budget < 60; budget += 1 + budget / 3) {
      struct outcome got, want;
      RUN(want, __enzyme_autodiff_void, __extension__(void *) plain, want.u, want.du[0]);
      CHECK_MODEL(__enzyme_autodiff_void, counted, got.u, got.du[0]);
      CHECK_MODEL(__enzyme_autodiff_void, open_ended, got.u, got.du[0]);
      CHECK_MODEL(__enzyme_autodiff_void, cut_short, got.u, got.du[0]);
      CHECK_MODEL(__enzyme_autodiff_void, counted, enzyme_width, 2, got.u, got.du[1], got.du[0]);
      RUN(want, __enzyme_fwddiff_void, __extension__(void *) plain, want.u, want.du[0]);
      CHECK_MODEL(__enzyme_fwddiff_void, counted, got.u, got.du[0]);
    }
  return CHECK_RESULT();
}
