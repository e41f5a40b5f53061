// A little of everything: a struct, the heap, overwritten state, a branch, calls and recursion.
#include "check.h"

struct particle {
  double position, speed;
  int bounces;
};

static double power(double base, int exponent) {
  return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

static void advance(struct particle *p, double stiffness) {
  p->speed -= 0.1 * stiffness * sin(p->position);
  p->position += 0.1 * p->speed;
  if (p->position < 0) {
    p->position = -p->position;
    p->speed *= -0.9;
    p->bounces++;
  }
}

static double final_energy(const double *x, int n) {
  struct particle *particles = malloc(n * sizeof *particles);
  for (int i = 0; i < n; i++)
    particles[i] = (struct particle){x[i], 0, 0};
  for (int step = 0; step < 30; step++)
    for (int i = 0; i < n; i++)
      advance(&particles[i], 1 + x[(i + 1) % n]);
  double energy = 0;
  for (int i = 0; i < n; i++)
    energy += power(particles[i].speed, 2 + particles[i].bounces) - cos(particles[i].position);
  free(particles);
  return energy;
}

int main(void) {
  const double x[] = {0.4, 1.1, 0.7, 1.9, 0.25};
  CHECK_DERIVATIVES(final_energy, x, 5);
  return CHECK_RESULT();
}
