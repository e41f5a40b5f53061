// Generic containers, variadic callees, callbacks, atomics and complex numbers in C.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"
#include <complex.h>
#include <stdarg.h>
#include <stdatomic.h>

struct buffer {
  char *bytes;
  size_t count, capacity, element_size;
};

static void push(struct buffer *b, const void *element) {
  if (b->count == b->capacity) {
    b->capacity = 2 * b->capacity + 1;
    b->bytes = realloc(b->bytes, b->capacity * b->element_size);
    if (!b->bytes) {
      fprintf(stderr, "no room for %zu elements\n", b->capacity);
      exit(2);
    }
  }
  memcpy(b->bytes + b->count++ * b->element_size, element, b->element_size);
}

struct sample {
  int index;
  double value;
  const double *source;
};

static int by_value(const void *a, const void *b) {
  const struct sample *x = a, *y = b;
  return (x->value > y->value) - (x->value < y->value);
}

static double generic_buffers(const double *x, int n) {
  struct buffer numbers = {.element_size = sizeof(double)}, counts = {.element_size = sizeof(int)},
                samples = {.element_size = sizeof(struct sample)};
  for (int i = 0; i < 3 * n; i++) {
    push(&numbers, &x[i % n]);
    push(&counts, &i);
    push(&samples, &(struct sample){i, x[i % n] * sin(i + 1), &x[(i + 1) % n]});
  }
  struct sample *sorted = (struct sample *)samples.bytes;
  qsort(sorted, samples.count, sizeof *sorted, by_value);
  double sum = 0;
  for (int i = 0; i < 3 * n; i++)
    sum = sum / 2 + sorted[i].value * *sorted[i].source * ((int *)counts.bytes)[i] +
          ((double *)numbers.bytes)[sorted[i].index];
  free(numbers.bytes), free(counts.bytes), free(samples.bytes);
  return sum;
}

static double evaluate_list(const char *format, va_list list) {
  double result = 1;
  for (; *format; format++)
    if (*format == 'd')
      result *= va_arg(list, double);
    else if (*format == 'i')
      result += va_arg(list, int);
    else
      result = sin(result * *va_arg(list, const double *));
  return result;
}

static double evaluate(const char *format, ...) {
  va_list list;
  va_start(list, format);
  const double result = evaluate_list(format, list);
  va_end(list);
  return result;
}

static double variadic(const double *x, int n) {
  return evaluate("dipd", x[0], n, &x[1], x[2]) +
         evaluate("ddddddddddp", x[0], 1.0, x[1], 2.0, x[2], 0.5, x[3], 1.0, x[0], x[1], x + 3);
}

struct arena {
  _Alignas(16) char bytes[4096];
  size_t used;
};

struct expression {
  enum { NUMBER, SUM, PRODUCT } kind;
  atomic_int visits;
  union {
    double number;
    struct expression *operands[2];
  };
};

static struct expression *make(struct arena *arena, struct expression value) {
  struct expression *e = (struct expression *)(arena->bytes + arena->used);
  arena->used += sizeof *e;
  *e = value;
  return e;
}

static double value_of(struct expression *e) {
  const int visits = atomic_fetch_add(&e->visits, 1) + 1;
  if (e->kind == NUMBER)
    return e->number / visits;
  const double a = value_of(e->operands[0]), b = value_of(e->operands[1]);
  return e->kind == SUM ? a + b : a * b;
}

static double tree_in_arena(const double *x, int n) {
  struct arena arena = {.used = 0};
  struct expression *e = make(&arena, (struct expression){NUMBER, .number = x[0]});
  for (int i = 1; i < n; i++) {
    struct expression *leaf = make(&arena, (struct expression){NUMBER, .number = x[i]});
    e = make(&arena, (struct expression){i % 2 ? PRODUCT : SUM, .operands = {leaf, e}});
  }
  return value_of(e) * value_of(e);
}

static double complex_numbers(const double *x, int n) {
  double complex z = x[0] + I * x[1], roots[4];
  for (int i = 0; i < n; i++)
    roots[i] = z = csqrt(z * z + x[2]) / cexp(I * x[3]);
  return cabs(cpow(roots[1], roots[2])) + carg(conj(roots[3])) + cimag(clog(z));
}

int main(void) {
  const double x[] = {0.7, -1.3, 0.43, 2.11};
  CHECK_DERIVATIVES(generic_buffers, x, 4);
  CHECK_DERIVATIVES(variadic, x, 4);
  CHECK_DERIVATIVES(tree_in_arena, x, 4);
  CHECK_DERIVATIVES(complex_numbers, x, 4);
  return CHECK_RESULT();
}
