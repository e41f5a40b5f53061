// Models of CBLAS in double precision.
#define DOUBLE 1
#define FORTRAN 0
#include "routines.h"
