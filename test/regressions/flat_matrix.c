// `a[0][i]` walks all rows of a matrix.
// RUN: %fluxion_cc -O0 %s -lm -o %t && %t
// RUN: %fluxion_cc -O2 %s -lm -o %t && %t
#include "check.h"

struct frame {
  int tag;
  double m[2][3];
  float scale;
};

static double plain[2][3], started[12][3] = {{1}};
static struct frame fixed;

#define FILL_AND_READ(a)                                                                           \
  for (int i = 0; i < n; i++)                                                                      \
    (a)[0][i] = x[i] * x[1];                                                                       \
  return (a)[1][0] * (a)[1][2]

static double local(const double *x, int n) {
  double a[2][3];
  FILL_AND_READ(a);
}

static double cube(const double *x, int n) {
  double a[2][2][2];
  for (int i = 0; i < n; i++)
    a[0][0][i] = x[i] * x[1];
  return a[0][1][1] * a[1][0][1];
}

static double member(const double *x, int n) {
  struct frame f;
  FILL_AND_READ(f.m);
}

static double in_union(const double *x, int n) {
  union {
    long words[8];
    double m[2][3];
  } u;
  FILL_AND_READ(u.m);
}

static double rows(const double *x, int n) {
  static double whole[2][3];
  double (*a)[3] = whole;
  FILL_AND_READ(a);
}

static double global(const double *x, int n) { FILL_AND_READ(plain); }
static double initialized(const double *x, int n) { FILL_AND_READ(started); }
static double global_member(const double *x, int n) { FILL_AND_READ(fixed.m); }

int main(void) {
  double x[6] = {0.3, -0.7, 1.1, 0.5, 0.9, -1.3};
  CHECK_DERIVATIVES(local, x, 6);
  CHECK_DERIVATIVES(cube, x, 6);
  CHECK_DERIVATIVES(member, x, 6);
  CHECK_DERIVATIVES(in_union, x, 6);
  CHECK_DERIVATIVES(rows, x, 6);
  CHECK_DERIVATIVES(global, x, 6);
  CHECK_DERIVATIVES(initialized, x, 6);
  CHECK_DERIVATIVES(global_member, x, 6);
  return CHECK_RESULT();
}
