// Active values inserted into, updated in and read from a hash map keyed by std::string.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <string>
#include <unordered_map>

using Settings = std::unordered_map<std::string, double>;

static double damped_frequency(const Settings &settings) {
  const double mass = settings.at("mass");
  const double decay = settings.at("viscous damping coefficient") / (2 * mass);
  return sqrt(settings.at("stiffness") / mass - decay * decay);
}

static double tuned(const double *x, int) {
  Settings settings;
  settings["mass"] = x[0];
  settings.emplace("stiffness", x[1] * x[1]);
  settings["viscous damping coefficient"] = x[2];
  settings["mass"] += 0.1 * x[1];
  return damped_frequency(settings);
}

int main() {
  const double x[] = {1.3, 2.2, 0.4};
  CHECK_DERIVATIVES(tuned, x, 3);
  return CHECK_RESULT();
}
