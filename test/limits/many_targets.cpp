// Each of many classes of a syntax tree calls all the others. The derivative's size stays linear,
// with results and arguments in memory and with exceptions.
// RUN: %fluxion_cxx -O0 -S -emit-llvm %s -o %t.ll
// RUN: grep -c '^  .*call \|^  .*invoke ' %t.ll | awk '{ exit $1 > 6000 }'
// RUN: %cxx %t.ll -o %t && %t
#include "check.h"

#include <utility>

struct Triple {
  double value, unused[2];
};

struct Node {
  virtual Triple evaluate(Triple x) const {
    if (x.value < 0)
      throw 0;
    return x;
  }
  virtual Triple other(Triple x) const;
};

// It has the type of `evaluate`, and no derivative.
Triple Node::other(Triple x) const {
  asm("" : "+x"(x.value));
  return x;
}

template <int Factor> struct Scaled : Node {
  Triple evaluate(Triple x) const override {
    try {
      return {Factor * x.value + child->evaluate(x).value, {}};
    } catch (int) {
      return {x.value * x.value, {}};
    }
  }
  const Node *child = nullptr;
};

template <int Factor> const Node *chain() {
  static Scaled<Factor> node;
  static const Node leaf;
  if constexpr (Factor == 1)
    node.child = &leaf;
  else
    node.child = chain<Factor - 1>();
  return &node;
}

static const Node *root;
static double f(double x) { return root->evaluate({x, {}}).value; }

int main() {
  root = chain<40>();
  for (const auto [x, slope] : {std::pair(2.0, 820.0 + 1), std::pair(-2.0, 819.0 - 4)}) {
    CHECK_CLOSE(__enzyme_autodiff_double((void *)f, x), slope, 0);
    CHECK_CLOSE(__enzyme_fwddiff_double((void *)f, x, 1.0), slope, 0);
  }
  return CHECK_RESULT();
}
