// Calls what typing.ll emits. A struct of two scalars is returned as IR returns a pair.
#include "check.h"
#include <fluxion/fluxion.h>
#include <stdbool.h>

typedef struct {
  double value;
  fluxion_map map;
} Made;
typedef struct {
  double a, b;
} Doubles;
typedef struct {
  double a;
  float b;
} Mixed;
typedef struct {
  float a;
  double self;
} SelfLast;
typedef struct {
  long tag;
  double value;
} Tagged;

Made plain_jvp(double, float), plain_vjp(double, float);
double plain_df(fluxion_map, double, float), plain_gradient(double, double *, float, float *);
Mixed plain_pb(fluxion_map, double);
Doubles plain_forward(double, double, float, float);
fluxion_map out_jvp(double, float *), out_vjp(double, float *);
fluxion_map inout_jvp(double, float *), inout_vjp(double, float *);
float out_df(fluxion_map, double);
void inout_df(fluxion_map, double, float *);
double out_pb(fluxion_map, float), inout_pb(fluxion_map, float *);
fluxion_map several_map(bool reverse, bool some, double, double *, double *);
Doubles several_df(fluxion_map, double, double *, double *);
double several_pb(fluxion_map, double, double, double *, double *);
double some_pb(fluxion_map, double, double *, double *);
fluxion_map method_jvp(Tagged *, double, float), method_vjp(Tagged *, double, float);
double method_df(fluxion_map, float, double);
SelfLast method_pb(fluxion_map, double);
fluxion_map mutating_jvp(Doubles *, double), mutating_vjp(Doubles *, double);
void mutating_df(fluxion_map, double, Doubles *);
double mutating_pb(fluxion_map, Doubles *);

static fluxion_map maps[16];
static int count;
static fluxion_map kept(fluxion_map map) { return maps[count++] = map; }

static void without_inout(void) {
  const Made forward = plain_jvp(3, 2), back = plain_vjp(3, 2);
  CHECK_CLOSE(forward.value, 6, 0), CHECK_CLOSE(plain_df(kept(forward.map), 1, 10), 32, 0);
  CHECK_CLOSE(plain_pb(kept(back.map), 5).a, 10, 0), CHECK_CLOSE(plain_pb(back.map, 1).b, 3, 0);
  double da = 1;
  float db = 1;
  CHECK_CLOSE(plain_gradient(3, &da, 2, &db), 6, 0), CHECK_CLOSE(da, 3, 0), CHECK_CLOSE(db, 4, 0);
  CHECK_CLOSE(plain_forward(3, 1, 2, 10).b, 32, 0);
}

static void one_inout(void) {
  float b[] = {2, 2, 2, 2}, db = 10, dc = 5;
  CHECK_CLOSE(out_df(kept(out_jvp(3, &b[0])), 1), 2, 0);
  CHECK_CLOSE(out_pb(kept(out_vjp(3, &b[1])), 5), 10, 0);
  inout_df(kept(inout_jvp(3, &b[2])), 1, &db);
  CHECK_CLOSE(inout_pb(kept(inout_vjp(3, &b[3])), &dc), 10, 0);
  CHECK_CLOSE(db, 32, 0), CHECK_CLOSE(dc, 15, 0), CHECK_CLOSE(b[0] + b[1] + b[2] + b[3], 24, 0);
}

// (a, b, c) = (2, 3, 5) gives the results a b and a c, and leaves c and a b.
static void several_results(void) {
  double db = 10, dc = 100;
  const Doubles out =
      several_df(kept(several_map(false, false, 2, &(double){3}, &(double){5})), 1, &db, &dc);
  CHECK_CLOSE(out.a, 23, 0), CHECK_CLOSE(out.b, 205, 0), CHECK_CLOSE(db, 100, 0),
      CHECK_CLOSE(dc, 23, 0);
  db = 100, dc = 1000;
  CHECK_CLOSE(
      several_pb(kept(several_map(true, false, 2, &(double){3}, &(double){5})), 1, 10, &db, &dc),
      3053, 0);
  CHECK_CLOSE(db, 2002, 0), CHECK_CLOSE(dc, 120, 0);
  db = 0.5, dc = 1000; // The first is no seed now, and is only added to.
  CHECK_CLOSE(some_pb(kept(several_map(true, true, 2, &(double){3}, &(double){5})), 10, &db, &dc),
              3050, 0);
  CHECK_CLOSE(db, 2000.5, 0), CHECK_CLOSE(dc, 20, 0);
}

static void methods(void) {
  Tagged result;
  CHECK_CLOSE(method_df(kept(method_jvp(&result, 3, 2)), 1, 10), 23, 0);
  const SelfLast back = method_pb(kept(method_vjp(&result, 3, 2)), 1);
  CHECK_CLOSE(back.a, 3, 0), CHECK_CLOSE(back.self, 2, 0),
      CHECK_CLOSE(result.tag + result.value, 13, 0);
  Doubles tangent = {1, 10}, cotangent = {1, 10};
  mutating_df(kept(mutating_jvp(&(Doubles){0, 3}, 2)), 100, &tangent);
  CHECK_CLOSE(tangent.a, 320, 0), CHECK_CLOSE(tangent.b, 10, 0);
  CHECK_CLOSE(mutating_pb(kept(mutating_vjp(&(Doubles){0, 3}, 2)), &cotangent), 3, 0);
  CHECK_CLOSE(cotangent.a, 0, 0), CHECK_CLOSE(cotangent.b, 12, 0);
}

int main(void) {
  without_inout();
  one_inout();
  several_results();
  methods();
  while (count)
    fluxion_release(maps[--count]);
  return CHECK_RESULT();
}
