// Image loss of a small ray marcher in its scene and camera: GLM vectors and matrices, and distance
// fields owned by unique_ptr behind virtual methods.
// REQUIRES: glm
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <memory>
#include <vector>

using glm::dvec3;

struct Shape {
  virtual ~Shape() = default;
  virtual double distance(const dvec3 &p) const = 0;
};

struct Sphere : Shape {
  dvec3 centre;
  double radius;
  Sphere(dvec3 centre, double radius) : centre(centre), radius(radius) {}
  double distance(const dvec3 &p) const override { return glm::distance(p, centre) - radius; }
};

struct Wall : Shape {
  dvec3 normal;
  explicit Wall(dvec3 normal) : normal(glm::normalize(normal)) {}
  double distance(const dvec3 &p) const override { return glm::dot(p, normal) + 1; }
};

struct Blend : Shape {
  std::vector<std::unique_ptr<Shape>> parts;
  double distance(const dvec3 &p) const override {
    double sum = 0;
    for (const auto &part : parts)
      sum += std::exp(-4 * part->distance(p));
    return -std::log(sum) / 4;
  }
};

static dvec3 shade(const Shape &scene, dvec3 p, const dvec3 &ray, const dvec3 &albedo) {
  for (int step = 0; step < 12; step++)
    p += scene.distance(p) * ray;
  dvec3 normal;
  for (int axis = 0; axis < 3; axis++) {
    dvec3 h(0);
    h[axis] = 0.05;
    normal[axis] = scene.distance(p + h) - scene.distance(p - h);
  }
  normal = glm::normalize(normal);
  const dvec3 light = glm::normalize(dvec3(2, 3, 4) - p);
  const double diffuse = glm::smoothstep(-1.0, 1.0, glm::dot(normal, light));
  const double gloss = std::pow(glm::max(glm::dot(glm::reflect(ray, normal), light), 0.0), 8.0);
  return glm::pow(glm::mix(0.1 * albedo, albedo, diffuse) + 0.3 * gloss, dvec3(1 / 2.2));
}

static double image_loss(const double *x, int) {
  Blend scene;
  scene.parts.push_back(std::make_unique<Sphere>(dvec3(x[0], x[1], x[2]), x[3]));
  scene.parts.push_back(std::make_unique<Sphere>(dvec3(-0.7, 0.4, -0.3), 0.4));
  scene.parts.push_back(std::make_unique<Wall>(dvec3(0, x[4], 1)));
  const dvec3 eye(x[5], 0.3, 3);
  const glm::dmat4 to_world = glm::inverse(glm::perspective(x[6], 1.0, 0.5, 10.0) *
                                           glm::lookAt(eye, dvec3(0), dvec3(0, 1, 0)));
  double loss = 0;
  for (int row = 0; row < 6; row++)
    for (int column = 0; column < 6; column++) {
      const glm::dvec4 on = to_world * glm::dvec4((column - 2.5) / 3, (row - 2.5) / 3, 0, 1);
      const dvec3 ray = glm::normalize(dvec3(on) / on.w - eye);
      const dvec3 error = shade(scene, eye, ray, dvec3(x[7], 0.5, 0.3)) - dvec3(0.6, 0.5, 0.4);
      loss += glm::dot(error, error);
    }
  return loss;
}

int main() {
  const double x[] = {0.2, -0.1, 0.1, 0.6, 0.25, 0.4, 0.8, 0.7};
  CHECK_DERIVATIVES_WITH(image_loss, x, 8, 2e-5, 1e-7);
  return CHECK_RESULT();
}
