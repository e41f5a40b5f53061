#include <fluxion/fluxion.h>
#include <stdio.h>

double __enzyme_autodiff(void *, ...);

#ifdef CUBE_IS_ELSEWHERE
double cube(double x);
#else
static double cube(double x) { return x * x * x; }
#endif

int main(void) { printf("slope %g\n", __enzyme_autodiff((void *)cube, 2.0)); }
