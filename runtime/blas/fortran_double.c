// Models of Fortran's BLAS and LAPACK in double precision.
#define DOUBLE 1
#define FORTRAN 1
#include "routines.h"
