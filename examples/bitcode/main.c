// Prints the forces on a chain of springs. The Makefile has fluxion-opt define d_energy.
#include <stdio.h>

double d_energy(const double *x, double *dx, int n);

int main(void) {
  const double x[] = {0, 2, 6};
  double dx[] = {0, 0, 0};
  const double energy = d_energy(x, dx, 3);
  printf("energy %g, forces %g %g %g\n", energy, -dx[0], -dx[1], -dx[2]);
}
