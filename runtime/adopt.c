// Shadows for memory that receives active data although the caller gave it no shadow, such as a
// static scratch vector. Nobody knows where such an object begins or ends, so a wide window of
// address space around it is mirrored by an anonymous mapping, whose pages are zero on first use.
#include "tape.h"

#include <stdlib.h>
#include <sys/mman.h>

// A window answers for the pointers in its middle half. One that lies in an outer quarter could
// share an object with them, so it cannot be given another window.
static const uintptr_t WINDOW = (uintptr_t)1 << 37;

struct fx_mapping {
  struct fx_mapping *next;
  uintptr_t begin, size;
  char *shadow;
  enum { GLOBAL, INNER_GLOBAL, WINDOW_IN_USE, SPENT_WINDOW } kind;
};

// Only the named globals come before every mark that the tape may be reset to.
static void add_mapping(struct fx_tape *tape, struct fx_mapping mapping) {
  struct fx_mapping *entry = mapping.kind == GLOBAL
                                 ? fx_tape_alloc(tape, sizeof *entry, sizeof(void *))
                                 : malloc(sizeof *entry);
  if (!entry)
    fx_fail(tape->request, "out of memory for a shadow");
  *entry = mapping;
  entry->next = tape->mappings;
  tape->mappings = entry;
}

// Lets `fx_adopt` find the shadow of a named global whose address was taken.
void fx_register_global(struct fx_tape *tape, void *global, size_t size, void *shadow) {
  add_mapping(tape, (struct fx_mapping){NULL, (uintptr_t)global, size, shadow, GLOBAL});
}

// The same for an inner derivative's shadow of a global. It replaces the dead ones that it
// overlaps.
void fx_register_inner_global(struct fx_tape *tape, void *block, size_t size, void *shadow) {
  const uintptr_t begin = (uintptr_t)block;
  for (struct fx_mapping **link = &tape->mappings, *m; (m = *link);)
    if (m->kind == INNER_GLOBAL && m->begin < begin + size && begin < m->begin + m->size)
      *link = m->next, free(m);
    else
      link = &m->next;
  add_mapping(tape, (struct fx_mapping){NULL, begin, size, shadow, INNER_GLOBAL});
}

// Keeps the addresses of an inner derivative's windows from being used again. A window in their
// place would find the shadows that `tape` has for them.
void fx_inherit_windows(struct fx_tape *tape, struct fx_tape *inner) {
  for (struct fx_mapping **link = &inner->mappings, *m; (m = *link);)
    if (m->kind >= WINDOW_IN_USE) {
      madvise(m->shadow, m->size, MADV_DONTNEED);
      *link = m->next;
      m->kind = SPENT_WINDOW, m->next = tape->mappings;
      tape->mappings = m;
    } else {
      link = &m->next;
    }
}

static char *shadow_in_global(const struct fx_tape *tape, uintptr_t address, size_t slack) {
  for (const struct fx_mapping *m = tape->mappings; m; m = m->next)
    if (m->kind <= INNER_GLOBAL && address - m->begin < m->size + slack)
      return m->shadow + (address - m->begin);
  return NULL;
}

static char *shadow_in_window(struct fx_tape *tape, uintptr_t address) {
  bool near_an_edge = false;
  for (const struct fx_mapping *m = tape->mappings; m; m = m->next) {
    if (m->kind != WINDOW_IN_USE)
      continue;
    if (address - m->begin - WINDOW / 4 < WINDOW / 2)
      return m->shadow + (address - m->begin);
    near_an_edge |= address - m->begin < WINDOW;
  }
  char *shadow = near_an_edge ? MAP_FAILED
                              : mmap(NULL, WINDOW, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (shadow == MAP_FAILED)
    fx_fail(tape->request, "active data is stored in memory that has no shadow, and none could be "
                           "mapped; pass that memory as an argument with a shadow");
  const uintptr_t begin = (address & -(uintptr_t)4096) - WINDOW / 2;
  add_mapping(tape, (struct fx_mapping){NULL, begin, WINDOW, shadow, WINDOW_IN_USE});
  return shadow + (address - begin);
}

// Returns `shadow`, or if that is null the shadow that this invocation keeps for `primal`. Without
// `create`, only named globals have one. `may_be_end` admits a pointer just past such a global.
void *fx_adopt(struct fx_tape *tape, void *primal, void *shadow, bool create, bool may_be_end) {
  if (shadow || !primal)
    return shadow;
  struct fx_team *team = tape->team;
  if (team) {
    fx_lock(&team->is_locked);
    shadow = fx_adopt(team->parent, primal, NULL, create, may_be_end);
    fx_unlock(&team->is_locked);
    return shadow;
  }
  shadow = shadow_in_global(tape, (uintptr_t)primal, 0);
  if (!shadow && may_be_end)
    shadow = shadow_in_global(tape, (uintptr_t)primal, 1);
  return shadow || !create ? shadow : shadow_in_window(tape, (uintptr_t)primal);
}

// Returns `shadow` if it is a block that can be freed, and null if it was adopted.
void *fx_unless_adopted(const struct fx_tape *tape, void *shadow) {
  struct fx_team *team = tape->team;
  if (team) {
    fx_lock(&team->is_locked);
    shadow = fx_unless_adopted(team->parent, shadow);
    fx_unlock(&team->is_locked);
    return shadow;
  }
  for (const struct fx_mapping *m = tape->mappings; m; m = m->next)
    if ((uintptr_t)shadow - (uintptr_t)m->shadow < m->size)
      return NULL;
  return shadow;
}

void fx_unmap_shadows(struct fx_tape *tape) {
  for (struct fx_mapping *m = tape->mappings, *next; m; m = next) {
    next = m->next;
    if (m->kind >= WINDOW_IN_USE)
      munmap(m->shadow, m->size);
    if (m->kind != GLOBAL)
      free(m);
  }
}

void fx_clear_adopted(const struct fx_tape *tape) {
  for (const struct fx_mapping *m = tape->mappings; m; m = m->next)
    if (m->kind == WINDOW_IN_USE)
      madvise(m->shadow, m->size, MADV_DONTNEED);
}
