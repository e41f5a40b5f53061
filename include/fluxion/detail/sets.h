/* The sets of inputs that stand in for tangents while a sparsity pattern is found.
 *
 * A set is named by 32 bits. Zero is the empty set, and i + 1 holds input i alone. A name with the
 * top bit is the place in a pool of a short sorted list of names, whose union it is. So one run of
 * the function finds the whole pattern, however many inputs it has.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef FLUXION_DETAIL_SETS_H
#define FLUXION_DETAIL_SETS_H

#include <fluxion/matrices.h>

#include <stdint.h>

#define FLUXION_LISTED_ 0x80000000u

/* A list is its length, the number of the last walk that met it, and its names. */
enum { FLUXION_LIST_HEAD_ = 2, FLUXION_LONGEST_LIST_ = 16 };

typedef struct {
  uint32_t *words;
  size_t size, room;
} fluxion_words_;

/* All threads share the pool, which is freed when the last search ends. */
struct fluxion_pool_ {
  fluxion_words_ lists;
  uint32_t users, walks;
  bool is_locked;
};
/* NOLINTNEXTLINE(misc-definitions-in-headers): it is weak. */
__attribute__((weak)) struct fluxion_pool_ fluxion_pool_v1_;

/* NOLINTBEGIN(modernize-redundant-void-arg): C needs it. */
static inline struct fluxion_pool_ *fluxion_lock_pool_(void) {
  while (__atomic_test_and_set(&fluxion_pool_v1_.is_locked, __ATOMIC_ACQUIRE))
    continue;
  return &fluxion_pool_v1_;
}

static inline void fluxion_unlock_pool_(void) {
  __atomic_clear(&fluxion_pool_v1_.is_locked, __ATOMIC_RELEASE);
}

static inline struct fluxion_pool_ *fluxion_enter_pool_(void) {
  fluxion_lock_pool_()->users++;
  fluxion_unlock_pool_();
  return &fluxion_pool_v1_;
}
/* NOLINTEND(modernize-redundant-void-arg) */

static inline void fluxion_leave_pool_(struct fluxion_pool_ *const *pool) {
  if (--fluxion_lock_pool_()->users == 0) {
    free((*pool)->lists.words);
    memset(&(*pool)->lists, 0, sizeof(fluxion_words_));
    (*pool)->walks = 0;
  }
  fluxion_unlock_pool_();
}

static inline void fluxion_push_(fluxion_words_ *to, uint32_t word) {
  if (to->size == to->room) {
    to->room = to->room ? 2 * to->room : 256;
    fluxion_require_(to->room < FLUXION_LISTED_, "a sparsity pattern is too large");
    uint32_t *grown = (uint32_t *)realloc(to->words, to->room * sizeof word);
    fluxion_require_(grown, "out of memory for a sparsity pattern");
    to->words = grown;
  }
  to->words[to->size++] = word;
}

/* The names that make up `*set`, which is not empty. */
static inline const uint32_t *fluxion_parts_(const fluxion_words_ *lists, const uint32_t *set,
                                             uint32_t *count) {
  *count = *set & FLUXION_LISTED_ ? lists->words[*set - FLUXION_LISTED_] : 1;
  return *set & FLUXION_LISTED_ ? &lists->words[*set - FLUXION_LISTED_ + FLUXION_LIST_HEAD_] : set;
}

static inline uint32_t fluxion_unite_(uint32_t a, uint32_t b) {
  if (!a || !b || a == b)
    return a ? a : b;
  fluxion_words_ *const lists = &fluxion_lock_pool_()->lists;
  uint32_t merged[2 * FLUXION_LONGEST_LIST_], count = 0, in_a, in_b;
  const uint32_t *const of_a = fluxion_parts_(lists, &a, &in_a);
  const uint32_t *const of_b = fluxion_parts_(lists, &b, &in_b);
  for (uint32_t i = 0, j = 0; i < in_a || j < in_b; count++) {
    merged[count] = j == in_b || (i < in_a && of_a[i] < of_b[j]) ? of_a[i] : of_b[j];
    i += i < in_a && of_a[i] == merged[count];
    j += j < in_b && of_b[j] == merged[count];
  }
  uint32_t united = count == in_a ? a : b;
  if (count != in_a && count != in_b) {
    if (count > FLUXION_LONGEST_LIST_) {
      merged[0] = a < b ? a : b;
      merged[1] = a < b ? b : a;
      count = 2;
    }
    united = FLUXION_LISTED_ + (uint32_t)lists->size;
    fluxion_push_(lists, count);
    fluxion_push_(lists, 0);
    for (uint32_t i = 0; i < count; i++)
      fluxion_push_(lists, merged[i]);
  }
  fluxion_unlock_pool_();
  return united;
}

/* Appends the inputs in `set` to `found`. `seen` has a word for each input, and `stack` is empty.
 */
static inline void fluxion_list_inputs_(uint32_t set, fluxion_words_ *found, uint32_t *seen,
                                        fluxion_words_ *stack) {
  struct fluxion_pool_ *const pool = fluxion_lock_pool_();
  const uint32_t walk = ++pool->walks;
  if (set)
    fluxion_push_(stack, set);
  while (stack->size) {
    set = stack->words[--stack->size];
    uint32_t *const last_walk =
        set & FLUXION_LISTED_ ? &pool->lists.words[set - FLUXION_LISTED_ + 1] : &seen[set - 1];
    if (*last_walk == walk)
      continue;
    *last_walk = walk;
    if (!(set & FLUXION_LISTED_))
      fluxion_push_(found, set - 1);
    else
      for (uint32_t i = last_walk[-1]; i > 0; i--)
        fluxion_push_(stack, last_walk[i]);
  }
  fluxion_unlock_pool_();
}

#endif
