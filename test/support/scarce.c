// An allocator that has no block of a megabyte. `%scarce_memory` links it.
#include <stddef.h>

enum { LARGEST = 1 << 20 };

void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size);

void *__wrap_malloc(size_t size) { return size < LARGEST ? __real_malloc(size) : NULL; }

void *__wrap_calloc(size_t count, size_t size) {
  return count * size < LARGEST ? __real_calloc(count, size) : NULL;
}
