// An affine function has a pullback but no transpose: dropping its offset would be silently wrong.
// RUN: not %fluxion_cxx -O0 -c %s -o %t 2>&1 | FileCheck %s
// RUN: not %fluxion_cxx -O2 -c %s -o %t 2>&1 | FileCheck %s
// CHECK: linear_affine.cpp:{{[0-9]+}}:{{.*}}cannot differentiate{{.*}}celsius_to_fahrenheit
#include <fluxion/fluxion.hpp>

namespace fx = fluxion;

static double celsius_to_fahrenheit(double degrees) { return 1.8 * degrees + 32; }

double back(double ct) { return fx::transpose(celsius_to_fahrenheit)(ct); }
