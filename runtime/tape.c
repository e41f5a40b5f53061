// The tape's memory. A small tape lives inside its `struct fx_tape`. A larger one borrows chunks
// from its thread and returns them in the same order, so a repeated gradient allocates nothing.
#include "tape.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_CHUNK = 16 << 10, LARGEST_ROUNDED_CHUNK = 32 << 20 };

struct fx_chunk {
  struct fx_chunk *next;
  size_t size;
  char bytes[];
};

struct fx_deferred {
  struct fx_deferred *next;
  void (*release)(void *, size_t, size_t);
  void *block;
  size_t arguments[2];
};

// The plugin reads the layouts from these.
struct fx_tape fx_tape_layout;
struct fx_mark fx_mark_layout;

// All modules of a program share these, so the names carry the version of `struct fx_chunk`.
_Thread_local struct fx_chunk *fx_spare_chunks_v1;
pthread_key_t fx_thread_key_v1;
pthread_once_t fx_thread_key_once_v1 = PTHREAD_ONCE_INIT;

FX_COLD void fx_fail(const char *request, const char *message) {
  fprintf(stderr, "fluxion: %s%s%s\n", request ? request : "", request ? ": " : "", message);
  abort();
}

FX_INLINE void fx_require(bool holds, const char *message) {
  if (__builtin_expect(!holds, 0))
    fx_fail(NULL, message);
}

static void free_spare_chunks(void *unused) {
  (void)unused;
  while (fx_spare_chunks_v1) {
    struct fx_chunk *chunk = fx_spare_chunks_v1;
    fx_spare_chunks_v1 = chunk->next;
    free(chunk);
  }
}

// Also runs when a shared library is unloaded, after which its destructor must not be called.
static void delete_thread_key(void) {
  pthread_key_delete(fx_thread_key_v1);
  free_spare_chunks(NULL);
}

static void create_thread_key(void) {
  if (pthread_key_create(&fx_thread_key_v1, free_spare_chunks) == 0)
    atexit(delete_thread_key);
}

static void return_chunks(struct fx_chunk *chunks) {
  if (!fx_spare_chunks_v1) {
    pthread_once(&fx_thread_key_once_v1, create_thread_key);
    pthread_setspecific(fx_thread_key_v1, &fx_thread_key_v1);
  }
  struct fx_chunk *last = chunks;
  while (last->next)
    last = last->next;
  last->next = fx_spare_chunks_v1;
  fx_spare_chunks_v1 = chunks;
}

static struct fx_chunk *new_chunk(const struct fx_tape *tape, size_t needed) {
  size_t size = tape->current ? 2 * tape->current->size : SMALLEST_CHUNK;
  if (size > LARGEST_ROUNDED_CHUNK)
    size = LARGEST_ROUNDED_CHUNK;
  if (size < needed)
    size = needed;
  struct fx_chunk *chunk = size < SIZE_MAX / 2 ? malloc(sizeof *chunk + size) : NULL;
  if (!chunk)
    fx_fail(tape->request, "out of memory for the tape; checkpoints trade time for memory");
  chunk->size = size;
  return chunk;
}

static FX_INLINE char *aligned(char *address, size_t align) {
  return align <= sizeof(void *) ? address : address + (-(uintptr_t)address & (align - 1));
}

static FX_COLD char *start_next_chunk(struct fx_tape *tape, size_t size, size_t align) {
  const size_t needed = size < SIZE_MAX / 2 ? size + align : size;
  struct fx_chunk **link = tape->current ? &tape->current->next : &tape->chunks;
  if (!*link && fx_spare_chunks_v1) {
    *link = fx_spare_chunks_v1;
    fx_spare_chunks_v1 = fx_spare_chunks_v1->next;
    (*link)->next = NULL;
  }
  if (!*link || (*link)->size < needed) {
    struct fx_chunk *rest = *link ? (*link)->next : NULL;
    free(*link);
    *link = new_chunk(tape, needed);
    (*link)->next = rest;
  }
  tape->current = *link;
  tape->end = tape->current->bytes + tape->current->size;
  return aligned(tape->current->bytes, align);
}

FX_INLINE void fx_tape_begin(struct fx_tape *tape, const char *request) {
  memset(tape, 0, offsetof(struct fx_tape, request));
  tape->top = tape->buffer;
  tape->end = tape->buffer + sizeof tape->buffer;
  tape->request = request;
}

FX_INLINE void *fx_tape_alloc(struct fx_tape *tape, size_t size, size_t align) {
  size = (size + sizeof(void *) - 1) & -sizeof(void *);
  char *block = aligned(tape->top, align);
  const bool overshot = align > sizeof(void *) && block > tape->end;
  if (__builtin_expect(overshot || size > (size_t)(tape->end - block), 0))
    block = start_next_chunk(tape, size, align);
  tape->top = block + size;
  return block;
}

// Calls `release(block, first, second)` once no sweep can read the block.
void fx_tape_defer(struct fx_tape *tape, void (*release)(void *, size_t, size_t), void *block,
                   size_t first, size_t second) {
  if (!block)
    return;
  struct fx_deferred *entry = fx_tape_alloc(tape, sizeof *entry, sizeof(void *));
  *entry = (struct fx_deferred){tape->deferred, release, block, {first, second}};
  tape->deferred = entry;
}

static __attribute__((noinline)) void run_deferred(struct fx_tape *tape,
                                                   const struct fx_deferred *last) {
  for (; tape->deferred != last; tape->deferred = tape->deferred->next)
    tape->deferred->release(tape->deferred->block, tape->deferred->arguments[0],
                            tape->deferred->arguments[1]);
}

FX_INLINE void fx_tape_mark(const struct fx_tape *tape, struct fx_mark *mark) {
  *mark = (struct fx_mark){tape->top, tape->end, tape->current, tape->deferred};
}

FX_INLINE void fx_tape_reset(struct fx_tape *tape, const struct fx_mark *mark) {
  if (tape->deferred != mark->deferred)
    run_deferred(tape, mark->deferred);
  tape->top = mark->top;
  tape->end = mark->end;
  tape->current = mark->current;
  // The bytes are about to be reused by accesses that claim not to alias the earlier ones.
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static __attribute__((noinline)) void release_all(struct fx_tape *tape) {
  run_deferred(tape, NULL);
  if (tape->mappings)
    fx_unmap_shadows(tape);
  if (tape->chunks)
    return_chunks(tape->chunks);
}

FX_INLINE void fx_tape_end(struct fx_tape *tape) {
  if (tape->chunks || tape->deferred || tape->mappings)
    release_all(tape);
}
