#include <cstdio>
#include <fluxion/fluxion.hpp>

static double cube(double x) { return x * x * x; }

int main() { std::printf("slope %g\n", fluxion::gradient(cube, 2.0)); }
