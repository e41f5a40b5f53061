// Models of CBLAS in single precision.
#define DOUBLE 0
#define FORTRAN 0
#include "routines.h"
