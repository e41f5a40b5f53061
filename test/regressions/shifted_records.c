// An overlapping move of structs whose size is no multiple of 16, as in an insertion or an erasure.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

struct record {
  double first, second;
  long key;
};

static double insert_and_erase(const double *x, int n) {
  struct record *all = malloc(n * sizeof *all);
  for (int i = 0; i < n; i++) {
    memmove(all + 1, all, i * sizeof *all);
    all[0] = (struct record){x[i], sin(x[i]), i};
  }
  memmove(all, all + 1, (n - 1) * sizeof *all);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += all[i].first * all[i].second * (double)(all[i].key + i * i);
  free(all);
  return sum;
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.4, 1.2, 0.9, -0.2};
  CHECK_DERIVATIVES(insert_and_erase, x, 6);
  return CHECK_RESULT();
}
