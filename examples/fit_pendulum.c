// Finds the stiffness, damping and starting angle of a pendulum from noisy measurements of its
// swing. Gradient descent runs on the gradient of a whole simulation, which Fluxion generates.
//
//   clang-22 -O2 -fpass-plugin=build/22/lib/Fluxion.so examples/fit_pendulum.c -lm
#include <math.h>
#include <stdio.h>

extern int enzyme_const, enzyme_dup;
void __enzyme_autodiff(void *function, ...);

enum { STIFFNESS, DAMPING, START, PARAMETERS };
enum { SAMPLES = 100, STEPS_PER_SAMPLE = 10 };

static void simulate(const double *parameters, double *angles) {
  const double dt = 0.005;
  double angle = parameters[START], speed = 0;
  for (int sample = 0; sample < SAMPLES; sample++) {
    for (int step = 0; step < STEPS_PER_SAMPLE; step++) {
      speed -= dt * (parameters[STIFFNESS] * sin(angle) + parameters[DAMPING] * speed);
      angle += dt * speed;
    }
    angles[sample] = angle;
  }
}

static double loss(const double *parameters, const double *measured) {
  double angles[SAMPLES], sum = 0;
  simulate(parameters, angles);
  for (int i = 0; i < SAMPLES; i++)
    sum += (angles[i] - measured[i]) * (angles[i] - measured[i]);
  return sum / SAMPLES;
}

static void print_parameters(const double *parameters) {
  printf("stiffness %.2f  damping %.2f  start %.2f\n", parameters[STIFFNESS], parameters[DAMPING],
         parameters[START]);
}

int main(void) {
  const double truth[PARAMETERS] = {4, 0.5, 1.2};
  double measured[SAMPLES];
  simulate(truth, measured);
  for (int i = 0; i < SAMPLES; i++)
    measured[i] += 0.01 * sin(i * i); // Noise that is the same in every run.

  double parameters[PARAMETERS] = {2.5, 1.5, 0.5};
  for (int step = 0; step <= 150; step++) {
    if (step % 15 == 0) {
      printf("step %3d  loss %.6f  ", step, loss(parameters, measured));
      print_parameters(parameters);
    }
    double gradient[PARAMETERS] = {0};
    __enzyme_autodiff((void *)loss, enzyme_dup, parameters, gradient, enzyme_const, measured);
    for (int i = 0; i < PARAMETERS; i++)
      parameters[i] -= 0.8 * gradient[i];
  }
  printf("the true values are      ");
  print_parameters(truth);
}
