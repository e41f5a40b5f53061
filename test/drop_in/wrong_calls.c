// What Enzyme has and Fluxion lacks is an error that names it, and so is a call that does not fit.
// RUN: not %fluxion_cc -g -ferror-limit=0 -c %s -o %t 2>&1 | FileCheck %s
#include "check.h"

extern int enzyme_vector;
double __enzyme_batch(void *, ...);
static double f(double x, double y) { return x * y; }

// CHECK-DAG: error: {{.*}}'__enzyme_function_like' is not supported
void *__enzyme_function_like[] = {(void *)f, "fmul"};
// CHECK-DAG: the rule 'f' has the type double (double, double) and should have double (double, double, double, double)
void *__enzyme_register_derivative_f[] = {(void *)f, (void *)f};

double wrong(double (**unknown)(double)) {
  // CHECK-DAG: .c:[[@LINE+1]]:{{.*}}'__enzyme_batch' is not supported
  __enzyme_batch((void *)f, 1.0);
  // CHECK-DAG: .c:[[@LINE+1]]:{{.*}}the marker 'enzyme_vector' is not supported
  __enzyme_autodiff_void((void *)f, enzyme_vector, 1.0, 2.0);
  // CHECK-DAG: .c:[[@LINE+1]]:{{.*}}argument 2 has the type i32 and should have double
  __enzyme_autodiff_void((void *)f, 1.0, 2);
  // CHECK-DAG: .c:[[@LINE+1]]:{{.*}}the call has 1 operands too many
  __enzyme_autodiff_void((void *)f, 1.0, 2.0, 3.0);
  // CHECK-DAG: .c:[[@LINE+1]]:{{.*}}argument 1 is passed by value, so its shadow cannot receive a gradient
  __enzyme_autodiff_void((void *)f, enzyme_dup, 1.0, 0.0, 2.0);
  // CHECK-DAG: .c:[[@LINE+1]]:{{.*}}argument 1 cannot be 'enzyme_out'
  __enzyme_fwddiff_void((void *)f, enzyme_out, 1.0, 2.0, 1.0);
  // CHECK-DAG: .c:[[@LINE+1]]:{{.*}}is not known at compile time
  __enzyme_autodiff_void((void *)*unknown, 1.0);
  // CHECK-DAG: .c:[[@LINE+1]]:{{.*}}the call returns double and the derivative gives { double, double }
  return __enzyme_autodiff_double((void *)f, 1.0, 2.0);
}
