// A struct of three floats passed and returned in packed registers, mixed with double arithmetic.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

typedef struct {
  float x, y, z;
} Vec3;

__attribute__((noinline)) Vec3 cross(Vec3 a, Vec3 b) {
  return (Vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static double torque_measure(const double *x, int n) {
  Vec3 arm = {(float)x[0], (float)x[1], (float)x[2]};
  for (int i = 3; i + 2 < n; i += 3)
    arm = cross(arm, (Vec3){(float)x[i], (float)x[i + 1], (float)x[i + 2]});
  return x[0] * arm.x + 0.5 * arm.y * arm.y - arm.z;
}

int main(void) {
  const double x[] = {0.5, -0.8, 0.3, 0.9, 0.2, -0.6, -0.4, 0.7, 1.0};
  CHECK_DERIVATIVES_WITH(torque_measure, x, 9, 2e-2, 1e-4);
  return CHECK_RESULT();
}
