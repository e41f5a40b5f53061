// The tape's limit, its reported peak, and exhausted memory.
// RUN: %fluxion_cc -O2 %s -o %t
// RUN: %t 100000 2>&1 | count 0
// RUN: env FLUXION_TAPE_LIMIT=2m FLUXION_TAPE_REPORT=0 %t 100000 2>&1 | count 0

// One line serves for repeated calls, and the tape holds a double or two per step.
// RUN: env FLUXION_TAPE_REPORT=1 %t 100000 2>&1 | FileCheck %s --check-prefix=PEAK
// PEAK: fluxion: {{.*}}orbit{{.*}}: the tape's peak was {{(8|16)0[0-9][0-9][0-9][0-9]}} bytes
// PEAK-NOT: fluxion

// RUN: env FLUXION_TAPE_LIMIT=512K not --crash %t 100000 2>&1 | FileCheck %s --check-prefix=LIMIT
// LIMIT: fluxion: {{.*}}orbit{{.*}}: the tape exceeds FLUXION_TAPE_LIMIT; checkpoints trade time

// RUN: env FLUXION_TAPE_LIMIT=-1 not --crash %t 100000 2>&1 | FileCheck %s --check-prefix=SIZE
// RUN: env FLUXION_TAPE_LIMIT=1MX not --crash %t 100000 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: fluxion: FLUXION_TAPE_LIMIT is not a size; write it like 4096, 512M or 2G

// The second tape has more bytes than a size_t can count.
// RUN: not --crash %t 1000000000000000 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: not --crash %t 2305843009213693953 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: fluxion: {{.*}}orbit{{.*}}: out of memory for the tape; checkpoints trade time for memory
#include "check.h"

static double orbit(double x, long steps) {
  for (long i = 0; i < steps; i++)
    x = sin(x);
  return x;
}

int main(int count, char **arguments) {
  const long steps = strtol(arguments[count - 1], NULL, 10);
  for (int call = 0; call < 3; call++) {
    const double reverse = __enzyme_autodiff_double((void *)orbit, 0.5, steps);
    CHECK_CLOSE(reverse / __enzyme_fwddiff_double((void *)orbit, 0.5, 1.0, steps), 1, 1e-9);
  }
  return CHECK_RESULT();
}
