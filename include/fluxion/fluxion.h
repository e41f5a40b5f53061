/* Fluxion for C11: declare the derivative that you want, and the plugin defines it.
 *
 *   double energy(const double *x, int n);
 *   double d_energy(const double *x, double *dx, int n);
 *   FLUXION_DERIVE(energy, "wrt(0)", gradient, d_energy);
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef FLUXION_FLUXION_H
#define FLUXION_FLUXION_H

#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The plugin replaces every call of this. If the linker misses it, pass -fpass-plugin. */
void *fluxion_plugin_not_loaded(const char *what, ...);

/* A differential or a pullback. */
typedef struct fluxion_closure *fluxion_map;

struct fluxion_closure {
  void (*release)(fluxion_map);
  /* NOLINTNEXTLINE(modernize-redundant-void-arg): C needs it. */
  void (*apply)(void); /* Its real type is the map's. Null in a closure that a C rule made. */
  void *data;
  void (*release_data)(void *);
};

/* Frees a closure, which may be null. */
static inline void fluxion_release(fluxion_map map) {
  if (map)
    map->release(map);
}

static inline void fluxion_release_made_(fluxion_map map) {
  if (map->release_data)
    map->release_data(map->data);
  free(map);
}

/* Makes the closure that a rule returns. `release`, unless null, is called on `data` at its end. */
static inline fluxion_map fluxion_make_map(void *data, void (*release)(void *)) {
  fluxion_map map = (fluxion_map)calloc(1, sizeof *map);
  if (!map)
    abort();
  map->release = fluxion_release_made_;
  map->data = data;
  map->release_data = release;
  return map;
}

static inline void *fluxion_data(fluxion_map map) { return map->data; }

#ifdef __cplusplus
}
#endif

#define FLUXION_JOIN_(a, b) a##b
#define FLUXION_NAME_(a, b) FLUXION_JOIN_(a, b)

/* A function that never runs. The plugin reads the marker call in it. */
/* clang-format off */
#define FLUXION_DECLARE_(...)                                                                      \
  _Pragma("clang diagnostic push")                                                                 \
  _Pragma("clang diagnostic ignored \"-Wpedantic\"")                                               \
  __attribute__((used)) static void FLUXION_NAME_(fluxion_declaration_, __COUNTER__)(void) {       \
    __VA_ARGS__;                                                                                   \
  }                                                                                                \
  _Pragma("clang diagnostic pop")                                                                  \
  extern int fluxion_declaration_end_
/* clang-format on */

/* Defines `name`, which is declared and not static, as a derivative of `function`. The kinds are
 * gradient, pushforward, vjp, pullback, jvp, differential and transpose. */
#define FLUXION_DERIVE(function, spec, kind, name)                                                 \
  FLUXION_DECLARE_(fluxion_plugin_not_loaded("c.derive", function, spec, #kind, name))

/* Makes `rule` the derivative of `function`. The kinds are pushforward, vjp with pullback, jvp with
 * differential, and transpose. */
#define FLUXION_RULE(function, spec, kind, rule)                                                   \
  FLUXION_DECLARE_(fluxion_plugin_not_loaded("c.rule", function, spec, #kind, rule))

/* On a declaration: the file that defines the function gives its derivatives to other files. */
#define FLUXION_DIFFERENTIABLE __attribute__((annotate("fluxion.differentiable")))
/* The same for a function that is linear, which is checked. */
#define FLUXION_LINEAR __attribute__((annotate("fluxion.linear")))
/* On a member of a struct: what is read from it is a constant. */
#define FLUXION_NO_DERIVATIVE __attribute__((annotate("fluxion.no_derivative")))

/* Says that a function has no derivative, and that its results are constants. */
#define FLUXION_INACTIVE(...) FLUXION_DECLARE_(FLUXION_INACTIVE_(__VA_ARGS__))
#define FLUXION_INACTIVE_(...) fluxion_plugin_not_loaded("inactive", __VA_ARGS__)

#endif
