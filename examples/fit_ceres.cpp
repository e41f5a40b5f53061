// A Ceres cost function whose Jacobian comes from Fluxion. It locates a camera from the images of
// known points, and is compared with Ceres's own AutoDiffCostFunction, in value and in time.
// Link with -lceres -lglog.
#include <ceres/autodiff_cost_function.h>
#include <ceres/problem.h>
#include <ceres/rotation.h>
#include <ceres/sized_cost_function.h>
#include <ceres/solver.h>
#include <fluxion/fluxion.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>

constexpr int unknowns = 7; // An angle-axis rotation, a translation and a focal length.
using Camera = std::array<double, unknowns>;

// Only Ceres needs this to be a template.
struct Reprojection {
  double point[3], pixel[2];

  template <class T> bool operator()(const T *camera, T *residuals) const {
    const T world[] = {T(point[0]), T(point[1]), T(point[2])};
    T turned[3];
    ceres::AngleAxisRotatePoint(camera, world, turned);
    const T scale = camera[6] / (turned[2] + camera[5]);
    for (int i = 0; i < 2; i++)
      residuals[i] = (scale * (turned[i] + camera[3 + i])) - pixel[i];
    return true;
  }
};

static void reproject(const Reprojection *seen, const double *camera, double *residuals) {
  (*seen)(camera, residuals);
}

template <class... Arguments> void __enzyme_autodiff(void *, Arguments...);
extern int enzyme_const, enzyme_dup, enzyme_width;

class FluxionCost : public ceres::SizedCostFunction<2, unknowns> {
public:
  explicit FluxionCost(const Reprojection &seen) : seen(seen) {}

  bool Evaluate(const double *const *blocks, double *residuals, double **jacobians) const override {
    if (!jacobians || !jacobians[0])
      return seen(blocks[0], residuals);
    // One reverse sweep of width two gives both rows.
    double rows[2][unknowns] = {}, seeds[2][2] = {{1, 0}, {0, 1}};
    __enzyme_autodiff((void *)reproject, enzyme_width, 2, enzyme_const, &seen, enzyme_dup,
                      blocks[0], rows[0], rows[1], enzyme_dup, residuals, seeds[0], seeds[1]);
    std::copy_n(rows[0], unknowns, jacobians[0]);
    std::copy_n(rows[1], unknowns, jacobians[0] + unknowns);
    return true;
  }

private:
  Reprojection seen;
};

using Jacobian = std::array<double, 2 * unknowns>;

[[gnu::noinline]] static Jacobian jacobian_of(const ceres::CostFunction &cost, const Camera &at) {
  Jacobian jacobian;
  double residuals[2], *rows = jacobian.data();
  const double *block = at.data();
  cost.Evaluate(&block, residuals, &rows);
  return jacobian;
}

static double nanoseconds(const ceres::CostFunction &cost, const Camera &at) {
  constexpr int calls = 50000;
  const std::clock_t start = std::clock();
  for (int i = 0; i < calls; i++)
    jacobian_of(cost, at);
  return 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / calls;
}

int main() {
  const Camera truth{0.1, -0.2, 0.3, 0.5, -0.4, 6, 2};
  Camera camera{0, 0, 0, 0, 0, 5, 1};
  ceres::Problem problem;
  Reprojection seen{};
  for (int i = 0; i < 20; i++) {
    seen = {{std::sin(i), std::cos(2 * i), std::sin(3 * i)}, {0, 0}};
    reproject(&seen, truth.data(), seen.pixel);
    problem.AddResidualBlock(new FluxionCost(seen), nullptr, camera.data());
  }
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_QR;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  std::printf("camera");
  for (const double value : camera)
    std::printf(" %.3f", value);

  const FluxionCost ours(seen);
  const ceres::AutoDiffCostFunction<Reprojection, 2, unknowns> jets(new Reprojection(seen));
  const Jacobian a = jacobian_of(ours, camera), b = jacobian_of(jets, camera);
  const bool agree =
      std::ranges::equal(a, b, [](double p, double q) { return std::abs(p - q) < 1e-13; });
  std::printf("\nthe Jacobians %s\n", agree ? "agree" : "differ");

  double our_time = INFINITY, jet_time = INFINITY;
  for (int round = 0; round < 7; round++) {
    our_time = std::min(our_time, nanoseconds(ours, camera));
    jet_time = std::min(jet_time, nanoseconds(jets, camera));
  }
  std::printf("per Jacobian: Fluxion %.0f ns, Ceres %.0f ns\n", our_time, jet_time);
  return !agree;
}
