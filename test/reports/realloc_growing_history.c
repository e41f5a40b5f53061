// A buffer of active values grows with realloc inside a loop of data-dependent length.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

typedef struct {
  double *values;
  size_t count, capacity;
} History;

static void append(History *history, double value) {
  if (history->count == history->capacity) {
    history->capacity = history->capacity ? 2 * history->capacity : 2;
    history->values = realloc(history->values, history->capacity * sizeof(double));
    if (!history->values)
      abort();
  }
  history->values[history->count++] = value;
}

static double decay_correlation(const double *x, int n) {
  History history = {0};
  for (double level = x[0]; level > 0.1; level *= x[n - 1])
    append(&history, level);
  double sum = 0;
  for (size_t i = 0; i < history.count; i++)
    sum += history.values[i] * sin(history.values[history.count - 1 - i]);
  free(history.values);
  return sum;
}

int main(void) {
  const double x[] = {2.0, 0.75};
  CHECK_DERIVATIVES(decay_correlation, x, 2);
  return CHECK_RESULT();
}
