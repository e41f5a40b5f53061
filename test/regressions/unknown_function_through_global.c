// A function with no body may reach an active global by its name, or through a callback.
// RUN: not %fluxion_cc -O2 -c %s -o %t 2>&1 | FileCheck %s --implicit-check-not=error:
#include "check.h"

void vendor_run(void (*)(void)), vendor_log(void (*)(void));
double vendor_read(void);

static double state;
double exported;
static int calls;

static void square(void) { state *= state; }
static void callback(void) { square(); }
static void count(void) { calls++; }

// CHECK: error: cannot differentiate 'by_callback': 'vendor_run' can reach active data
static double by_callback(double x) {
  state = x;
  vendor_run(callback);
  return state;
}

// CHECK: error: cannot differentiate 'by_name': 'vendor_read' can reach active data
static double by_name(double x) {
  exported = x;
  return x * vendor_read();
}

static double harmless(double x) {
  state = exported = x;
  vendor_log(count);
  return state;
}

void slopes(double *x) {
  x[0] = __enzyme_autodiff_double((void *)by_callback, x[0]);
  x[1] = __enzyme_autodiff_double((void *)by_name, x[1]);
  x[2] = __enzyme_autodiff_double((void *)harmless, x[2]);
}
