// Lorenz-96 by fourth-order Runge-Kutta, against the initial state: many short loops.
#include "workload.h"

struct RungeKutta {
  using Real = double;
  int size = 1000, steps;
  std::vector<double> parameters;

  explicit RungeKutta(int scale) : steps(1000 * scale) {
    parameters = Random().vector(size, -2, 4);
  }

  void rate(const std::vector<double> &y, std::vector<double> &out) const {
    const int n = size;
    out[0] = (y[1] - y[n - 2]) * y[n - 1] - y[0] + 8;
    out[1] = (y[2] - y[n - 1]) * y[0] - y[1] + 8;
    for (int i = 2; i < n - 1; ++i)
      out[i] = (y[i + 1] - y[i - 2]) * y[i - 1] - y[i] + 8;
    out[n - 1] = (y[0] - y[n - 3]) * y[n - 2] - y[n - 1] + 8;
  }

  double objective(const double *p) const {
    const double h = 0.5 / steps;
    std::vector<double> y(p, p + size), probe(size), k1(size), k2(size), k3(size), k4(size);
    const auto rate_ahead = [&](const std::vector<double> &k, double by, std::vector<double> &out) {
      for (int i = 0; i < size; ++i)
        probe[i] = y[i] + by * k[i];
      rate(probe, out);
    };
    for (int step = 0; step < steps; ++step) {
      rate(y, k1);
      rate_ahead(k1, h / 2, k2);
      rate_ahead(k2, h / 2, k3);
      rate_ahead(k3, h, k4);
      for (int i = 0; i < size; ++i)
        y[i] += h / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
    }
    double energy = 0;
    for (double value : y)
      energy += value * value;
    return energy;
  }

  // The transposed stencil, as a gather.
  void rate_back(const double *__restrict y, const double *__restrict d,
                 double *__restrict out) const {
    const int n = size;
    const auto gather = [&](int i, int m2, int m1, int p1, int p2) {
      out[i] = d[m1] * y[m2] - d[p2] * y[p1] + d[p1] * (y[p2] - y[m1]) - d[i];
    };
    for (int i = 2; i < n - 2; ++i)
      gather(i, i - 2, i - 1, i + 1, i + 2);
    for (int i : {0, 1, n - 2, n - 1})
      gather(i, (i + n - 2) % n, (i + n - 1) % n, (i + 1) % n, (i + 2) % n);
  }

  // Keeps each stage's input once, as a block.
  void by_hand(const double *p, double *dp) const {
    const double h = 0.5 / steps;
    const double ahead[] = {0, h / 2, h / 2, h}, weight[] = {h / 6, h / 3, h / 3, h / 6};
    static std::vector<double> tape;
    tape.resize(size_t(steps) * 4 * size);
    std::vector<double> y(p, p + size), probe(size), back(size);
    std::vector<std::vector<double>> k(4, probe);
    for (size_t step = 0; step < size_t(steps); ++step) {
      for (int stage = 0; stage < 4; ++stage) {
        probe = y;
        if (stage)
          add_scaled(probe.data(), ahead[stage], k[stage - 1].data(), size);
        std::copy(probe.begin(), probe.end(), &tape[(4 * step + stage) * size]);
        rate(probe, k[stage]);
      }
      for (int i = 0; i < size; ++i)
        y[i] += h / 6 * (k[0][i] + 2 * k[1][i] + 2 * k[2][i] + k[3][i]);
    }
    std::vector<double> dy(size);
    add_scaled(dy.data(), 2.0, y.data(), size);
    for (size_t step = steps; step-- > 0;) {
      for (int stage = 0; stage < 4; ++stage)
        for (int i = 0; i < size; ++i)
          k[stage][i] = weight[stage] * dy[i];
      for (int stage = 3; stage >= 0; --stage) {
        rate_back(&tape[(4 * step + stage) * size], k[stage].data(), back.data());
        add_scaled(dy.data(), 1.0, back.data(), size);
        if (stage)
          add_scaled(k[stage - 1].data(), ahead[stage], back.data(), size);
      }
    }
    add_scaled(dp, 1.0, dy.data(), size);
  }
};
WORKLOAD_MAIN(RungeKutta)
