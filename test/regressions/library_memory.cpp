// Memory that a library lends, fills or throws.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
// RUN: not %fluxion_cxx -DREFUSED -c %s -o %t.o 2>&1 | FileCheck %s
#include "check.h"

#include <ctime>
#include <fluxion/fluxion.hpp>
#include <sstream>
#include <string>

static double refilled(double x, std::streambuf *input, int n) {
  double factors[2];
  for (int k = 0; k < n; k++) {
    input->sgetn(reinterpret_cast<char *>(factors), sizeof factors);
    for (int i = 0; i < n; i++)
      x *= factors[i];
  }
  return x;
}

static double scanned(const double *x, int n) {
  double a = x[0], b = x[n - 1], c = b;
  int position = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the last conversion is to fail.
  sscanf("1.5 % 7 2.5", "%lf%n %% %*d %lf %lf", &a, &position, &b, &c);
  return a + b + c * position;
}

static void plotted(double *u, int width) {
  fluxion::checkpoint_for(10, 2, [&](int) { *u *= 1.1; });
  std::string plot(width, ' ');
  plot[static_cast<int>(*u)] = '*';
  printf("%.5s\n", plot.c_str());
}

int main() {
  const volatile int n = 2;
  const double factors[] = {1, 2, 3, 4};
  std::stringbuf input(std::string(reinterpret_cast<const char *>(factors), sizeof factors));
  CHECK_CLOSE(__enzyme_autodiff_double((void *)refilled, 1.0, enzyme_const, &input, n), 24, 0);
  CHECK_DERIVATIVES(scanned, factors, n);
  double u = 1, slope = 1;
  __enzyme_autodiff_void((void *)plotted, &u, &slope, n << 20);
  CHECK_CLOSE(slope, pow(1.1, 10), 1e-14);
  return CHECK_RESULT();
}

#ifdef REFUSED
// CHECK-DAG: 'spelled(double)': {{.*}}~basic_string()' may change or free the state of a checkpoint
static double spelled(double x) {
  const std::string word(100, 'a');
  const char *letters = word.c_str();
  fluxion::checkpoint_for(20, 3, [&](int i) { x *= letters[i]; });
  return x;
}

// CHECK-DAG: 'dated(double)': 'gmtime' may change or free the state of a checkpoint
static double dated(double x) {
  for (time_t now = 86400; now < 300000; now += 86400) {
    const tm *day = gmtime(&now);
    fluxion::checkpoint_for(4, 2, [&](int) { x *= day->tm_yday; });
  }
  return x;
}

struct Handle;
double *data_of(Handle *), norm_of(Handle *);
Handle *create();

// CHECK-DAG: 'handed(double)': {{.*}} can reach active data
static double handed(double x) {
  Handle *vector = create();
  *data_of(vector) = x;
  return norm_of(vector);
}

[[noreturn]] void raise_limit(double);

// CHECK-DAG: 'caught(double)': 'raise_limit(double)' can reach active data
static double caught(double x) {
  try {
    raise_limit(x * x);
  } catch (const double &limit) {
    return limit;
  }
}

double slopes(double x) {
  return __enzyme_autodiff_double((void *)spelled, x) + __enzyme_autodiff_double((void *)dated, x) +
         __enzyme_autodiff_double((void *)handed, x) + __enzyme_autodiff_double((void *)caught, x);
}
#endif
