// Factorizations and solves, with pivoting, both halves, transposes, and tall and wide matrices.
// RUN: %fluxion_cc -O2 %s -lopenblas -o %t && %t
// RUN: %fluxion_cc -O0 -DSINGLE %s -lopenblas -o %t && %t
#include "Inputs/precision.h"
#include "check.h"

void F(potrf)(const char *, int *, REAL *, int *, int *, size_t);
void F(potrs)(const char *, int *, int *, REAL *, int *, REAL *, int *, int *, size_t);
void F(getrf)(int *, int *, REAL *, int *, int *, int *);
void F(getrs)(const char *, int *, int *, REAL *, int *, int *, REAL *, int *, int *, size_t);
void F(gesv)(int *, int *, REAL *, int *, int *, REAL *, int *, int *);

enum { LD = 5, BLOCK = 25, SIZE = 2 * BLOCK };
static int flag, m, n;

static void call(REAL *a, int routine) {
  int ld = LD, info, pivots[LD] = {3, 2, 4, 4};
  switch (routine) {
  case 0:
    F(potrf)(flag ? "U" : "L", &n, a, &ld, &info, 1);
    break;
  case 1:
    F(potrs)(flag ? "U" : "L", &n, &m, a, &ld, a + BLOCK, &ld, &info, 1);
    break;
  case 2:
    F(getrs)(flag ? "T" : "N", &(int){4}, &m, a, &ld, pivots, a + BLOCK, &ld, &info, 1);
    break;
  case 3:
    F(getrf)(&m, &n, a, &ld, pivots, &info);
    break;
  default:
    F(gesv)(&n, &m, a, &ld, pivots, a + BLOCK, &ld, &info);
  }
  for (int i = 0; i < SIZE; i++)
    a[i] = -a[i];
}

#include "Inputs/directions.h"

// A factorization that fails and is thrown away adds nothing.
static double with_retry(const double *x, int size) {
  for (double shift = 0;; shift += 4) {
    REAL a[] = {x[0] + shift, x[1], x[1], x[size - 1] + shift};
    int two = 2, info;
    F(potrf)("L", &two, a, &two, &info, 1);
    if (info == 0)
      return a[3] * a[3];
  }
}

int main(void) {
  static const char *const names[] = {"potrf", "potrs", "getrs", "getrf", "gesv"};
  for (int routine = 0; routine < 5; routine++)
    for (int choice = 0; choice < 32; choice++) {
      flag = choice / 16, m = 1 + choice % 4, n = 1 + choice / 4 % 4;
      REAL point[SIZE];
      for (int i = 0; i < SIZE; i++)
        point[i] = 0.5 * sin(1.7 * i * i);
      // For LU the large elements lie off the diagonal, so that rows are swapped.
      for (int j = 0, rows = routine == 3 ? m : n; j < 4; j++)
        point[j * LD + (routine < 3 ? j : (j + 1) % rows)] += 4;
      check_direction(names[routine], routine, point);
    }
  double x[] = {-2, 1, 3}, dx[] = {0, 0, 0};
  __enzyme_autodiff_void((void *)with_retry, x, dx, 3);
  CHECK_CLOSE(dx[0], 0.25, 1e-6);
  CHECK_CLOSE(dx[1], -1, 1e-6);
  CHECK_CLOSE(dx[2], 1, 1e-6);
  return CHECK_RESULT();
}
