// Floats that are only copied stay floats when they pass through a buffer that also holds integers.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include <stdlib.h>
#include <string.h>

void __enzyme_autodiff(void *, ...);
void __enzyme_fwddiff(void *, ...);
extern int enzyme_const;

static long sum_of_squares(long *buffer, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++)
    buffer[i] = i;
  for (int i = 0; i < n; i++)
    sum += buffer[i] * buffer[buffer[i]];
  return sum;
}

static void typed_source(const double *x, void *y, int n) {
  void *buffer = malloc(n * sizeof *x);
  memcpy(buffer, &x[sum_of_squares(buffer, n) % 2], n * sizeof *x);
  memcpy(y, buffer, n * sizeof *x);
  free(buffer);
}

static void typed_target(const char *x, double *y, int n) {
  void *buffer = malloc(n * sizeof *y);
  memcpy(buffer, x + (sum_of_squares(buffer, n) % 2 * sizeof *y), n * sizeof *y);
  memcpy(&y[n - 3], buffer, n * sizeof *y);
  free(buffer);
}

#define CHECK_SHIFT(f)                                                                             \
  {                                                                                                \
    double x[] = {10, 20, 30, 40}, dx[] = {1, 2, 3, 4}, y[3], dy[3] = {0};                         \
    __enzyme_fwddiff((void *)f, x, dx, y, dy, enzyme_const, n);                                    \
    wrong |= dy[0] != 2 || dy[1] != 3 || dy[2] != 4;                                               \
    __enzyme_autodiff((void *)f, x, dx, y, dy, enzyme_const, n);                                   \
    wrong |= dx[0] != 1 || dx[1] != 4 || dx[2] != 6 || dx[3] != 8;                                 \
  }

int main(void) {
  int n = 3, wrong = 0;
  CHECK_SHIFT(typed_source)
  CHECK_SHIFT(typed_target)
  return wrong;
}
