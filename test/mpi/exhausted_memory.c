// RUN: %fluxion_cc -O1 %s %scarce_memory %mpi_flags -o %t
// RUN: not %mpirun -n 1 %t 2>&1 | FileCheck %s
// CHECK: fluxion: the derivative of 'total': out of memory for the derivative of a message
#include "check.h"

#include <mpi.h>

enum { N = 200000 };

static double total(double *x) {
  MPI_Allreduce(MPI_IN_PLACE, x, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return x[0];
}

int main(void) {
  static double x[N], dx[N];
  MPI_Init(NULL, NULL);
  __enzyme_autodiff_void((void *)total, x, dx);
  return MPI_Finalize();
}
