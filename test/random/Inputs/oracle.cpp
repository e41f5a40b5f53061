// Dual arithmetic, and one run of a program on it.
#define ORACLE
#include "program.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace {
unsigned long current_features;
bool is_wild;

// The absolute term covers the rounding of a slope such as 1 - tanh^2.
real chain(double value, real x, double by_x, real y = 0, double by_y = 0) {
  real result = value;
  const double first = by_x * x.tangent, second = by_y * y.tangent;
  result.tangent = first + second;
  result.error = std::abs(by_x) * x.error + std::abs(by_y) * y.error +
                 DBL_EPSILON * (std::abs(first) + std::abs(second) + std::abs(x.tangent));
  if (result.tangent != 0)
    result.features =
        current_features | (first != 0 ? x.features : 0) | (second != 0 ? y.features : 0);
  is_wild |= !(std::abs(value) < 1e8 && std::abs(result.tangent) < 1e12);
  return result;
}
} // namespace

single::single(real wide) : real(wide) {
  value = static_cast<float>(value);
  error += FLT_EPSILON * (std::abs(tangent) + std::min(error / DBL_EPSILON, 1.0));
}

real operator+(real x, real y) { return chain(x.value + y.value, x, 1, y, 1); }
real operator-(real x, real y) { return chain(x.value - y.value, x, 1, y, -1); }
real operator-(real x) { return chain(-x.value, x, -1); }
real operator*(real x, real y) { return chain(x.value * y.value, x, y.value, y, x.value); }
real operator/(real x, real y) {
  return chain(x.value / y.value, x, 1 / y.value, y, -x.value / (y.value * y.value));
}
real SIN(real x) { return chain(std::sin(x.value), x, std::cos(x.value)); }
real COS(real x) { return chain(std::cos(x.value), x, -std::sin(x.value)); }
real TANH(real x) { return chain(std::tanh(x.value), x, std::pow(std::cosh(x.value), -2)); }
real EXP(real x) { return chain(std::exp(x.value), x, std::exp(x.value)); }
real LOG(real x) { return chain(std::log(x.value), x, 1 / x.value); }
real SQRT(real x) { return chain(std::sqrt(x.value), x, 0.5 / std::sqrt(x.value)); }

// At a kink the optimizer may choose the other side, as by swapping the operands of fmax.
real MAX(real x, real y) {
  is_wild |= x.value == y.value && x.tangent != y.tangent;
  return x.value >= y.value ? x : y;
}
real ABS(real x) { return MAX(x, -x); }

within::within(int feature) : outer(current_features) { current_features |= 1UL << feature; }
within::~within() { current_features = outer; }

extern "C" const program oracle_programs[];

extern "C" outcome run_oracle(int index, const trial &in) {
  real numbers[NUMBERS], constants[LENGTH], old_block[LENGTH];
  item items[ITEMS];
  for (int i = 0; i < NUMBERS; i++) {
    numbers[i] = in.values[i];
    numbers[i].tangent = in.tangents[i];
    numbers[i].error = DBL_EPSILON;
  }
  for (int i = 0; i < ITEMS; i++)
    items[i] = {i, numbers[FIRST_SINGLE + i], numbers[FIRST_DOUBLE + i]};
  for (int i = 0; i < LENGTH; i++)
    constants[i] = shared[i] = old_block[i] = in.constants[i];
  scratch = old_block;
  oracle_programs[index].reset();

  is_wild = false;
  call arguments{numbers, numbers + in.y_offset, items, numbers + SCALAR};
  oracle_programs[index].forward(&arguments, nullptr, constants, in.n);

  for (int i = 0; i < ITEMS; i++) {
    numbers[FIRST_SINGLE + i] = items[i].f;
    numbers[FIRST_DOUBLE + i] = items[i].d;
  }
  outcome out{};
  for (int i = 0; i < NUMBERS; i++) {
    out.values[i] = numbers[i].value;
    out.tangents[i] = numbers[i].tangent;
    out.errors[i] = numbers[i].error;
    out.features |= numbers[i].features;
  }
  out.is_wild = is_wild;
  return out;
}
