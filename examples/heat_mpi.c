// Heat flows through a plate whose rows are dealt out to the ranks of MPI, which exchange a halo at
// each step. The gradient of a misfit, with respect to the first temperatures and the conductivity,
// is compared with that of a solver with no MPI in it.
//
//   clang-22 -O2 -fpass-plugin=build/22/lib/Fluxion.so examples/heat_mpi.c $(mpicc
//   --showme:compile) \
//     $(mpicc --showme:link) -lm -o heat && mpirun -n 2 ./heat
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double __enzyme_autodiff(void *function, ...);

enum { ROWS = 24, COLUMNS = 16, STEPS = 50 };
typedef double row[COLUMNS];

// Rows 1 to `count` are the solver's own. Those beside them are the halo, or else the cold edge.
static void step(row *next, row *now, int count, double conductivity) {
  for (int i = 1; i <= count; i++)
    for (int j = 1; j < COLUMNS - 1; j++) {
      const double around = now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1];
      next[i][j] = now[i][j] + conductivity * (1 + now[i][j] / 10) * (around - 4 * now[i][j]);
    }
}

static void exchange_halo(row *u, int count) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  MPI_Request requests[4];
  MPI_Irecv(u[0], COLUMNS, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(u[count + 1], COLUMNS, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(u[1], COLUMNS, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(u[count], COLUMNS, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

// How far `count` rows end up from a temperature of one half.
static double solve(row *first, int count, double conductivity, void (*exchange)(row *, int)) {
  row *now = calloc(count + 2, sizeof(row)), *next = calloc(count + 2, sizeof(row));
  memcpy(now + 1, first, count * sizeof(row));
  for (int time = 0; time < STEPS; time++) {
    if (exchange)
      exchange(now, count);
    step(next, now, count, conductivity);
    row *old = now;
    now = next, next = old;
  }
  double misfit = 0;
  for (int i = 1; i <= count; i++)
    for (int j = 0; j < COLUMNS; j++)
      misfit += (now[i][j] - 0.5) * (now[i][j] - 0.5);
  free(now), free(next);
  return misfit;
}

static double serial_misfit(row *first, double conductivity) {
  return solve(first, ROWS, conductivity, NULL);
}

// A gradient is that of the sum of what the ranks return, so only the root returns the total.
static double parallel_misfit(row *first, int count, double conductivity) {
  MPI_Bcast(&conductivity, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  double own = solve(first, count, conductivity, exchange_halo), total = 0;
  MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  return total;
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > ROWS) {
    fprintf(stderr, "use at most %d ranks\n", ROWS);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  static row first[ROWS], serial[ROWS], parallel[ROWS];
  for (int i = 0; i < ROWS; i++)
    for (int j = 1; j < COLUMNS - 1; j++)
      first[i][j] = 1 + sin(0.4 * i) * cos(0.7 * j);

  const int start = ROWS * rank / ranks, count = ROWS * (rank + 1) / ranks - start;
  const double slope =
      __enzyme_autodiff((void *)parallel_misfit, first + start, parallel + start, count, 0.1);
  MPI_Allreduce(MPI_IN_PLACE, parallel, ROWS * COLUMNS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

  if (rank == 0) {
    const double serial_slope = __enzyme_autodiff((void *)serial_misfit, first, serial, 0.1);
    int agreeing = 0;
    for (int i = 0; i < ROWS; i++)
      for (int j = 0; j < COLUMNS; j++)
        agreeing += fabs(parallel[i][j] - serial[i][j]) < 1e-12;
    printf("by conductivity: %.9f, serially %.9f\n", slope, serial_slope);
    printf("by temperature: %d of %d agree\n", agreeing, ROWS * COLUMNS);
  }
  MPI_Finalize();
}
