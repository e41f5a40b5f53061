// Linear blend skinning against the joints' angles: a tree of small matrices, then many vertices.
#include "workload.h"

#include <array>

struct Skinning {
  using Real = double;
  using Point = std::array<double, 3>;

  // A rotation, with a translation in its last column.
  struct Transform {
    double m[3][4];

    Point operator()(const Point &v) const {
      Point moved;
      for (int i = 0; i < 3; ++i)
        moved[i] = m[i][0] * v[0] + m[i][1] * v[1] + m[i][2] * v[2] + m[i][3];
      return moved;
    }

    Transform operator*(const Transform &right) const {
      Transform product{};
      for (int i = 0; i < 3; ++i) {
        for (int j = 0; j < 4; ++j)
          for (int k = 0; k < 3; ++k)
            product.m[i][j] += m[i][k] * right.m[k][j];
        product.m[i][3] += m[i][3];
      }
      return product;
    }
  };

  struct Vertex {
    Point rest, target;
    int bone[4];
    double weight[4];
  };

  int bones = 22;
  std::vector<double> parameters; // three angles for each bone
  std::vector<Vertex> vertices;

  explicit Skinning(int scale) : vertices(size_t(50000) * scale) {
    Random random;
    parameters = random.vector(3 * bones, -0.5, 0.5);
    for (Vertex &vertex : vertices) {
      for (int i = 0; i < 3; ++i)
        vertex.rest[i] = random.uniform(-1, 1), vertex.target[i] = random.uniform(-1, 1);
      for (int k = 0; k < 4; ++k)
        vertex.bone[k] = random.below(bones), vertex.weight[k] = 0.1 * (k + 1);
    }
  }

  static Transform turn(int axis, double angle) {
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    Transform t{};
    t.m[axis][axis] = 1;
    t.m[u][u] = t.m[v][v] = std::cos(angle);
    t.m[v][u] = std::sin(angle);
    t.m[u][v] = -t.m[v][u];
    return t;
  }

  double objective(const double *p) const {
    std::vector<Transform> pose;
    for (int bone = 0; bone < bones; ++bone, p += 3) {
      Transform joint = turn(0, p[0]) * turn(1, p[1]) * turn(2, p[2]);
      joint.m[0][3] = 0.3;
      pose.push_back(bone == 0 ? joint : pose[(bone - 1) / 2] * joint);
    }
    double error = 0;
    for (const Vertex &vertex : vertices) {
      Point gap = vertex.target;
      for (int k = 0; k < 4; ++k) {
        const Point moved = pose[vertex.bone[k]](vertex.rest);
        for (int i = 0; i < 3; ++i)
          gap[i] -= vertex.weight[k] * moved[i];
      }
      error += gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
    }
    return error;
  }
};
WORKLOAD_MAIN(Skinning)
