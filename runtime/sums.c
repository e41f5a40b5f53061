// Additions to shadows that threads share. Each page of memory is guarded by one of a few locks, so
// that a thread can add a whole run of floats for the price of one atomic instruction.
#include "rules.h"

#include <sched.h>
#include <stdlib.h>

enum { PAGE = 4096, LOCKS = 251 };

// All modules of a program share these.
struct {
  _Alignas(64) bool is_locked;
} fx_page_locks_v1[LOCKS];

static FX_COLD void wait_for(const bool *is_locked) {
  enum { SPINS = 500 };
  for (unsigned tries = 0; __atomic_load_n(is_locked, __ATOMIC_RELAXED); tries++)
    if (tries > SPINS)
      sched_yield();
}

FX_INLINE void fx_lock(bool *is_locked) {
  while (__atomic_test_and_set(is_locked, __ATOMIC_ACQUIRE))
    wait_for(is_locked);
}

FX_INLINE void fx_unlock(bool *is_locked) { __atomic_clear(is_locked, __ATOMIC_RELEASE); }

static FX_INLINE bool *lock_page(const void *address) {
  bool *lock = &fx_page_locks_v1[(uintptr_t)address / PAGE % LOCKS].is_locked;
  fx_lock(lock);
  return lock;
}

// Terms that are still to be added to `size` bytes at `target`. All else in it is zero.
struct fx_buffer {
  char *terms, *target;
  size_t size, capacity;
} fx_buffer_layout;

FX_INLINE void fx_free_buffer(struct fx_buffer *buffer) { free(buffer->terms); }

// A zero is never added: the place may be one that the loop skipped, and that another thread owns.
#define DEFINE_SUMS(type)                                                                          \
  FX_INLINE void fx_add_shared_##type(bool is_present, type *to, type term) {                      \
    if (!is_present || term == 0)                                                                  \
      return;                                                                                      \
    bool *lock = lock_page(to);                                                                    \
    *to += term;                                                                                   \
    fx_unlock(lock);                                                                               \
  }                                                                                                \
  void fx_merge_##type(struct fx_buffer *buffer) {                                                 \
    type *to = (type *)buffer->target, *term = (type *)buffer->terms;                              \
    for (size_t left = buffer->size / sizeof(type), run; left; left -= run) {                      \
      run = (PAGE - (uintptr_t)to % PAGE + sizeof(type) - 1) / sizeof(type);                       \
      run = run < left ? run : left;                                                               \
      bool *lock = lock_page(to);                                                                  \
      for (size_t i = 0; i < run; i++)                                                             \
        if (term[i] != 0)                                                                          \
          to[i] += term[i];                                                                        \
      fx_unlock(lock);                                                                             \
      __builtin_memset(term, 0, run * sizeof(type));                                               \
      to += run, term += run;                                                                      \
    }                                                                                              \
    buffer->size = 0;                                                                              \
  }                                                                                                \
  /* Returns where the terms for `target` go. Earlier ones stay if the range is the same. */       \
  char *fx_buffer_##type(struct fx_buffer *buffer, char *target, size_t size,                      \
                         const char *request) {                                                    \
    const size_t offset = (uintptr_t)target - (uintptr_t)buffer->target;                           \
    if (size <= buffer->size && offset <= buffer->size - size && offset % sizeof(type) == 0)       \
      return buffer->terms + offset;                                                               \
    fx_merge_##type(buffer);                                                                       \
    if (size > buffer->capacity) {                                                                 \
      free(buffer->terms);                                                                         \
      buffer->capacity += size;                                                                    \
      if (!(buffer->terms = calloc(buffer->capacity, 1)))                                          \
        fx_fail(request, "out of memory for a thread's sums");                                     \
    }                                                                                              \
    buffer->target = target, buffer->size = size;                                                  \
    return buffer->terms;                                                                          \
  }                                                                                                \
  /* As `fx_move_back_`, for a source that other threads add to. */                                \
  void fx_move_back_shared_##type(char *to, char *from, size_t size, size_t offset, size_t stride, \
                                  bool mixed) {                                                    \
    void fx_move_back_##type(char *, char *, size_t, size_t, size_t, bool);                        \
    if (!to || !from)                                                                              \
      return fx_move_back_##type(to, from, size, offset, stride, mixed);                           \
    const size_t count =                                                                           \
        size < offset + sizeof(type) ? 0 : (size - offset - sizeof(type)) / stride + 1;            \
    for (size_t i = 0; i < count; i++) {                                                           \
      const size_t at = offset + (from > to ? count - 1 - i : i) * stride;                         \
      const type cotangent = *(type *)(to + at);                                                   \
      *(type *)(to + at) = 0;                                                                      \
      fx_add_shared_##type(true, (type *)(from + at), cotangent);                                  \
    }                                                                                              \
  }

DEFINE_SUMS(float)
DEFINE_SUMS(double)
