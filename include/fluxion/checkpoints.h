/* Marks for code that a gradient should run again in place of taping it. Outside of a gradient they
 * are plain calls and loops.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef FLUXION_CHECKPOINTS_H
#define FLUXION_CHECKPOINTS_H

#include <fluxion/fluxion.h>

/* Calls `void f(void *data)`. */
#define FLUXION_CHECKPOINT(f, data) FLUXION_CHECKPOINT_FOR(f, data, 1, 1)

/* Calls `void step(size_t i, void *data)` for each i below `count`. A gradient keeps at most
 * `budget` snapshots of the state. A step may also return a bool, and ends the loop with false. */
#define FLUXION_CHECKPOINT_FOR(step, data, count, budget)                                          \
  (__extension__(void (*)(void *, size_t, size_t))                                                 \
       fluxion_plugin_not_loaded("checkpoint", step))(data, count, budget)

/* Calls `bool step(size_t i, void *data)` until it returns false. */
#define FLUXION_CHECKPOINT_WHILE(step, data, budget)                                               \
  FLUXION_CHECKPOINT_FOR(step, data, (size_t)-1, budget)

#endif
