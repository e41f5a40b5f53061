// The benchmark times no derivative that is wrong, and compares two plugins.
// REQUIRES: benchmark
// RUN: not %root/bench/run --clang clang --plugin %plugin --peer %plugin --rounds 1 --flags=-O1 \
// RUN:   --min-time 0.001 %s tiny_formula > %t.table 2> %t.errors
// RUN: FileCheck %s < %t.table
// RUN: FileCheck %s --check-prefix=ERRORS < %t.errors
//
// CHECK: | Gradient speed-up |
// CHECK: | wrong_gradient | fails | fails | {{[0-9.]+}} |
// CHECK: | tiny_formula {{(\| +[0-9.]+ )+}}|{{$}}
// CHECK: 1 of 2 right
// ERRORS: by_hand is wrong: relative error 0.25
//
// RUN: not %root/bench/run --plugin %plugin no_such_name 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: no workload has 'no_such_name' in its name
#include "workload.h"

struct Square {
  using Real = double;
  std::vector<double> parameters{2};
  explicit Square(int) {}
  double objective(const double *p) const { return p[0] * p[0]; }
  void by_hand(const double *p, double *dp) const { dp[0] += 2.5 * p[0]; }
};
WORKLOAD_MAIN(Square)
