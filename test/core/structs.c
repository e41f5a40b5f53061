// Structs that mix floats, doubles, integers and pointers, in each way that the ABI passes them.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
// RUN: %fluxion_cc -O1 %tape_all %s -o %t && %t
#include "check.h"

#define OUT_OF_LINE __attribute__((noinline))
struct two_floats {
  float a, b;
}; // one vector register
struct tagged {
  int tag;
  float value;
}; // one integer register
struct large {
  double d;
  int count;
  float f;
  const double *source;
  double tail[2];
}; // memory

OUT_OF_LINE static struct two_floats turn(struct two_floats p) {
  return (struct two_floats){p.a * p.b, p.a - p.b};
}
OUT_OF_LINE static struct tagged bump(struct tagged t) {
  return (struct tagged){t.tag + 1, t.value * t.value * t.tag};
}
OUT_OF_LINE static struct large advance(struct large s) {
  s.d *= s.source[s.count++] + s.f;
  s.tail[s.count % 2] += s.d;
  return s;
}

static double by_value(const double *x, int n) {
  const struct two_floats p = turn(turn((struct two_floats){x[0], x[1]}));
  const struct tagged t = bump(bump((struct tagged){n, x[2]}));
  struct large history[4] = {{x[0], 0, p.a, x, {t.value, p.b}}};
  for (int i = 1; i <= n; i++)
    history[i] = advance(history[i - 1]);
  return history[n].tail[0] * history[n].tail[1];
}

int main(void) {
  const double x[] = {0.9, -0.7, 0.6};
  CHECK_DERIVATIVES_WITH(by_value, x, 3, 4e-3, 1e-3);
  return CHECK_RESULT();
}
