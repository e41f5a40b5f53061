// Cross-entropy of a three-layer perceptron in single precision, a batch at a time.
#include "workload.h"

struct Perceptron {
  using Real = float;
  int inputs = 128, hidden = 96, classes = 16, batch;
  std::vector<float> parameters, images;
  std::vector<int> labels;

  explicit Perceptron(int scale) : batch(256 * scale) {
    Random random;
    parameters = random.vector<float>((inputs + hidden + classes) * hidden, -0.15, 0.15);
    images = random.vector<float>(size_t(batch) * inputs, 0, 1);
    for (int n = 0; n < batch; ++n)
      labels.push_back(random.below(classes));
  }

  std::vector<float> layer(const std::vector<float> &in, const float *weights, int from, int to,
                           bool rectify) const {
    std::vector<float> out(size_t(batch) * to);
    for (int n = 0; n < batch; ++n)
      for (int i = 0; i < from; ++i)
        for (int j = 0; j < to; ++j)
          out[size_t(n) * to + j] += in[size_t(n) * from + i] * weights[i * to + j];
    if (rectify)
      for (float &value : out)
        value = std::max(value, 0.0f);
    return out;
  }

  float objective(const float *p) const {
    const auto first = layer(images, p, inputs, hidden, true);
    const auto second = layer(first, p + inputs * hidden, hidden, hidden, true);
    const auto logits = layer(second, p + (inputs + hidden) * hidden, hidden, classes, false);
    float loss = 0;
    for (int n = 0; n < batch; ++n) {
      float sum = 0;
      for (int c = 0; c < classes; ++c)
        sum += std::exp(logits[size_t(n) * classes + c]);
      loss += std::log(sum) - logits[size_t(n) * classes + labels[n]];
    }
    return loss / float(batch);
  }

  // Returns the cotangent of the layer's input, if that is active, behind its rectifier.
  std::vector<float> layer_back(const std::vector<float> &in, const float *weights, float *dweights,
                                int from, int to, const std::vector<float> &dout,
                                bool active) const {
#pragma clang fp reassociate(on)
    std::vector<float> din(active ? in.size() : 0);
    for (size_t n = 0; n < size_t(batch); ++n)
      for (int i = 0; i < from; ++i) {
        add_scaled(dweights + i * to, in[n * from + i], &dout[n * to], to);
        if (!active)
          continue;
        float dot = 0;
        for (int j = 0; j < to; ++j)
          dot += weights[i * to + j] * dout[n * to + j];
        din[n * from + i] = in[n * from + i] > 0 ? dot : 0;
      }
    return din;
  }

  // No layer's input is overwritten, so nothing is taped.
  void by_hand(const float *p, float *dp) const {
    const int middle = inputs * hidden, last = (inputs + hidden) * hidden;
    const auto first = layer(images, p, inputs, hidden, true);
    const auto second = layer(first, p + middle, hidden, hidden, true);
    auto d = layer(second, p + last, hidden, classes, false);
    for (size_t n = 0; n < size_t(batch); ++n) {
      float sum = 0;
      for (int c = 0; c < classes; ++c)
        sum += d[n * classes + c] = std::exp(d[n * classes + c]);
      for (int c = 0; c < classes; ++c)
        d[n * classes + c] = (d[n * classes + c] / sum - float(c == labels[n])) / float(batch);
    }
    d = layer_back(second, p + last, dp + last, hidden, classes, d, true);
    d = layer_back(first, p + middle, dp + middle, hidden, hidden, d, true);
    layer_back(images, p, dp, inputs, hidden, d, false);
  }
};
WORKLOAD_MAIN(Perceptron)
