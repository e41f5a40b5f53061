// Checks `double f(const double *x, int n)`, which all ranks call together with an x of their own.
#include "check.h"

#include <mpi.h>

enum { N = 4 };
static int rank, ranks;

static double total(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

// For each input of each rank, both modes must match a finite difference: forward mode of each
// rank's result, and reverse mode of their sum.
#define CHECK_ON_RANKS(f, step, tol)                                                               \
  do {                                                                                             \
    double x[N], gradient[N] = {0};                                                                \
    for (int i = 0; i < N; i++)                                                                    \
      x[i] = sin(1.7 * i + 2.3 * rank + 0.4);                                                      \
    __enzyme_autodiff_void((void *)f, x, gradient, N);                                             \
    for (int input = 0; input < ranks * N; input++) {                                              \
      const int i = input % N, is_own = input / N == rank;                                         \
      double dx[N] = {0};                                                                          \
      dx[i] = is_own;                                                                              \
      const double tangent = __enzyme_fwddiff_double((void *)f, x, dx, N), at = x[i];              \
      x[i] = at + is_own * (step);                                                                 \
      const double above = f(x, N);                                                                \
      x[i] = at - is_own * (step);                                                                 \
      const double want = (above - f(x, N)) / (2 * (step)), sum = total(want);                     \
      x[i] = at;                                                                                   \
      check_close(#f " forward", input, tangent, want, tol);                                       \
      if (is_own)                                                                                  \
        check_close(#f " reverse", input, gradient[i], sum, tol);                                  \
    }                                                                                              \
  } while (0)

static void start(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}
