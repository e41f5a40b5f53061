// Declarations that C's ABI or its header cannot serve, and a rule that cannot make a closure.
// RUN: not %fluxion_cc -c %s -o %t.o 2>&1 | FileCheck %s
#include <fluxion/fluxion.h>

struct counted {
  float value;
  int count;
};
struct view {
  double scale;
  const double *data;
};
struct point {
  double x, y;
};

// CHECK-DAG: 'takes_counted': parameter 0 is a struct whose floats the ABI passes in an integer
float takes_counted(struct counted c) { return c.value; }
float d_takes_counted(struct counted c, struct counted *dc);
FLUXION_DERIVE(takes_counted, "wrt(0)", gradient, d_takes_counted);

// CHECK-DAG: 'gives_counted': the result is a struct whose floats the ABI passes in an integer
struct counted gives_counted(float x) { return (struct counted){x, 1}; }
struct counted gives_counted_vjp(float x, fluxion_map *map);
FLUXION_DERIVE(gives_counted, "", vjp, gives_counted_vjp);

// CHECK-DAG: 'takes_view': parameter 0 is a struct with a pointer in it, passed by value
double takes_view(struct view v) { return v.scale * *v.data; }
double d_takes_view(struct view v, struct view *dv);
FLUXION_DERIVE(takes_view, "wrt(0)", gradient, d_takes_view);

// CHECK-DAG: 'gives_point': 'results' cannot count the members of a struct that C returns
struct point gives_point(double t) { return (struct point){t, t}; }
struct point gives_point_vjp(double t, fluxion_map *map);
FLUXION_DERIVE(gives_point, "results(0)", vjp, gives_point_vjp);

// CHECK-DAG: 'elsewhere': it takes a struct by value, and only its definition shows how the ABI
double elsewhere(struct point p);
double d_elsewhere(struct point p, struct point *dp);
FLUXION_DERIVE(elsewhere, "", gradient, d_elsewhere);

// CHECK-DAG: 'names_rule': a spec in C names no rule
double names_rule(double x) { return x; }
double d_names_rule(double x, double *dx);
FLUXION_DERIVE(names_rule, "vjp($1)", gradient, d_names_rule);

// CHECK-DAG: the rule of 'fused' needs its tangents at once, and a differential gets them later
double fused(double x) { return x; }
double fused_forward(double x, double dx) { return dx; }
void *__enzyme_register_derivative_fused[] = {(void *)fused, (void *)fused_forward};
double fused_jvp(double x, fluxion_map *map);
FLUXION_DERIVE(fused, "", jvp, fused_jvp);

// CHECK-DAG: 'gradient_rule': a gradient cannot be a rule
double gradient_rule(double x) { return x; }
double its_gradient(double x, double *dx) { return *dx += 1, x; }
FLUXION_RULE(gradient_rule, "", gradient, its_gradient);
