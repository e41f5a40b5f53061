// Tries every operation in both modes: against finite differences of its long double version at
// ordinary points, and against exact slopes at edges. operations.h says how to choose the type.
#include "operations.h"

#include <stdio.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

// A power of two whose square overflows.
#define LARGE                                                                                      \
  _Generic((scalar)0, _Float16: 0x1p10L, float: 0x1p100L, double: 0x1p900L, default: 0x1p9000L)
#define TOLERANCE _Generic((scalar)0, _Float16: 1e-2L, float: 1e-5L, default: 1e-11L)

struct sample {
  long double at[INPUTS];
  long double slope[OUTPUTS][INPUTS];
};

// Exact in every type, and away from all kinks, poles and branch cuts.
static const long double points[][INPUTS] = {
    {0.3125, 0.6875, -1.25, 0.75},  {-0.4375, 1.1875, 0.5, -1.5},  {1.8125, -0.5625, 2, 0.25},
    {2.6875, 1.4375, 0.75, -0.625}, {-1.6875, -0.9375, 1.5, 1.25}, {3.3125, 2.375, -0.75, 0.5},
    {0.8125, 0.1875, 1.75, -1}};

static int failures;

static void compare(const struct operation *op, const char *mode, const struct sample *sample,
                    int output, int input, long double got, long double floor) {
  const long double want = sample->slope[output][input];
  if (got == want || (isnan(got) && isnan(want)) ||
      (isfinite(want) && fabsl(got - want) <= TOLERANCE * fmaxl(floor, fabsl(want))))
    return;
  failures++;
  printf("%s(%Lg, %Lg), %s: result %d has slope %.18Lg in operand %d, not %.18Lg\n", op->name,
         sample->at[0], sample->at[1], mode, output, got, input, want);
}

// A seed that differs from lane to lane, and scales without rounding.
static scalar seed(int lane) { return (scalar)(lane % 2 ? -0.5 : 2); }

static scalar *lanes(real *value) { return (scalar *)value; }

// Lane i holds the sample `first + i`. Errors are relative, but absolute below `floor`.
static void try_modes(const struct operation *op, const struct sample *samples, int count,
                      int first, int outputs, long double floor) {
  for (int output = 0; output < outputs; output++)
    for (int input = 0; input < INPUTS; input++) {
      real in[INPUTS], out[OUTPUTS];
      real direction[INPUTS] = {}, tangent[OUTPUTS] = {};
      real gradient[INPUTS] = {}, cotangent[OUTPUTS] = {};
      for (int lane = 0; lane < LANES; lane++) {
        for (int i = 0; i < INPUTS; i++)
          lanes(&in[i])[lane] = (scalar)samples[(first + lane) % count].at[i];
        lanes(&direction[input])[lane] = lanes(&cotangent[output])[lane] = seed(lane);
      }
      op->forward(in, direction, out, tangent);
      op->reverse(in, gradient, out, cotangent);
      for (int lane = 0; lane < LANES; lane++) {
        const struct sample *sample = &samples[(first + lane) % count];
        const long double scale = seed(lane);
        compare(op, "forward", sample, output, input, lanes(&tangent[output])[lane] / scale, floor);
        compare(op, "reverse", sample, output, input, lanes(&gradient[input])[lane] / scale, floor);
      }
    }
}

// Fills in the slopes by central differences of sixth order. Returns 0 outside the domain.
static int take_differences(const struct operation *op, struct sample *sample) {
  static const long double step = 0x1p-12L, weights[] = {-1, 9, -45, 0, 45, -9, 1};
  for (int input = 0; input < INPUTS; input++)
    for (int k = 0; k < COUNT(weights); k++) {
      long double in[INPUTS], out[OUTPUTS];
      memcpy(in, sample->at, sizeof in);
      in[input] += (k - 3) * step;
      op->oracle(in, out);
      if (!isfinite(out[0]))
        return 0;
      for (int output = 0; output < OUTPUTS; output++)
        sample->slope[output][input] += weights[k] * out[output] / (60 * step);
    }
  return 1;
}

static void try_points(const struct operation *op) {
  struct sample samples[COUNT(points)];
  int count = 0;
  for (int i = 0; i < COUNT(points); i++) {
    samples[count] = (struct sample){};
    memcpy(samples[count].at, points[i], sizeof points[i]);
    count += take_differences(op, &samples[count]);
  }
  if (count < 3) {
    failures++;
    printf("%s has only %d points in its domain\n", op->name, count);
  }
  for (int first = 0; first < count; first++)
    try_modes(op, samples, count, first, OUTPUTS, 1);
}

static void try_edge(const struct operation *op, struct sample sample) {
  if (op->name)
    try_modes(op, &sample, 1, 0, 1, 0);
}

int main(void) {
  for (int i = 0; i < COUNT(operations); i++)
    try_points(operations[i]);
#define EDGE(name, x, y, dx, dy) try_edge(&try_##name, (struct sample){{x, y, 2}, {{dx, dy}}});
#include "edges.def"
  printf("%d operations, %d wrong slopes\n", COUNT(operations), failures);
  return failures != 0;
}
