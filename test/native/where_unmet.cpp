// A request for an instantiation that the declaration's where clause excludes. The body could be
// differentiated for float, so only the clause stands in the way, and the error must print it.
// RUN: not %fluxion_cxx -O0 -c %s -o %t 2>&1 | FileCheck %s
// RUN: not %fluxion_cxx -O2 -c %s -o %t 2>&1 | FileCheck %s
// CHECK: where_unmet.cpp:{{[0-9]+}}:{{.*}}cannot differentiate{{.*}}wide_mantissa
#include <fluxion/fluxion.hpp>
#include <limits>

namespace fx = fluxion;

template <class T>
concept wide_mantissa = std::numeric_limits<T>::digits >= 53;

template <class T> FLUXION_DIFFERENTIABLE_WHERE(wide_mantissa<T>) T gap(T x) {
  return (x + 1) * (x + 1) - x * x;
}

double allowed(double x) { return fx::gradient(gap<double>, x); }
float excluded(float x) { return fx::gradient(gap<float>, x); }
