// UBSan's checks may go on after a report. They stay in a derivative, and are no obstacle to it.
// RUN: %fluxion_cc -O0 -fsanitize=undefined %s -o %t && %t 2> %t.said
// RUN: FileCheck %s --implicit-check-not="runtime error" < %t.said
// RUN: %fluxion_cc -O2 -fsanitize=undefined %s -o %t && %t 2> %t.said
// RUN: FileCheck %s --implicit-check-not="runtime error" < %t.said
// Nor are the counters of a profile.
// RUN: %fluxion_cc -fsanitize=undefined -fprofile-instr-generate=%t.profile %s -o %t && %t
#include "check.h"

#include <fluxion/checkpoints.h>
#include <fluxion/sparse.h>
#include <limits.h>

double __enzyme_autodiff(void *, ...);

typedef struct {
  double value;
  int count;
} State;

static void step(size_t i, void *data) {
  State *state = data;
  state->value *= state->value;
  // CHECK: undefined_behaviour.c:[[@LINE+1]]:{{.*}} runtime error: signed integer overflow
  state->count += (int)i;
}

static double eighth_power(double x) {
  State state = {x, INT_MAX};
  FLUXION_CHECKPOINT_FOR(step, &state, 3, 1);
  return state.value;
}

static double cubes(const double *x, void *count) {
  double sum = 0;
  for (int i = 0; i < *(int *)count; i++)
    sum += x[i] * x[i] * x[i];
  return sum;
}

int main(void) {
  CHECK_CLOSE(__enzyme_autodiff((void *)eighth_power, 2.0), 1024, 0);
  int count = 2;
  double x[] = {1, 2}, product[2];
  FLUXION_HESSIAN_PRODUCT(cubes, x, &count, count, x, product, NULL);
  CHECK_CLOSE(product[1], 24, 0);

  // Empty vectors have null pointers.
  count = 0;
  FLUXION_HESSIAN_PRODUCT(cubes, NULL, &count, 0, NULL, NULL, NULL);
  FLUXION_HESSIAN(cubes, NULL, &count, 0, NULL);
  fluxion_pattern *empty = FLUXION_HESSIAN_PATTERN(cubes, NULL, &count, 0);
  FLUXION_SPARSE_HESSIAN(cubes, NULL, &count, empty, NULL);
  CHECK_CLOSE(empty->colours, 0, 0);
  fluxion_free_pattern(empty);
  return CHECK_RESULT();
}
