// Memory in which the analysis cannot tell floats from doubles, and addresses with tags or rounding.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"
#include <stddef.h>
#include <stdint.h>

struct settings {
  double stiffness, mass;
  float damping;
};

static double by_offset(const double *x, int n) {
  static const size_t offsets[] = {offsetof(struct settings, stiffness),
                                   offsetof(struct settings, mass)};
  struct settings all[2] = {{.damping = 0.5f}};
  for (int i = 0; i < n; i++)
    *(double *)((char *)all + offsets[i % 2]) += x[i];
  all[n % 2] = all[0];
  return all[1].stiffness * all[1].mass * all[1].damping;
}

static double of_doubles(const void *data, int i) { return ((const double *)data)[i]; }
static double of_floats(const void *data, int i) { return ((const float *)data)[i]; }
static double product(double (*get)(const void *, int), const void *data, int n) {
  return n ? get(data, n - 1) * product(get, data, n - 1) : 1;
}

static double through_contexts(const double *x, int n) {
  float weights[] = {1, 2, 3};
  double copy[3];
  memcpy(copy, x, sizeof copy);
  return product(of_doubles, copy, 3) * product(of_floats, weights, 3) + product(of_doubles, x, n);
}

struct node {
  struct node *tagged;
  double value;
};

// NOLINTBEGIN(performance-no-int-to-ptr)
static void relink(struct node *from, const struct node *to) {
  from->tagged = (struct node *)((uintptr_t)to | ((uintptr_t)from->tagged & 1));
}

static double coloured(const double *x, int n) {
  char *block = malloc(n * sizeof(struct node) + 64);
  struct node *nodes = (struct node *)(((uintptr_t)block + 63) / 64 * 64);
  for (int i = 0; i < n; i++) {
    nodes[i] = (struct node){(struct node *)(uintptr_t)(i % 2), x[i]};
    relink(&nodes[i], i + 1 < n ? &nodes[i + 1] : NULL);
  }
  double sum = 0;
  for (struct node *at = nodes; at; at = (struct node *)((uintptr_t)at->tagged & ~(uintptr_t)1))
    sum = sum * at->value + ((uintptr_t)at->tagged & 1);
  free(block);
  return sum;
}
// NOLINTEND(performance-no-int-to-ptr)

int main(void) {
  const double x[] = {0.7, -1.3, 0.43, 2.11, -0.25};
  CHECK_DERIVATIVES(by_offset, x, 5);
  CHECK_DERIVATIVES(through_contexts, x, 5);
  CHECK_DERIVATIVES(coloured, x, 5);
  return CHECK_RESULT();
}
