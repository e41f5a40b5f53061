// Robust reprojection error of a scene: a scalar kernel between a gather and a scatter.
#include "workload.h"

struct BundleAdjustment {
  using Real = double;
  struct Observation {
    int camera, point;
    double u, v;
  };
  static constexpr int camera_size = 9; // rotation vector, translation, focal length, distortion
  int cameras = 50, points = 8000;
  std::vector<double> parameters;
  std::vector<Observation> observations;

  explicit BundleAdjustment(int scale) {
    Random random;
    parameters = random.vector(cameras * camera_size + points * 3, 0.1, 0.5);
    for (int n = 0; n < 100000 * scale; ++n)
      observations.push_back({random.below(cameras), random.below(points), random.uniform(-1, 1),
                              random.uniform(-1, 1)});
  }

  static void rotate(const double *r, const double *x, double *out) {
    const double angle = std::sqrt(r[0] * r[0] + r[1] * r[1] + r[2] * r[2]);
    if (angle == 0) {
      std::copy(x, x + 3, out);
      return;
    }
    const double axis[3] = {r[0] / angle, r[1] / angle, r[2] / angle};
    const double c = std::cos(angle), s = std::sin(angle);
    const double along = (axis[0] * x[0] + axis[1] * x[1] + axis[2] * x[2]) * (1 - c);
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      out[i] = x[i] * c + (axis[j] * x[k] - axis[k] * x[j]) * s + axis[i] * along;
    }
  }

  double objective(const double *p) const {
    double total = 0;
    for (const Observation &seen : observations) {
      const double *camera = p + seen.camera * camera_size;
      double q[3];
      rotate(camera, p + cameras * camera_size + seen.point * 3, q);
      const double depth = q[2] + camera[5] + 2;
      const double a = (q[0] + camera[3]) / depth, b = (q[1] + camera[4]) / depth;
      const double r2 = a * a + b * b, zoom = camera[6] * (1 + r2 * (camera[7] + r2 * camera[8]));
      const double du = zoom * a - seen.u, dv = zoom * b - seen.v, error = du * du + dv * dv;
      total += error < 1 ? error : 2 * std::sqrt(error) - 1;
    }
    return total;
  }
};
WORKLOAD_MAIN(BundleAdjustment)
