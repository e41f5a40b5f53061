// Models of Fortran's BLAS and LAPACK in single precision.
#define DOUBLE 0
#define FORTRAN 1
#include "routines.h"
