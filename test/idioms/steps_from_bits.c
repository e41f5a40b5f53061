// An exponent, a row of a table and a rounded number are steps, although they come from bits.
// RUN: %fluxion_cc -O0 %s -o %t && %t
// RUN: %fluxion_cc -O2 %s -o %t && %t
#include "check.h"

#include <stdint.h>

typedef union {
  double number;
  int64_t bits;
} word;

static double steps(const double *x, int n) {
  const double offset = 0x1.8p52;
  const volatile double shifted = x[0] + offset;
  const int64_t exponent = ((word){x[1]}.bits >> 52) - 1023;
  const int64_t row = (word){x[1]}.bits >> 48 & 15;
  const int64_t whole = (word){x[2] + offset}.bits - (word){offset}.bits;
  const double power = (word){.bits = ((int64_t)x[2] + 1023) << 52}.number;
  return (shifted - offset + (double)exponent + (double)row + (double)whole + power) * x[n - 1];
}

int main(void) {
  const double x[] = {0.7, 5.3, 2.2, -0.45};
  CHECK_DERIVATIVES(steps, x, 4);
  return CHECK_RESULT();
}
