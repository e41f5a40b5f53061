// The tape: an arena that one invocation of a request allocates from and releases all at once.
// Generated code links its records by ordinary pointers, so nothing is ever popped.
#ifndef FLUXION_RUNTIME_TAPE_H
#define FLUXION_RUNTIME_TAPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FX_INLINE __attribute__((always_inline))
#define FX_COLD __attribute__((cold, noinline))

struct fx_chunk;
struct fx_deferred;
struct fx_span;
struct fx_mapping;

struct fx_tape {
  char *top, *end;
  struct fx_chunk *current;     // Null while `buffer` is in use.
  struct fx_chunk *chunks;      // In order of use; those after `current` are spare.
  struct fx_deferred *deferred; // Frees that wait for the second sweep.
  struct fx_mapping *mappings;  // Shadows of memory that came without one.
  struct fx_span *cleared;      // Shadows to clear before each second sweep.
  struct fx_span *redo;         // Undone writes that the caller must see again.
  size_t peak;                  // The most bytes in use, if that is to be reported.
  const char *request;          // Names the request in messages.
  _Alignas(16) char buffer[960];
};

// A point to which a tape can be cut back.
struct fx_mark {
  char *top, *end;
  struct fx_chunk *current;
  struct fx_deferred *deferred;
};

void *fx_tape_alloc(struct fx_tape *tape, size_t size, size_t align);
void *fx_unless_adopted(const struct fx_tape *tape, void *shadow);
void fx_unmap_shadows(struct fx_tape *tape);

// Stops the program. `request` may be null.
_Noreturn void fx_fail(const char *request, const char *message);

#endif
