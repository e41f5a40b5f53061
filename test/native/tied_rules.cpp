// Two rules that cover a call equally well are an error, but only for such a call.
// RUN: %fluxion_cxx -O1 %s -o %t && %t
// RUN: not %fluxion_cxx -O1 -DTIED -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: two rules of 'mix(double, double, double)' match equally well
#include <fluxion/fluxion.hpp>

namespace fx = fluxion;

double mix(double x, double y, double z) { return x + y + z; }

auto first_two(double x, double y, double z) {
  return std::pair{x + y + z, [](double v) { return std::tuple{2 * v, 3 * v}; }};
}
auto last_two(double x, double y, double z) {
  return std::pair{x + y + z, [](double v) { return std::tuple{5 * v, 7 * v}; }};
}
FLUXION_VJP(mix, first_two, fx::wrt<0, 1>);
FLUXION_VJP(mix, last_two, fx::wrt<1, 2>);

int main() {
#ifdef TIED
  return fx::gradient([](double y) { return mix(1, y, 1); }, 1.0) != 0;
#else
  return fx::gradient([](double x) { return mix(x, 1, 1); }, 1.0) != 2 ||
         fx::gradient([](double z) { return mix(1, 1, z); }, 1.0) != 7;
#endif
}
