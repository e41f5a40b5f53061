// Doubles and mixed records are cleared, copied and swapped by helpers that see only bytes.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

typedef struct {
  int id;
  double weight;
  char tag;
  double position[2];
} Record;

__attribute__((noinline)) void *duplicate(const void *from, size_t size) {
  return memcpy(malloc(size), from, size);
}

__attribute__((noinline)) void exchange(void *a, void *b, size_t size) {
  unsigned char held[64];
  memcpy(held, a, size);
  memcpy(a, b, size);
  memcpy(b, held, size);
}

static double moment(const double *x, int n) {
  double *own = duplicate(x, n * sizeof *x);
  Record records[2];
  memset(records, 0, sizeof records);
  for (int i = 0; i < 2; i++) {
    records[i].id = i + 1;
    records[i].weight = own[3 * i] * own[3 * i];
    memcpy(records[i].position, own + 3 * i + 1, sizeof records[i].position);
  }
  free(own);
  exchange(&records[0], &records[1], sizeof(Record));
  return records[0].id * records[0].weight * records[1].position[0] +
         records[1].weight * sin(records[0].position[1]);
}

int main(void) {
  const double x[] = {0.9, -0.4, 0.6, 1.3, 0.2, -0.7};
  CHECK_DERIVATIVES(moment, x, 6);
  return CHECK_RESULT();
}
