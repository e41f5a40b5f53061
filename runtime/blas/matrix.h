// Matrices with two strides, and arithmetic on them by the BLAS that the program itself calls.
// A layout or a transpose is only a swap of the strides, and a vector is a matrix of one column.
#include "rules.h"

#include <string.h>

enum part { ALL, LOWER, UPPER };
enum form { TRIANGULAR, UNIT_TRIANGULAR, SYMMETRIC };

struct matrix {
  real *at;
  long start, down, across; // In elements.
  int rows, columns;        // Negative if BLAS rejects the arguments.
  enum part part;           // What is stored.
  enum form form;           // How the rest follows from it.
};

#define AT(m, i, j) (m).at[(m).start + (i) * (m).down + (j) * (m).across]

static FX_INLINE struct matrix transposed_if(bool flips, struct matrix m) {
  const enum part other = m.part == ALL ? ALL : m.part == LOWER ? UPPER : LOWER;
  return flips ? (struct matrix){m.at, m.start, m.across, m.down, m.columns, m.rows, other, m.form}
               : m;
}

static FX_INLINE struct matrix transposed(struct matrix m) { return transposed_if(true, m); }

static FX_INLINE struct matrix shaped(struct matrix m, enum part part, enum form form) {
  m.part = part, m.form = form;
  return m;
}

static FX_INLINE struct matrix placed(struct matrix m, real *at) {
  m.at = at;
  return m;
}

// Runs the statement for each stored element (i, j) of m.
#define FOR_STORED(m)                                                                              \
  for (long j = 0, skip = (m).form == UNIT_TRIANGULAR; j < (m).columns; j++)                       \
    for (long i = (m).part == LOWER ? j + skip : 0,                                                \
              end = (m).part == UPPER ? j + 1 - skip : (m).rows;                                   \
         i < end; i++)

// Whether walking the transpose goes through memory in better order.
static bool lies_in_rows(struct matrix m) { return m.columns > 1 && (m.rows == 1 || m.down != 1); }

// Whether the element `offset` places after `m.at` is stored. `m` lies in columns.
static bool stores(struct matrix m, long offset) {
  offset -= m.start;
  const long j = m.columns > 1 ? offset / m.across : 0, rest = offset - j * m.across;
  const long i = m.down ? rest / m.down : 0, skip = m.form == UNIT_TRIANGULAR;
  return i * m.down == rest && 0 <= i && i < m.rows && 0 <= j && j < m.columns &&
         (m.part == ALL || (m.part == LOWER ? i - j : j - i) >= skip);
}

// No element lies this many places after `m.at`, or more.
static long reach(struct matrix m) {
  return (m.rows - 1) * __builtin_labs(m.down) + (m.columns - 1) * __builtin_labs(m.across) + 1;
}

// Blocks of one array may interleave without sharing an element.
static bool overlap(struct matrix x, struct matrix y) {
  const long gap = ((long)x.at - (long)y.at) / (long)sizeof(real);
  if (!x.rows || !x.columns || !y.rows || !y.columns || gap >= reach(y) || -gap >= reach(x))
    return false;
  if ((long)x.rows * x.columns > (long)y.rows * y.columns)
    return overlap(y, x);
  y = transposed_if(lies_in_rows(y), y);
  FOR_STORED (x)
    if (stores(y, gap + x.start + i * x.down + j * x.across))
      return true;
  return false;
}

static struct matrix allocate(struct fx_tape *tape, int rows, int columns) {
  real *at = fx_tape_alloc(tape, (size_t)rows * columns * sizeof(real), 64);
  return (struct matrix){at, 0, 1, rows, rows, columns, ALL, TRIANGULAR};
}

static struct matrix zeros(struct fx_tape *tape, int rows, int columns) {
  const struct matrix m = allocate(tape, rows, columns);
  memset(m.at, 0, (size_t)rows * columns * sizeof(real));
  return m;
}

// A copy of what is stored.
static struct matrix copy(struct fx_tape *tape, struct matrix m) {
  const bool flips = lies_in_rows(m);
  m = transposed_if(flips, m);
  const struct matrix to = shaped(allocate(tape, m.rows, m.columns), m.part, m.form);
  if (m.part == ALL && m.down == 1)
    for (long j = 0; j < m.columns; j++)
      memcpy(&AT(to, 0, j), &AT(m, 0, j), m.rows * sizeof(real));
  else
    FOR_STORED (m)
      AT(to, i, j) = AT(m, i, j);
  return transposed_if(flips, to);
}

// `m` with every element stored. `unit` is 1 for a value and 0 for a tangent.
static struct matrix dense(struct fx_tape *tape, struct matrix m, real unit) {
  if (m.part == ALL || !m.at)
    return m;
  const struct matrix to = zeros(tape, m.rows, m.columns);
  for (long i = 0; i < m.rows; i++)
    AT(to, i, i) = unit;
  FOR_STORED (m) {
    AT(to, i, j) = AT(m, i, j);
    if (m.form == SYMMETRIC)
      AT(to, j, i) = AT(m, i, j);
  }
  return to;
}

real scaled(real, real, bool is_symmetric) FX_OPERATION("scale.c_" REAL_NAME)
    __attribute__((const));

// x * y, but zero where x is. Unlike a test for zero, it has the derivatives of a product.
static FX_INLINE real times(real x, real y) { return scaled(x, y, false); }

// Whether a term with this factor can be left out.
static FX_INLINE bool vanishes(real factor) { return factor == 0 && !FX_IS_DIFFERENTIATED; }

static bool is_zero(struct matrix m) {
  m = transposed_if(lies_in_rows(m), m);
  FOR_STORED (m)
    if (AT(m, i, j) != 0)
      return false;
  return true;
}

// Whether zero stays zero when it is multiplied by `m`, or with `divides`, divided by it.
static bool is_regular(struct matrix m, bool divides) {
  if (m.at)
    FOR_STORED (m)
      if (!__builtin_isfinite(AT(m, i, j)) ||
          (divides && i == j && !__builtin_isfinite(1 / AT(m, i, j))))
        return false;
  return true;
}

// For an `m` that is zero: zero, with a derivative that is NaN unless that of `m` is zero too.
static real undefined_in(struct matrix m) {
  real sum = 0;
  FOR_STORED (m)
    sum += times(AT(m, i, j), __builtin_nan(""));
  return sum;
}

static void add_to_each(real term, struct matrix m) {
  if (m.at)
    FOR_STORED (m)
      AT(m, i, j) += term;
}

static void scale(real by, struct matrix m) {
  m = transposed_if(lies_in_rows(m), m);
  if (!vanishes(by - 1))
    FOR_STORED (m)
      AT(m, i, j) = times(by, AT(m, i, j));
}

// to += by * from, where `to` is stored. For a symmetric `to` it is the transpose of `dense`.
static void add(real by, struct matrix from, struct matrix to, bool is_shared) {
  from = transposed_if(lies_in_rows(to), from), to = transposed_if(lies_in_rows(to), to);
  FOR_STORED (to) {
    const real sum = AT(from, i, j) + (to.form == SYMMETRIC && i != j ? AT(from, j, i) : 0);
    const real term = FX_IS_DIFFERENTIATED ? times(by, sum) : by * sum;
    if (is_shared)
      ADD_SHARED(true, &AT(to, i, j), term);
    else
      AT(to, i, j) += term;
  }
}

static real inner(struct matrix x, struct matrix y) {
  real sum = 0;
  FOR_STORED (x)
    sum += AT(x, i, j) * AT(y, i, j);
  return sum;
}

// The arguments that BLAS takes for a column, and for a matrix in column-major order.
#define VECTOR(m) &AT(m, (m).down < 0 ? (m).rows - 1 : 0, 0), PASS_INT((m).down)
#define MATRIX(m) &AT(m, 0, 0), PASS_INT(lies_in_rows(m) ? (m).down : (m).across)
#define TRANS(flips) PASS_FLAG(flips, 'T', TRANSPOSE, 'N', NO_TRANSPOSE)

// c += alpha * a * b, for dense matrices. One that is missing counts as zero.
static void multiply(real alpha, struct matrix a, struct matrix b, struct matrix c) {
  if (vanishes(alpha) || !a.at || !b.at || !c.rows || !c.columns || !a.columns)
    return;
  if (lies_in_rows(c)) {
    const struct matrix left = transposed(b);
    b = transposed(a), a = left, c = transposed(c);
  }
  const struct matrix row_a = transposed(a), row_b = transposed(b);
  const struct matrix stored = transposed_if(lies_in_rows(a), a);
  if (c.rows == 1)
    AT(c, 0, 0) += times(alpha, BLAS(dot)(PASS_INT(b.rows), VECTOR(row_a), VECTOR(b)));
  else if (c.columns == 1 && a.columns == 1 && c.down == 0)
    add(times(alpha, AT(b, 0, 0)), a, c, false);
  else if (c.columns == 1 && a.columns == 1)
    BLAS(axpy)(PASS_INT(c.rows), PASS_REAL(times(alpha, AT(b, 0, 0))), VECTOR(a), VECTOR(c));
  else if (c.columns == 1)
    BLAS(gemv)(PASS_LAYOUT TRANS(lies_in_rows(a)), PASS_INT(stored.rows), PASS_INT(stored.columns),
               PASS_REAL(alpha), MATRIX(a), VECTOR(b), PASS_REAL(1), VECTOR(c) LENGTHS);
  else if (a.columns == 1)
    BLAS(ger)(PASS_LAYOUT PASS_INT(c.rows), PASS_INT(c.columns), PASS_REAL(alpha), VECTOR(a),
              VECTOR(row_b), MATRIX(c));
  else
    BLAS(gemm)(PASS_LAYOUT TRANS(lies_in_rows(a)), TRANS(lies_in_rows(b)), PASS_INT(c.rows),
               PASS_INT(c.columns), PASS_INT(a.columns), PASS_REAL(alpha), MATRIX(a), MATRIX(b),
               PASS_REAL(1), MATRIX(c) LENGTHS);
}

// The same for a `c` that is only partly stored, or that other threads add to.
static void accumulate(struct fx_tape *tape, real alpha, struct matrix a, struct matrix b,
                       struct matrix c, bool is_shared) {
  if (!c.at || !a.at || !b.at || vanishes(alpha))
    return;
  if (c.part == ALL && !is_shared)
    return multiply(alpha, a, b, c);
  const struct matrix product = zeros(tape, c.rows, c.columns);
  multiply(alpha, a, b, product);
  add(1, product, c, is_shared);
}

// x = inverse(t) * x, for a triangular `t`.
static void divide(struct matrix t, struct matrix x) {
  if (is_zero(x)) {
    if (!FX_IS_DIFFERENTIATED)
      return;
    if (!is_regular(t, true))
      return add_to_each(undefined_in(x), x);
  }
  const bool on_right = x.columns > 1 && x.down != 1, flips = lies_in_rows(t);
  const struct matrix stored = transposed_if(on_right, x);
#define TRIANGLE                                                                                   \
  PASS_FLAG((t.part == UPPER) != flips, 'U', UPPER_HALF, 'L', LOWER_HALF),                         \
      TRANS(flips != on_right), PASS_FLAG(t.form == UNIT_TRIANGULAR, 'U', UNIT, 'N', NOT_UNIT)
  if (x.columns == 1)
    BLAS(trsv)(PASS_LAYOUT TRIANGLE, PASS_INT(t.rows), MATRIX(t), VECTOR(x) LENGTHS);
  else
    BLAS(trsm)(PASS_LAYOUT PASS_FLAG(on_right, 'R', RIGHT, 'L', LEFT), TRIANGLE,
               PASS_INT(stored.rows), PASS_INT(stored.columns), PASS_REAL(1), MATRIX(t),
               &AT(x, 0, 0), PASS_INT(on_right ? x.down : x.across) LENGTHS);
}
