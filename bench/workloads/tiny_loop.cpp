// A continued fraction of six terms, a million times: the fixed cost of a call that needs a tape.
#include "workload.h"

struct TinyLoop {
  using Real = double;
  int calls, terms = 6;
  std::vector<double> parameters;

  explicit TinyLoop(int scale) : calls(1000000 * scale) {
    parameters = Random().vector(terms, 1, 2);
  }

  double objective(const double *p) const {
    double value = 1;
    for (int i = 0; i < terms; ++i)
      value = p[i] + 1 / value;
    return value;
  }
};
WORKLOAD_MAIN(TinyLoop)
