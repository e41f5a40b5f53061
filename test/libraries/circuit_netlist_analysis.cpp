// Operating point of a diode circuit parsed from text inside the function: strings and streams,
// unordered_map, variant, and an exception that is thrown and caught for an unknown card.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

struct Resistor {
  double ohms;
  double current(double v) const { return v / ohms; }
  double slope(double) const { return 1 / ohms; }
};

struct Diode {
  double thermal_voltage;
  double current(double v) const { return 1e-3 * std::expm1(v / thermal_voltage); }
  double slope(double v) const { return 1e-3 * std::exp(v / thermal_voltage) / thermal_voltage; }
};

struct Branch {
  std::string from, to;
  std::variant<Resistor, Diode> device;
};

using Table = std::unordered_map<std::string, double>;

static const char *const netlist = "R1 in a series\nD1 a out vt\n.option reltol 1e-3\n"
                                   "R2 a gnd 47\nR3 out gnd load\nD2 out gnd 0.3\n";
static std::string last_log;

static Branch parse(const std::string &line, const Table &parameters) {
  std::istringstream fields(line);
  std::string name, from, to, text;
  if (!(fields >> name >> from >> to >> text))
    throw std::invalid_argument("cannot read '" + line + "'");
  const double value = parameters.contains(text) ? parameters.at(text) : std::stod(text);
  if (name.starts_with('D'))
    return {from, to, Diode{value}};
  return {from, to, Resistor{value}};
}

static double load_power(const double *x, int) {
  const Table parameters = {{"series", x[0]}, {"load", x[1]}, {"vt", x[2]}};
  std::istringstream source(netlist);
  std::ostringstream log;
  std::vector<Branch> branches;
  for (std::string line; std::getline(source, line);) {
    try {
      branches.push_back(parse(line, parameters));
    } catch (const std::invalid_argument &error) {
      log << "skipped: " << error.what() << '\n';
    }
  }

  Table volts = {{"in", x[3]}, {"gnd", 0}};
  for (int sweep = 0; sweep < 40; sweep++)
    for (const std::string node : {"a", "out"}) {
      double leaving = 0, slope = 0;
      for (const Branch &b : branches) {
        if (b.from != node && b.to != node)
          continue;
        const double drop = volts[b.from] - volts[b.to], sign = b.from == node ? 1 : -1;
        leaving += sign * std::visit([&](const auto &d) { return d.current(drop); }, b.device);
        slope += std::visit([&](const auto &d) { return d.slope(drop); }, b.device);
      }
      volts[node] -= leaving / slope;
    }
  log << "V(out) = " << volts.at("out") << '\n';
  last_log = log.str();
  return 1e3 * volts.at("out") * volts.at("out") / x[1];
}

int main() {
  const double x[] = {10, 22, 0.2, 1.5};
  CHECK_DERIVATIVES(load_power, x, 4);
  CHECK_CLOSE(last_log.starts_with("skipped: cannot read '.option"), 1, 0);
  return CHECK_RESULT();
}
