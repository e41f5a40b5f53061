// Determinants by expansion in minors: deep recursion that edits and restores a list of columns.
#include "workload.h"

struct Determinant {
  using Real = double;
  int size = 9, matrices;
  std::vector<double> parameters;

  explicit Determinant(int scale) : matrices(scale) {
    parameters = Random().vector(matrices * size * size, -1, 1);
  }

  // The minor of the rows from `row` on. `next` links its columns, starting from next[size].
  double expand(const double *a, int row, int *next) const {
    if (row == size - 1)
      return a[row * size + next[size]];
    double sum = 0, sign = 1;
    for (int before = size, column; (column = next[before]) != size; before = column) {
      next[before] = next[column];
      sum += sign * a[row * size + column] * expand(a, row + 1, next);
      next[before] = column;
      sign = -sign;
    }
    return sum;
  }

  double objective(const double *p) const {
    std::vector<int> next(size + 1);
    for (int column = 0; column < size; ++column)
      next[column] = column + 1;
    double total = 0;
    for (int m = 0; m < matrices; ++m)
      total += expand(p + m * size * size, 0, next.data());
    return total;
  }
};
WORKLOAD_MAIN(Determinant)
