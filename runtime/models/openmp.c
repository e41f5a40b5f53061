// Models of the calls that Clang and Flang make into LLVM's OpenMP runtime.
#include "rules.h"

void __kmpc_barrier(void *, int32_t);
void __kmpc_critical(void *, int32_t, void *);
void __kmpc_end_critical(void *, int32_t, void *);

FX_INLINE void fx_model___kmpc_barrier(void *where, int32_t thread) {
  synchronize(true);
  __kmpc_barrier(where, thread);
}

// Each thread combines its own part with the result, in a critical section: 1 asks for that.
#define DEFINE_REDUCTION(suffix)                                                                   \
  FX_INLINE int32_t fx_model___kmpc_reduce##suffix(void *where, int32_t thread, int32_t count,     \
                                                   size_t size, void *parts, void *combine,        \
                                                   void *lock) {                                   \
    (void)count, (void)size, (void)parts, (void)combine;                                           \
    __kmpc_critical(where, thread, lock);                                                          \
    return 1;                                                                                      \
  }

DEFINE_REDUCTION()
DEFINE_REDUCTION(_nowait)

FX_INLINE void fx_model___kmpc_end_reduce_nowait(void *where, int32_t thread, void *lock) {
  __kmpc_end_critical(where, thread, lock);
}

FX_INLINE void fx_model___kmpc_end_reduce(void *where, int32_t thread, void *lock) {
  __kmpc_end_critical(where, thread, lock);
  synchronize(true);
  __kmpc_barrier(where, thread);
}

// The bounds of a chunk pass through variables of the model, so that the loop's own become
// registers and the loop has a count.
#define DEFINE_LOOPS(suffix, type)                                                                 \
  void __kmpc_for_static_init_##suffix(void *, int32_t, int32_t, int32_t *, type *, type *,        \
                                       type *, type, type);                                        \
  int32_t __kmpc_dispatch_next_##suffix(void *, int32_t, int32_t *, type *, type *, type *);       \
  FX_INLINE void fx_model___kmpc_for_static_init_##suffix(                                         \
      void *where, int32_t thread, int32_t schedule, int32_t *is_last, type *lower, type *upper,   \
      type *stride, type step, type chunk) {                                                       \
    int32_t last = 0;                                                                              \
    type own[] = {*lower, *upper, *stride};                                                        \
    __kmpc_for_static_init_##suffix(where, thread, schedule, &last, own, own + 1, own + 2, step,   \
                                    chunk);                                                        \
    *is_last = last, *lower = own[0], *upper = own[1], *stride = own[2];                           \
  }                                                                                                \
  FX_INLINE int32_t fx_model___kmpc_dispatch_next_##suffix(                                        \
      void *where, int32_t thread, int32_t *is_last, type *lower, type *upper, type *stride) {     \
    int32_t last = *is_last;                                                                       \
    type own[] = {*lower, *upper, *stride};                                                        \
    const int32_t more =                                                                           \
        __kmpc_dispatch_next_##suffix(where, thread, &last, own, own + 1, own + 2);                \
    *is_last = last, *lower = own[0], *upper = own[1], *stride = own[2];                           \
    return more;                                                                                   \
  }

DEFINE_LOOPS(4, int32_t)
DEFINE_LOOPS(4u, uint32_t)
DEFINE_LOOPS(8, int64_t)
DEFINE_LOOPS(8u, uint64_t)
