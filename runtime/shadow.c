// Work on shadow memory that needs a loop. A null shadow reads as zero and ignores writes.
// This is ordinary code: an outer derivative differentiates it like any other.
#include "markers.h"
#include "tape.h"

#include <string.h>

struct fx_span {
  struct fx_span *next;
  void *bytes;
  size_t size;
};

// Lists a shadow block for `fx_clear_listed`.
FX_INLINE void fx_list_shadow(struct fx_tape *tape, void *shadow, size_t size) {
  struct fx_span *span = fx_tape_alloc(tape, sizeof *span, sizeof(void *));
  *span = (struct fx_span){tape->cleared, shadow, size};
  tape->cleared = span;
}

void fx_clear_listed(const struct fx_tape *tape) {
  for (const struct fx_span *span = tape->cleared; span; span = span->next)
    memset(span->bytes, 0, span->size);
}

size_t fx_listed_size(const struct fx_span *span) {
  size_t size = 0;
  for (; span; span = span->next)
    size += span->size;
  return size;
}

void fx_swap_listed(const struct fx_span *span, char *restrict other) {
  for (; span; other += span->size, span = span->next)
    for (size_t i = 0; i < span->size; i++) {
      const char old = other[i];
      other[i] = ((char *)span->bytes)[i];
      ((char *)span->bytes)[i] = old;
    }
}

// The functions below work on a run: `width` bytes at `offset`, and again every `stride` bytes for
// as long as they fit in `size`. Like memmove, they allow the two ranges to overlap.

static FX_INLINE size_t run_length(size_t size, size_t offset, size_t stride, size_t width) {
  return size < offset + width ? 0 : (size - offset - width) / stride + 1;
}

static FX_INLINE bool starts_inside(const char *inner, const char *outer, size_t size) {
  return inner > outer && inner < outer + size;
}

FX_INLINE void fx_copy_run(char *to, const char *from, size_t size, size_t offset, size_t stride,
                           size_t width) {
  const size_t count = to ? run_length(size, offset, stride, width) : 0;
  if (stride == width && from && count)
    memmove(to + offset, from + offset, count * width);
  else if (!from)
    for (size_t i = 0; i < count; i++)
      memset(to + offset + i * stride, 0, width);
  else if (starts_inside(to, from, size))
    for (size_t i = count; i-- > 0;)
      memmove(to + offset + i * stride, from + offset + i * stride, width);
  else
    for (size_t i = 0; i < count; i++)
      memmove(to + offset + i * stride, from + offset + i * stride, width);
}

enum {
  FRAGILE = __FPCLASS_SNAN | __FPCLASS_QNAN | __FPCLASS_NEGSUBNORMAL | __FPCLASS_POSSUBNORMAL
};

// The transpose of `fx_copy_run` on floats. With `mixed`, a word of `from` may be something else,
// and keeps its bits unless there is a cotangent to add. Only the first outer derivative sees an
// `attach`, so that is left to the words that arithmetic could change: the sum keeps even -0.
#define DEFINE_MOVE_BACK(name, type)                                                               \
  static FX_INLINE void move_back_one_##name(char *to, char *from, bool mixed) {                   \
    typedef type __attribute__((aligned(1))) word;                                                 \
    const type cotangent = *(word *)to;                                                            \
    *(word *)to = 0;                                                                               \
    const type old = *(word *)from, sum = mixed ? old - (0 - cotangent) : old + cotangent;         \
    const bool is_kept = mixed && cotangent == 0 && __builtin_isfpclass(+old, FRAGILE);            \
    *(word *)from = is_kept ? (type)attach(+old, +sum) : sum;                                      \
  }                                                                                                \
  FX_INLINE void fx_move_back_##name(char *to, char *from, size_t size, size_t offset,             \
                                     size_t stride, bool mixed) {                                  \
    const size_t count = to ? run_length(size, offset, stride, sizeof(type)) : 0;                  \
    if (!from)                                                                                     \
      fx_copy_run(to, NULL, size, offset, stride, sizeof(type));                                   \
    else if (starts_inside(from, to, size))                                                        \
      for (size_t i = count; i-- > 0;)                                                             \
        move_back_one_##name(to + offset + i * stride, from + offset + i * stride, mixed);         \
    else                                                                                           \
      for (size_t i = 0; i < count; i++)                                                           \
        move_back_one_##name(to + offset + i * stride, from + offset + i * stride, mixed);         \
  }

DEFINE_MOVE_BACK(half, __fp16)
DEFINE_MOVE_BACK(float, float)
DEFINE_MOVE_BACK(double, double)
DEFINE_MOVE_BACK(long_double, long double)
DEFINE_MOVE_BACK(bfloat, __bf16)
DEFINE_MOVE_BACK(quad, fx_quad)
