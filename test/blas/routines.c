// Each routine with every layout, side, half, transpose and diagonal, and with odd strides, sizes
// of one and zero, and active scalars. Both modes must match a finite difference.
// RUN: %fluxion_cc -O0 %s -lopenblas -o %t && %t
// RUN: %fluxion_cc -O1 -DSINGLE %s -lopenblas -o %t && %t
#include "Inputs/precision.h"
#include "check.h"

#include <cblas.h>

enum { LD = 5, BLOCK = 25, SIZE = 3 * BLOCK + 2 };

// The choices of the current case.
static int by_rows, right, upper, unit, trans, transb, m, n, k, incx, incy;

#ifdef SINGLE
// Single precision goes through the Fortran interface, and double through CBLAS.
// C programs declare no lengths of strings, and often a result that is not there.
REAL F(dot)(), F(nrm2)(), F(asum)();
int F(axpy)(), F(scal)(), F(copy)(), F(gemv)(), F(ger)(), F(symv)(), F(trsv)();
void F(gemm)(), F(symm)(), F(syrk)(), F(trmm)(), F(trsm)();
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
#define CALL(name) F(name)
#define LAYOUT
#define INT(value) (&(int){value})
#define SCALAR(value) (&(value))
#define FLAG(which, yes, no, cblas_yes, cblas_no) ((which) ? (yes) : (no))
#else
#define CALL(name) cblas_d##name
#define LAYOUT by_rows ? CblasRowMajor : CblasColMajor,
#define INT(value) (value)
#define SCALAR(value) (value)
#define FLAG(which, yes, no, cblas_yes, cblas_no) ((which) ? (cblas_yes) : (cblas_no))
#endif
#define SIDE FLAG(right, "r", "L", CblasRight, CblasLeft)
#define UPLO FLAG(upper, "U", "lower", CblasUpper, CblasLower)
#define DIAG FLAG(unit, "U", "N", CblasUnit, CblasNonUnit)
#define TRANS FLAG(trans, "T", "N", CblasTrans, CblasNoTrans)
#define TRANSB FLAG(transb, "c", "n", CblasConjTrans, CblasNoTrans)
#define A a, INT(LD)
#define B b, INT(LD)
#define C c, INT(LD)
#define X b, INT(incx)
#define Y c, INT(incy)
#define ALPHA SCALAR(alpha)
#define BETA SCALAR(beta)

static const char *const names[] = {"dot",  "nrm2", "asum", "axpy", "scal", "copy", "gemv", "ger",
                                    "symv", "trsv", "gemm", "symm", "syrk", "trmm", "trsm"};

static void call(REAL *all, int routine) {
  REAL *a = all, *b = a + BLOCK, *c = b + BLOCK, alpha = c[BLOCK], beta = c[BLOCK + 1];
  switch (routine) {
  case 0:
    c[1] = CALL(dot)(INT(n), b, INT(unit ? 0 : incx), Y);
    break;
  case 1:
    c[1] = CALL(nrm2)(INT(n), X);
    break;
  case 2:
    c[1] = CALL(asum)(INT(n), X);
    break;
  case 3:
    CALL(axpy)(INT(n), ALPHA, b, INT(unit ? 0 : incx), Y);
    break;
  case 4:
    CALL(scal)(INT(n), ALPHA, Y);
    break;
  case 5:
    CALL(copy)(INT(n), b, INT(unit ? 0 : incx), Y);
    break;
  case 6:
    CALL(gemv)(LAYOUT TRANS, INT(m), INT(n), ALPHA, A, X, BETA, Y);
    break;
  case 7:
    CALL(ger)(LAYOUT INT(m), INT(n), ALPHA, X, Y, A);
    break;
  case 8:
    CALL(symv)(LAYOUT UPLO, INT(n), ALPHA, A, X, BETA, Y);
    break;
  case 9:
    CALL(trsv)(LAYOUT UPLO, TRANS, DIAG, INT(n), A, Y);
    break;
  case 10:
    CALL(gemm)(LAYOUT TRANS, TRANSB, INT(m), INT(n), INT(k), ALPHA, A, B, BETA, C);
    break;
  case 11:
    CALL(symm)(LAYOUT SIDE, UPLO, INT(m), INT(n), ALPHA, A, B, BETA, C);
    break;
  case 12:
    CALL(syrk)(LAYOUT UPLO, TRANS, INT(n), INT(k), ALPHA, A, BETA, C);
    break;
  case 13:
    CALL(trmm)(LAYOUT SIDE, UPLO, TRANS, DIAG, INT(m), INT(n), ALPHA, A, C);
    break;
  default:
    CALL(trsm)(LAYOUT SIDE, UPLO, TRANS, DIAG, INT(m), INT(n), ALPHA, A, C);
  }
  // The second sweep must not count on the operands.
  for (int i = 0; i < SIZE; i++)
    all[i] = -all[i];
}

#include "Inputs/directions.h"

int main(void) {
  static const int shapes[][5] = {{3, 4, 2, 1, 1}, {4, 2, 3, -2, 3},  {1, 3, 2, 2, -1},
                                  {3, 1, 3, 1, 2}, {2, 3, 1, -1, -1}, {1, 1, 1, 3, 1},
                                  {3, 2, 0, 1, 1}, {2, 0, 2, 1, 1},   {0, 2, 2, 1, 1}};
  for (int routine = 0; routine < 15; routine++)
    for (int shape = 0; shape < 9; shape++)
      for (int bits = 0; bits < 64; bits++) {
        by_rows = bits & 1, right = bits & 2, upper = bits & 4, unit = bits & 8;
        trans = bits & 16, transb = bits & 32;
        const int *s = shapes[shape];
        m = s[0], n = s[1], k = s[2], incx = s[3], incy = s[4];
        REAL point[SIZE];
        for (int i = 0; i < SIZE; i++)
          point[i] = (i % 3 ? 1 : -1) * (0.6 + 0.4 * sin(1.7 * i)) +
                     (i < BLOCK && i % (LD + 1) == 0 ? 3 : 0);
        if (transb && shape == 0)
          point[SIZE - 1 - (right != 0)] = 0;
        check_direction(names[routine], routine, point);
      }
  return CHECK_RESULT();
}
