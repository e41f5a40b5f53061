// The cost of k-means against the centroids: a minimum, of which only one term has a derivative.
#include "workload.h"

struct KMeans {
  using Real = double;
  int dimensions = 16, clusters = 32, count;
  std::vector<double> parameters, points; // parameters: the centroids

  explicit KMeans(int scale) : count(10000 * scale) {
    Random random;
    parameters = random.vector(clusters * dimensions, -1, 1);
    points = random.vector(size_t(count) * dimensions, -1, 1);
  }

  double squared_distance(const double *a, const double *b) const {
    double sum = 0;
    for (int i = 0; i < dimensions; ++i)
      sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
  }

  double objective(const double *p) const {
    double cost = 0;
    for (int n = 0; n < count; ++n) {
      double nearest = INFINITY;
      for (int k = 0; k < clusters; ++k)
        nearest = std::min(nearest, squared_distance(&points[n * dimensions], p + k * dimensions));
      cost += nearest;
    }
    return cost;
  }

  void by_hand(const double *p, double *dp) const {
    for (int n = 0; n < count; ++n) {
      const double *point = &points[n * dimensions];
      double nearest = INFINITY;
      int first = 0;
      for (int k = 0; k < clusters; ++k)
        if (const double distance = squared_distance(point, p + k * dimensions); distance < nearest)
          nearest = distance, first = k * dimensions;
      for (int i = 0; i < dimensions; ++i)
        dp[first + i] += 2 * (p[first + i] - point[i]);
    }
  }
};
WORKLOAD_MAIN(KMeans)
