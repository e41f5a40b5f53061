// Derivatives and the runtime under the sanitizers: nothing leaks from many gradients, from dropped
// closures, or from exceptions that leave a request.
// RUN: %fluxion_cxx -O1 -fsanitize=address,undefined -fno-sanitize-recover=all %s -o %t && %t
#include "check.h"

#include <fluxion/fluxion.hpp>
#include <memory>

static double walk(double x, int steps) {
  const std::unique_ptr<double[]> path(new double[steps + 1]);
  path[0] = x;
  for (int i = 0; i < steps; i++)
    path[i + 1] = path[i] * sin(path[i / 2]) + x;
  if (x < 0)
    throw steps;
  return path[steps];
}

// The C interface keeps the tangents of such arrays on the heap.
void spread(double x, double *path, int steps) { path[0] = walk(x, steps); }
void spread_vjp(double x, double *path, int steps, fluxion_map *map);
void spread_forward(double x, double dx, double *path, double *dpath, int steps);
FLUXION_DERIVE(spread, "wrt(0) out(1: double[arg 2])", vjp, spread_vjp);
FLUXION_DERIVE(spread, "wrt(0) out(1: double[arg 2])", pushforward, spread_forward);

int main() {
  for (int call = 0; call < 1000000; call++)
    CHECK_CLOSE(fluxion::gradient(walk, 0.5, 1), sin(0.5) + 0.5 * cos(0.5) + 1, 1e-15);

  const double slope = fluxion::derivative(walk, 0.25, 3000);
  int caught = 0;
  for (int call = 0; call < 30; call++) {
    const auto dropped = fluxion::pullback(walk, 0.5, 3000);
    const auto used = fluxion::pullback(walk, 0.25, 3000);
    CHECK_CLOSE(used(1.0), slope, 1e-12);
    try {
      double path[8] = {}, dpath[8] = {};
      fluxion_map map = nullptr;
      if (call < 3)
        spread_vjp(-0.5, path, 8, &map);
      else if (call < 6)
        spread_forward(-0.5, 1, path, dpath, 8);
      else if (call % 3 == 0)
        CHECK_CLOSE(fluxion::gradient(walk, -0.5, 3000), NAN, 0);
      else if (call % 3 == 1)
        CHECK_CLOSE(fluxion::derivative(walk, -0.5, 3000), NAN, 0);
      else
        CHECK_CLOSE(fluxion::pullback(walk, -0.5, 3000)(1.0), NAN, 0);
    } catch (int) {
      caught++;
    }
  }
  CHECK_CLOSE(caught, 30, 0);
  return CHECK_RESULT();
}
