/* Sparse Jacobians and Hessians for C11, in compressed rows. matrices.h has the functions' types.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef FLUXION_SPARSE_H
#define FLUXION_SPARSE_H

#include <fluxion/detail/sets.h>

/* The results of this many colours are kept at a time. */
enum { FLUXION_ROUND_ = 16 };
/* Up to this many, a set of colours fits a word, and it is worth looking for fewer. */
enum { FLUXION_FEW_COLOURS_ = 32 };
/* Colours are few, and a direction that is not needed costs two passes over memory. */
#define FLUXION_SPARSE_WIDTH_ ((FLUXION_WIDTH + 1) / 2)

/* Which entries may be nonzero, and how to get them in few runs. One thread uses it at a time. */
typedef struct fluxion_pattern {
  int rows, cols;
  int *starts;  /* Row i has the entries from starts[i] up to starts[i + 1]. */
  int *columns; /* Of each entry, rising within a row. */
  int colours;  /* How many directions one evaluation takes. */
  bool is_hessian;

  bool by_rows_, is_symmetric_;
  int *colour_;                   /* Of each column, or of each row. */
  int *from_round_, *from_place_; /* Where the results hold each entry. */
  bool is_in_order_;              /* One round gives all entries, each at the place of its row. */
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
  fluxion_sparse_(FLUXION_JACOBIAN_SWEEPS_(f, 0, FLUXION_SPARSE_WIDTH_), x, data, pattern, values)
#define FLUXION_SPARSE_HESSIAN(g, x, data, pattern, values)                                        \
  fluxion_sparse_(FLUXION_HESSIAN_SWEEPS_(g, 0, FLUXION_SPARSE_WIDTH_), x, data, pattern, values)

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
  if (!p->is_symmetric_)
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

/* Whether no result has two seeds whose numbers are equal modulo `period`. */
static inline bool fluxion_has_period_(fluxion_lines_ results, int period) {
  for (int result = 0; result < results.count; result++) {
    uint32_t taken = 0;
    for (int k = results.starts[result]; k < results.starts[result + 1]; k++)
      taken |= 1U << (results.items[k] % period);
    if (__builtin_popcount(taken) != fluxion_length_(results, result))
      return false;
  }
  return true;
}

/* Tries for fewer colours by dealing them out in turn, which suits a matrix of diagonals. */
static inline void fluxion_deal_colours_(fluxion_pattern *p, fluxion_lines_ seeds,
                                         fluxion_lines_ results) {
  for (int period = fluxion_longest_(results); period && period < p->colours; period++)
    if (fluxion_has_period_(results, period)) {
      p->colours = period;
      for (int seed = 0; seed < seeds.count; seed++)
        p->colour_[seed] = seed % period;
    }
}

/* Tries for fewer colours by always taking a seed that has the fewest left (Brelaz's DSATUR), which
 * finds the regular tilings of stencils. `waiting[k]` has the seeds for which k colours are barred.
 */
static inline void fluxion_recolour_(fluxion_pattern *p, fluxion_lines_ seeds,
                                     fluxion_lines_ results) {
  if (p->colours <= fluxion_longest_(results))
    return;
  FLUXION_SCRATCH_(uint32_t, barred, (size_t)seeds.count);
  FLUXION_SCRATCH_(int, colours, (size_t)seeds.count); /* One more than the colour, or zero. */
  FLUXION_SCRATCH_(fluxion_words_, waiting, FLUXION_FEW_COLOURS_ + 1);
  for (int seed = seeds.count; seed-- > 0;)
    fluxion_push_(&waiting[0], (uint32_t)seed);
  fluxion_push_(&waiting[0], (uint32_t)seeds.count / 2);
  int used = 0;
  for (int level = 0; level >= 0 && used < p->colours;) {
    if (!waiting[level].size) {
      level--;
      continue;
    }
    const uint32_t seed = waiting[level].words[--waiting[level].size];
    if (colours[seed])
      continue;
    const uint32_t bit = ~barred[seed] & (barred[seed] + 1);
    colours[seed] = __builtin_ctz(bit) + 1;
    used = colours[seed] > used ? colours[seed] : used;
    for (int k = seeds.starts[seed]; k < seeds.starts[seed + 1]; k++)
      for (int j = results.starts[seeds.items[k]]; j < results.starts[seeds.items[k] + 1]; j++) {
        const int other = results.items[j];
        if (colours[other] || barred[other] & bit)
          continue;
        const int count = __builtin_popcount(barred[other] |= bit);
        fluxion_push_(&waiting[count], (uint32_t)other);
        level = count > level ? count : level;
      }
  }
  for (int level = 0; level <= FLUXION_FEW_COLOURS_; level++)
    free(waiting[level].words);
  if (used == p->colours)
    return;
  p->colours = used;
  for (int seed = 0; seed < seeds.count; seed++)
    p->colour_[seed] = colours[seed] - 1;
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
  p->is_symmetric_ = p->is_hessian &&
                     !memcmp(starts, p->starts, (size_t)p->rows * sizeof *starts) &&
                     !memcmp(items, p->columns, (size_t)entries * sizeof *items);
  p->by_rows_ = !p->is_hessian && fluxion_longest_(columns) < fluxion_longest_(rows) / 2;
  const fluxion_lines_ seeds = p->by_rows_ ? rows : columns, results = p->by_rows_ ? columns : rows;
  fluxion_colour_(p, seeds, results);
  if (p->colours <= FLUXION_FEW_COLOURS_) {
    fluxion_deal_colours_(p, seeds, results);
    fluxion_recolour_(p, seeds, results);
  }
  const int length = p->by_rows_ ? p->cols : p->rows;
  p->is_in_order_ = p->colours <= FLUXION_ROUND_;
  for (int row = 0; row < p->rows; row++)
    for (int k = p->starts[row]; k < p->starts[row + 1]; k++) {
      const bool from_row = p->by_rows_ || fluxion_is_mirrored_(p, row);
      p->is_in_order_ &= !from_row;
      const int colour = p->colour_[from_row ? row : p->columns[k]];
      p->from_round_[k] = colour / FLUXION_ROUND_;
      p->from_place_[k] = (colour % FLUXION_ROUND_ * length) + (from_row ? p->columns[k] : row);
    }
}

/* An int must reach every result of a round. */
static inline void fluxion_require_size_(size_t m, size_t n) {
  fluxion_require_((m > n ? m : n) <= INT32_MAX / FLUXION_ROUND_, "a matrix is too large");
}

static inline fluxion_pattern *fluxion_copy_pattern_(int rows, int cols, const int *starts,
                                                     const int *columns, bool is_hessian) {
  const char *const wrong = "a pattern needs rows that start at 0, columns that rise within each "
                            "row and lie inside the matrix, and a square shape for a Hessian";
  fluxion_require_(rows >= 0 && cols >= 0 && !starts[0] && (!is_hessian || rows == cols), wrong);
  fluxion_require_size_((size_t)rows, (size_t)cols);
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
  p->from_round_ = p->columns + entries;
  p->from_place_ = p->from_round_ + entries;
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

/* A pattern from compressed rows, which are copied. A Hessian's has both triangles. */
static inline fluxion_pattern *fluxion_make_pattern(int rows, int cols, const int *starts,
                                                    const int *columns, bool is_hessian) {
  fluxion_pattern *p = fluxion_copy_pattern_(rows, cols, starts, columns, is_hessian);
  fluxion_require_(p->is_symmetric_ == is_hessian, "the pattern of a Hessian needs both triangles");
  return p;
}

static inline int fluxion_compare_(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

static inline fluxion_pattern *fluxion_find_pattern_(fluxion_sweep_ sweep, const double *x,
                                                     void *data, size_t m, size_t n,
                                                     bool is_hessian) {
  m = is_hessian ? n : m;
  fluxion_require_size_(m, n);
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
      fluxion_copy_pattern_((int)m, (int)n, starts, (const int *)found.words, is_hessian);
  free(found.words);
  free(stack.words);
  return pattern;
}

/* Moves the results of a round, which has `room` directions, to their entries. It leaves zeros. */
static inline void fluxion_collect_(const fluxion_pattern *p, int round, size_t room,
                                    double *__restrict results, double *__restrict values) {
  enum { STRIP = 256 };
  const int *const places = p->from_place_;
  if (!p->is_in_order_) {
    for (int k = 0; k < p->starts[p->rows]; k++)
      if (p->from_round_[k] == round)
        values[k] = results[places[k]];
    memset(results, 0, room * (size_t)(p->by_rows_ ? p->cols : p->rows) * sizeof *results);
    return;
  }
  /* Clearing a strip of rows costs little while it is in the cache. */
  for (int first = 0, last; first < p->rows; first = last) {
    last = p->rows - first > STRIP ? first + STRIP : p->rows;
    for (size_t k = (size_t)p->starts[first], end = (size_t)p->starts[last]; k < end; k++)
      values[k] = results[places[k]];
    for (size_t k = 0; k < room; k++)
      memset(&results[(k * (size_t)p->rows) + (size_t)first], 0,
             (size_t)(last - first) * sizeof *results);
  }
}

static inline void fluxion_sparse_(fluxion_sweeps_ sweeps, const double *x, void *data,
                                   fluxion_pattern *p, double *values) {
  fluxion_require_(p->is_hessian == !sweeps.reverse,
                   "the pattern of a Jacobian and that of a Hessian cannot stand for each other");
  const size_t m = (size_t)p->rows, n = (size_t)p->cols, colours = (size_t)p->colours;
  const size_t count = p->by_rows_ ? m : n, length = p->by_rows_ ? n : m;
  const size_t round = colours < FLUXION_ROUND_ ? colours : (size_t)FLUXION_ROUND_;
  size_t room = 0; /* The last run of a round may reach beyond its colours. */
  while (room < round)
    room += fluxion_width_(sweeps, round - room);
  if (!p->work_ || p->room_ != room) {
    free(p->work_);
    p->work_ = (double *)fluxion_zeros_(m + (room * (m + n)), sizeof(double));
    p->is_seeded_ = false;
  }
  p->room_ = 0; /* An exception would leave results behind. */
  double *const seeds = p->work_ + m, *const results = seeds + (room * count);
  for (size_t first = 0; first < colours; first += round) {
    const size_t used = colours - first < round ? colours - first : round;
    for (size_t k = 0; k < used && !p->is_seeded_; k++)
      for (size_t i = 0; i < count; i++)
        seeds[(k * count) + i] = p->colour_[i] == (int)(first + k);
    /* Reverse mode uses its seeds up. */
    p->is_seeded_ = !p->by_rows_ && colours == round;
    for (size_t k = 0, width; k < used; k += width) {
      width = fluxion_width_(sweeps, used - k);
      fluxion_run_(sweeps, p->by_rows_, width, x, data, m, n, p->work_, seeds + (k * count),
                   results + (k * length));
    }
    fluxion_collect_(p, (int)(first / round), room, results, values);
  }
  p->room_ = room;
}

#endif
