// Heap memory that is grown, swapped, linked and freed before the function returns.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

static double swapped_buffers(const double *x, int n) {
  double *now = malloc(n * sizeof *now), *next = calloc(n, sizeof *next);
  memcpy(now, x, n * sizeof *now);
  for (int size = n; size < 2 * n; size++) {
    next = realloc(next, (size + 1) * sizeof *next);
    for (int i = 0; i <= size; i++)
      next[i] = sin(now[i % size]) + now[(i + 1) % size] * x[i % n];
    double *old = now;
    now = next, next = old;
  }
  const double result = now[0] * now[2 * n - 1];
  free(now), free(next);
  return result;
}

struct node {
  int rank;
  double value;
  struct node *next;
};

static double linked_list(const double *x, int n) {
  struct node *head = NULL;
  for (int i = 0; i < n; i++) {
    struct node *fresh = malloc(sizeof *fresh);
    *fresh = (struct node){i + 1, x[i] * (head ? head->value : 1), head};
    head = fresh;
  }
  double sum = 0;
  while (head) {
    struct node *done = head;
    sum = sum * done->value + done->rank;
    head = done->next;
    free(done);
  }
  return sum;
}

int main(void) {
  const double x[] = {0.3, -0.7, 1.1, 0.4};
  CHECK_DERIVATIVES(swapped_buffers, x, 4);
  CHECK_DERIVATIVES(linked_list, x, 4);
  return CHECK_RESULT();
}
