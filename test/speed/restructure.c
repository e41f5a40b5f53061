// Second sweeps are reordered only where their iterations are independent.
// RUN: %fluxion_cc -O2 -Rpass=fluxion %s -o %t 2> %t.remarks && %t
// RUN: grep -E 'remark: (gathers|runs .* forwards)' %t.remarks | sort -t: -k2n -u \
// RUN:   | FileCheck %s --implicit-check-not=remark
// RUN: %fluxion_cc -O1 -Rpass=fluxion %tape_all %s -o %t 2> %t.remarks && %t
// RUN: not grep -E 'remark: (gathers|runs .* forwards)' %t.remarks
#include "check.h"

enum { SIZE = 23 };

// Whether `from` and `to` overlap is known only at run time.
static void smooth(const double *from, double *to, int n) {
  // CHECK: restructure.c:[[#@LINE+1]]:{{.*}} runs this loop's second sweep forwards
  for (int i = 2; i < n - 1; i++)
    // CHECK: restructure.c:[[#@LINE+1]]:{{.*}} gathers the additions of this stencil
    to[i] = from[i - 2] * from[i + 1] - from[i];
}

// GVN could carry `y[i + 1]` over to the next iteration, which would chain the iterations together.
static double ring(const double *x, int n) {
  double y[SIZE], rate[SIZE] = {0};
  memcpy(y, x, sizeof y);
  rate[1] = y[2] * y[0];
  // CHECK: restructure.c:[[#@LINE+1]]:{{.*}} runs this loop's second sweep forwards
  for (int i = 2; i < n - 1; i++)
    // CHECK: restructure.c:[[#@LINE+1]]:{{.*}} gathers the additions of this stencil
    rate[i] = (y[i + 1] - y[i - 2]) * y[i - 1] - y[i];
  return rate[n / 2] * rate[1] + rate[n - 2];
}

// Each iteration reads what an earlier one wrote.
static void recur(double *y, int n) {
  for (int i = 3; i < n; i++)
    y[i] = y[i - 3] * y[i - 2] + y[i];
}

static void check_smooth(int shift, int n) {
  double y[3 * SIZE], dy[3 * SIZE], want[3 * SIZE], old[3 * SIZE][2];
  for (int i = 0; i < 3 * SIZE; i++)
    y[i] = sin(i), want[i] = dy[i] = cos(3 * i);
  double z[3 * SIZE];
  memcpy(z, y, sizeof z);
  double *from = z + SIZE, *to = from + shift, *dfrom = want + SIZE, *dto = dfrom + shift;
  for (int i = 2; i < n - 1; i++) {
    old[i][0] = from[i - 2], old[i][1] = from[i + 1];
    to[i] = from[i - 2] * from[i + 1] - from[i];
  }
  for (int i = n - 2; i >= 2; i--) {
    const double d = dto[i];
    dto[i] = 0, dfrom[i - 2] += d * old[i][1], dfrom[i + 1] += d * old[i][0], dfrom[i] -= d;
  }
  __enzyme_autodiff_void((void *)smooth, y + SIZE, dy + SIZE, y + SIZE + shift, dy + SIZE + shift,
                         n);
  for (int i = 0; i < 3 * SIZE; i++)
    CHECK_CLOSE(dy[i], want[i], 1e-12);
}

int main(void) {
  for (int shift = -SIZE; shift <= SIZE; shift++)
    for (int n = 3; n <= SIZE; n++)
      check_smooth(shift, n);

  double x[SIZE];
  for (int i = 0; i < SIZE; i++)
    x[i] = sin(i + 1);
  CHECK_DERIVATIVES(ring, x, SIZE);

  double y[] = {2, 3, 5, 1, 1, 1, 1}, dy[] = {0, 0, 0, 0, 0, 0, 1};
  __enzyme_autodiff_void((void *)recur, y, dy, 7);
  const double want[] = {48, 67, 21, 16, 7, 0, 1};
  for (int i = 0; i < 7; i++)
    CHECK_CLOSE(dy[i], want[i], 0);
  return CHECK_RESULT();
}
