// The driver of shallow_water.f90, which has the function and asks for its derivatives.
#include "driver.h"

extern "C" {
double shallow_water(const void *cells, const double *bed);
void shallow_water_gradient(const void *cells, const double *bed, double *slopes);
double shallow_water_jvp(const void *cells, const double *bed, const double *direction);
}

int main(int argc, char **argv) {
  const int cells = 2000 * read_arguments(argc, argv);
  const std::vector<double> bed = Random().vector(cells, 0, 0.1);
  return run_benchmarks(
      Problem<double>{&cells, bed, shallow_water, shallow_water_gradient, shallow_water_jvp});
}
