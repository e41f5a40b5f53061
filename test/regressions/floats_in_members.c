// An alias tag says that these are integers and pointers, but they carry the bits of floats.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"
#include <stdint.h>

struct message {
  uint64_t boxed;
  void *context;
  uint32_t word;
};

static double carried(const double *x, int n) {
  struct message *all = malloc(n * sizeof *all);
  for (int i = 0; i < n; i++) {
    const float narrow = x[i];
    memcpy(&all[i].boxed, &x[i], sizeof *x);
    memcpy((void *)&all[i].context, &x[0], sizeof *x);
    memcpy(&all[i].word, &narrow, sizeof narrow);
  }
  double sum = 0;
  for (int i = 0; i < n; i++) {
    const struct message copy = {all[i].boxed, all[i].context, all[i].word};
    double a, b;
    float c;
    memcpy(&a, &copy.boxed, sizeof a);
    memcpy(&b, (const void *)&copy.context, sizeof b);
    memcpy(&c, &copy.word, sizeof c);
    sum += a * b * c;
  }
  free(all);
  return sum;
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.43};
  CHECK_DERIVATIVES_WITH(carried, x, 3, 1e-2, 1e-4);
  return CHECK_RESULT();
}
