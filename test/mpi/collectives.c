// Each collective, in place and not, on all ranks and on a communicator made and freed on the way.
// RUN: %fluxion_cc -O0 %s %mpi_flags -o %t && %mpirun -n 2 %t
// RUN: %fluxion_cc -O2 %s %mpi_flags -o %t && %mpirun -n 3 %t
#include "Inputs/ranks.h"

static int pattern, in_place, splits;

static double collective(const double *x, int n) {
  enum { ROOM = 6 };
  MPI_Comm group = MPI_COMM_WORLD;
  if (splits)
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &group);
  int own, size;
  MPI_Comm_rank(group, &own);
  MPI_Comm_size(group, &size);
  const int root = size - 1;
  double from[ROOM], to[ROOM], result = 0;
  for (int i = 0; i < ROOM; i++)
    from[i] = x[i % n] * x[(i + 1) % n], to[i] = sin(x[(i + 2) % n] + i);
  const void *all = in_place ? MPI_IN_PLACE : from, *one = own == root ? all : from;
  switch (pattern) {
  case 0:
    MPI_Bcast(to, 3, MPI_DOUBLE, root, group);
    break;
  case 1:
    MPI_Reduce(one, own == root ? to : NULL, 3, MPI_DOUBLE, MPI_SUM, root, group);
    break;
  case 2:
    MPI_Reduce(one, to, 3, MPI_DOUBLE, MPI_MAX, root, group);
    break;
  case 3:
    MPI_Allreduce(all, to, 3, MPI_DOUBLE, MPI_SUM, group);
    break;
  case 4:
    MPI_Allreduce(all, to, 4, MPI_DOUBLE, MPI_MIN, group);
    break;
  case 5:
    MPI_Gather(one, 2, MPI_DOUBLE, to, own == root ? 2 : 0, MPI_DOUBLE, root, group);
    break;
  case 6:
    MPI_Scatter(from, 2, MPI_DOUBLE, in_place && own == root ? MPI_IN_PLACE : to, 2, MPI_DOUBLE,
                root, group);
    break;
  case 7:
    MPI_Allgather(all, 2, MPI_DOUBLE, to, 2, MPI_DOUBLE, group);
    break;
  case 8:
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, to, 2, MPI_DOUBLE, group);
    break;
  default:
    MPI_Alltoall(all, 2, MPI_DOUBLE, to, 2, MPI_DOUBLE, group);
  }
  if (splits)
    MPI_Comm_free(&group);
  for (int i = 0; i < ROOM; i++)
    result += sin(to[i] * (i + rank + 1)) * from[i];
  return result;
}

// Integers and constants may use any operation.
static double largest(double own) {
  int count = 1;
  double factor = 2;
  float narrow = own, top;
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_PROD, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &factor, 1, MPI_DOUBLE, MPI_PROD, MPI_COMM_WORLD);
  MPI_Allreduce(&narrow, &top, 1, MPI_FLOAT, MPI_MAX, MPI_COMM_WORLD);
  return top * factor * count;
}

int main(void) {
  start();
  for (int choice = 0; choice < 40; choice++) {
    pattern = choice / 4, in_place = choice & 1, splits = choice & 2;
    if (!splits || pattern % 3 == 2)
      CHECK_ON_RANKS(collective, 1e-6, 1e-7);
  }
  // The lowest rank wins a tie, in both modes.
  CHECK_CLOSE(__enzyme_autodiff_double((void *)largest, 1.0), rank ? 0 : ranks << ranks, 0);
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)largest, 1.0, rank + 3.0), 3 << ranks, 0);
  MPI_Finalize();
  return CHECK_RESULT();
}
