// A batch condenses long formulas and keeps the directions of array loops apart, with the results
// of single calls.
// RUN: %fluxion_cc -O2 -fno-math-errno -Rpass=fluxion %s -o %t 2>%t.remarks && %t
// RUN: FileCheck %s --implicit-check-not='once for all' --implicit-check-not='apart' <%t.remarks
// RUN: %fluxion_cc -O0 %s -o %t && %t
#include "check.h"

extern int enzyme_dupv;
enum { N = 37, WIDTH = 8 };
typedef double pair __attribute__((vector_size(16)));

// Its slope is infinite where x[0] is x[1], unless they move together.
static void long_formula(double *x, double *y, int n) {
  (void)n;
  const double root = sqrt(x[0] - x[1]);
  pair p = {root, x[2]};
  x[2] = 5; // The tangent that was loaded is gone from memory.
  for (int i = 0; i < 4; i++) {
    p = p * __builtin_shufflevector(p, p, 1, 0) + 0.1 * p;
    p[0] = fmax(sin(p[0]), -p[1]) - p[1] * root;
  }
  // CHECK-DAG: speed.c:[[@LINE+1]]:{{.*}} works out this formula once for all directions
  y[0] = p[0] / (2 + p[1]);
}

// Each direction reads what it has just written.
static void arrays(double *x, double *y, int n) {
  for (int i = 1; i + 1 < n; i++)
    // CHECK-DAG: speed.c:[[@LINE+1]]:{{.*}} keeps the directions of this loop apart
    y[i] = x[i - 1] * x[i + 1] + x[0] * y[i - 1];
}

static void scattered(double *x, double *y, int n) {
  for (int i = 0; i < n; i++)
    y[i] = x[i * i % n] * x[i];
}

#define CHECK_DIRECTIONS(f, first)                                                                 \
  {                                                                                                \
    double x[2][N], y[2][N] = {0}, dx[2][WIDTH][N], dy[2][WIDTH][N] = {0};                         \
    for (int i = 0; i < N; i++) {                                                                  \
      x[0][i] = i ? cos(i) : first;                                                                \
      for (int k = 0; k < WIDTH; k++)                                                              \
        dx[0][k][i] = dx[1][k][i] = i < 2 && first == cos(1) ? k : sin(i + 3 * k);                 \
    }                                                                                              \
    memcpy(x[1], x[0], sizeof x[0]);                                                               \
    __enzyme_fwddiff_void(f, enzyme_width, WIDTH, enzyme_dupv, sizeof x[0], x[1], dx[0],           \
                          enzyme_dupv, sizeof y[0], y[0], dy[0], N);                               \
    for (int k = 0; k < WIDTH; k++) {                                                              \
      memcpy(x[1], x[0], sizeof x[0]);                                                             \
      __enzyme_fwddiff_void(f, x[1], dx[1][k], y[1], dy[1][k], N);                                 \
      for (int i = 0; i < N; i++) {                                                                \
        check_close(#f, k, dy[0][k][i], dy[1][k][i], 1e-12);                                       \
        check_close(#f " is finite", k, isfinite(dy[0][k][i]) != 0, 1, 0);                         \
      }                                                                                            \
    }                                                                                              \
  }

int main(void) {
  for (int round = 0; round < 2; round++) {
    const double first = round ? 0.9 : cos(1);
    CHECK_DIRECTIONS(long_formula, first)
    CHECK_DIRECTIONS(arrays, first)
    CHECK_DIRECTIONS(scattered, first)
  }
  return CHECK_RESULT();
}
