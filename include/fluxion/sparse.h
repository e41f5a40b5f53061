/* Sparse Jacobians and Hessians for C11, in compressed rows. matrices.h has the functions' types.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef FLUXION_SPARSE_H
#define FLUXION_SPARSE_H

#include <fluxion/detail/sets.h>

/* Which entries may be nonzero, and how to get them in few runs. One thread uses it at a time. */
typedef struct fluxion_pattern {
  int rows, cols;
  int *starts;  /* Row i has the entries from starts[i] up to starts[i + 1]. */
  int *columns; /* Of each entry, rising within a row. */
  int colours;  /* How many directions one evaluation takes. */
  bool is_hessian;

  bool by_rows_;
  int *colour_;                    /* Of each column, or of each row. */
  int *from_colour_, *from_place_; /* Where the results hold each entry. */
  double *work_;
  size_t room_;    /* For how many directions `work_` is. */
  bool is_seeded_; /* It holds all seeds. */
} fluxion_pattern;

/* The pattern of the path that the function takes at x. Free it with fluxion_free_pattern. */
#define FLUXION_JACOBIAN_PATTERN(f, x, data, m, n)                                                 \
  fluxion_find_pattern_(FLUXION_SWEEP_(f, 0, "sets", 0, 1, fluxion_unite_), x, data, m, n, false)
#define FLUXION_HESSIAN_PATTERN(g, x, data, n)                                                     \
  fluxion_find_pattern_(FLUXION_SWEEP_(g, 0, "sets", 1, 1, fluxion_unite_), x, data, 0, n, true)

/* Fills one value for each entry. The pattern must cover the one at x. */
#define FLUXION_SPARSE_JACOBIAN(f, x, data, pattern, values)                                       \
  fluxion_sparse_(FLUXION_JACOBIAN_SWEEPS_(f, 0), x, data, pattern, values)
#define FLUXION_SPARSE_HESSIAN(g, x, data, pattern, values)                                        \
  fluxion_sparse_(FLUXION_HESSIAN_SWEEPS_(g, 0), x, data, pattern, values)

/* The pattern may be null. */
static inline void fluxion_free_pattern(fluxion_pattern *pattern) {
  if (!pattern)
    return;
  free(pattern->starts);
  free(pattern->work_);
  free(pattern);
}

/* Whether `kept` has the shape of `now`, and all its entries. */
static inline bool fluxion_pattern_covers(const fluxion_pattern *kept, const fluxion_pattern *now) {
  if (kept->rows != now->rows || kept->cols != now->cols)
    return false;
  for (int row = 0; row < now->rows; row++) {
    int next = now->starts[row];
    for (int k = kept->starts[row]; k < kept->starts[row + 1] && next < now->starts[row + 1]; k++)
      next += kept->columns[k] == now->columns[next];
    if (next < now->starts[row + 1])
      return false;
  }
  return true;
}

/* Compressed rows, or compressed columns. */
typedef struct {
  int count;
  const int *starts, *items;
} fluxion_lines_;

static inline int fluxion_length_(fluxion_lines_ lines, int i) {
  return lines.starts[i + 1] - lines.starts[i];
}

static inline int fluxion_longest_(fluxion_lines_ lines) {
  int longest = 0;
  for (int i = 0; i < lines.count; i++)
    longest = fluxion_length_(lines, i) > longest ? fluxion_length_(lines, i) : longest;
  return longest;
}

/* A long row of a Hessian is read from its column, which has a colour to itself. */
static inline bool fluxion_is_mirrored_(const fluxion_pattern *p, int row) {
  if (!p->is_hessian)
    return false;
  const long long length = p->starts[row + 1] - p->starts[row];
  return length * length > 2LL * p->starts[p->rows];
}

/* Gives each seed the first colour that no seed has with which it shares a result. */
static inline void fluxion_colour_(fluxion_pattern *p, fluxion_lines_ seeds,
                                   fluxion_lines_ results) {
  FLUXION_SCRATCH_(int, barred_for, (size_t)seeds.count + 1);
  for (int seed = 0; seed < seeds.count; seed++)
    p->colour_[seed] = fluxion_is_mirrored_(p, seed) ? p->colours++ : -1;
  const int first_shared = p->colours;
  for (int seed = 0; seed < seeds.count; seed++) {
    if (p->colour_[seed] >= 0)
      continue;
    for (int k = seeds.starts[seed]; k < seeds.starts[seed + 1]; k++) {
      const int result = seeds.items[k];
      if (!fluxion_is_mirrored_(p, result))
        for (int j = results.starts[result]; results.items[j] < seed; j++)
          barred_for[p->colour_[results.items[j]]] = seed + 1;
    }
    int colour = first_shared;
    while (barred_for[colour] == seed + 1)
      colour++;
    p->colour_[seed] = colour;
    p->colours += colour == p->colours;
  }
}

static inline void fluxion_plan_(fluxion_pattern *p) {
  const int entries = p->starts[p->rows];
  FLUXION_SCRATCH_(int, starts, (size_t)p->cols + 2);
  FLUXION_SCRATCH_(int, items, (size_t)entries);
  for (int k = 0; k < entries; k++)
    starts[p->columns[k] + 2]++;
  for (int column = 0; column < p->cols; column++)
    starts[column + 2] += starts[column + 1];
  for (int row = 0; row < p->rows; row++)
    for (int k = p->starts[row]; k < p->starts[row + 1]; k++)
      items[starts[p->columns[k] + 1]++] = row;

  const fluxion_lines_ rows = {p->rows, p->starts, p->columns}, columns = {p->cols, starts, items};
  p->by_rows_ = !p->is_hessian && fluxion_longest_(columns) < fluxion_longest_(rows) / 2;
  fluxion_colour_(p, p->by_rows_ ? rows : columns, p->by_rows_ ? columns : rows);
  for (int row = 0; row < p->rows; row++)
    for (int k = p->starts[row]; k < p->starts[row + 1]; k++) {
      const bool from_row = p->by_rows_ || fluxion_is_mirrored_(p, row);
      p->from_colour_[k] = p->colour_[from_row ? row : p->columns[k]];
      p->from_place_[k] = from_row ? p->columns[k] : row;
    }
}

/* A pattern from compressed rows, which are copied. A Hessian's has both triangles. */
static inline fluxion_pattern *fluxion_make_pattern(int rows, int cols, const int *starts,
                                                    const int *columns, bool is_hessian) {
  const char *const wrong = "a pattern needs rows that start at 0, columns that rise within each "
                            "row and lie inside the matrix, and a square shape for a Hessian";
  fluxion_require_(rows >= 0 && cols >= 0 && !starts[0] && (!is_hessian || rows == cols), wrong);
  for (int row = 0; row < rows; row++)
    fluxion_require_(starts[row] <= starts[row + 1], wrong);
  const size_t entries = (size_t)starts[rows];
  fluxion_pattern *p = (fluxion_pattern *)fluxion_zeros_(1, sizeof *p);
  p->rows = rows;
  p->cols = cols;
  p->is_hessian = is_hessian;
  p->starts =
      (int *)fluxion_zeros_((2 * (size_t)rows) + 1 + (3 * entries) + (size_t)cols, sizeof(int));
  p->columns = p->starts + rows + 1;
  p->from_colour_ = p->columns + entries;
  p->from_place_ = p->from_colour_ + entries;
  p->colour_ = p->from_place_ + entries;
  for (int row = 0; row < rows; row++) {
    p->starts[row + 1] = starts[row + 1];
    for (int k = starts[row], last = -1; k < starts[row + 1]; last = columns[k++]) {
      fluxion_require_(last < columns[k] && columns[k] < cols, wrong);
      p->columns[k] = columns[k];
    }
  }
  fluxion_plan_(p);
  return p;
}

static inline int fluxion_compare_(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

static inline fluxion_pattern *fluxion_find_pattern_(fluxion_sweep_ sweep, const double *x,
                                                     void *data, size_t m, size_t n,
                                                     bool is_hessian) {
  m = is_hessian ? n : m;
  fluxion_require_(m < FLUXION_LISTED_ / 2 && n < FLUXION_LISTED_ / 2, "a matrix is too large");
  __attribute__((cleanup(fluxion_leave_pool_), unused)) struct fluxion_pool_ *const pool =
      fluxion_enter_pool_();
  FLUXION_SCRATCH_(double, y, (2 * m) + n);
  double *const dy = y + m, *const dx = dy + m;
  for (uint64_t name = 1; name <= n; name++)
    memcpy(&dx[name - 1], &name, sizeof name);
  sweep(x, y, data, dx, n, dy, m);

  FLUXION_SCRATCH_(int, starts, m + 1);
  FLUXION_SCRATCH_(uint32_t, seen, n);
  fluxion_words_ found, stack;
  memset(&found, 0, sizeof found);
  stack = found;
  for (size_t row = 0; row < m; row++) {
    uint64_t name;
    memcpy(&name, &dy[row], sizeof name);
    fluxion_list_inputs_((uint32_t)name, &found, seen, &stack);
    starts[row + 1] = (int)found.size;
    if (name)
      qsort(found.words + starts[row], found.size - (size_t)starts[row], sizeof(int),
            fluxion_compare_);
  }
  fluxion_pattern *pattern =
      fluxion_make_pattern((int)m, (int)n, starts, (const int *)found.words, is_hessian);
  free(found.words);
  free(stack.words);
  return pattern;
}

static inline void fluxion_sparse_(fluxion_sweeps_ sweeps, const double *x, void *data,
                                   fluxion_pattern *p, double *values) {
  fluxion_require_(p->is_hessian == !sweeps.reverse,
                   "the pattern of a Jacobian and that of a Hessian cannot stand for each other");
  const size_t m = (size_t)p->rows, n = (size_t)p->cols, colours = (size_t)p->colours;
  const size_t count = p->by_rows_ ? m : n, length = p->by_rows_ ? n : m;
  const size_t entries = (size_t)p->starts[m];
  /* One round gives up to 16 colours. Its last run may reach beyond them. */
  const size_t round = colours < 16 ? colours : 16, room = round + fluxion_width_(round);
  if (p->room_ != room) {
    free(p->work_);
    p->room_ = room;
    p->work_ = (double *)fluxion_zeros_(m + (room * (m + n)), sizeof(double));
    p->is_seeded_ = false;
  }
  double *const seeds = p->work_ + m, *const results = seeds + (room * count);
  for (size_t first = 0; first < colours; first += round) {
    const size_t used = colours - first < round ? colours - first : round;
    for (size_t k = 0; k < used && !p->is_seeded_; k++)
      for (size_t i = 0; i < count; i++)
        seeds[(k * count) + i] = p->colour_[i] == (int)(first + k);
    /* Reverse mode uses its seeds up. */
    p->is_seeded_ = !p->by_rows_ && colours == round;
    for (size_t k = 0; k < used; k += fluxion_width_(used - k))
      fluxion_run_(sweeps, p->by_rows_, fluxion_width_(used - k), x, data, m, n, p->work_,
                   seeds + (k * count), results + (k * length));
    for (size_t k = 0; k < entries; k++) {
      const size_t direction = (size_t)p->from_colour_[k] - first;
      if (direction < used)
        values[k] = results[(direction * length) + (size_t)p->from_place_[k]];
    }
  }
}

#endif
