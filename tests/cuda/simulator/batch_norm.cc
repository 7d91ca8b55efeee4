// cuDNN's three batch norms, from the formulas of its manual.
#include <cmath>

#include "tests/cuda/simulator/cudnn.h"

namespace simulator {
namespace {

// Measured by other users of the library; its manual gives none.
constexpr int kMostInferenceBatch = 65535, kMostTrainingBatch = 880801;

struct Norm {
  Norm(int mode, std::initializer_list<KilnHandle> images, KilnHandle channel_tensor,
       double epsilon)
      : image(*Find<Tensor>(*images.begin())), channels(*Find<Tensor>(channel_tensor)) {
    Require(mode == KILN_CUDNN_BATCHNORM_SPATIAL, "only the spatial mode is simulated");
    Require(epsilon >= 0, "epsilon must not be negative");
    for (KilnHandle other : images)
      Require(image.IsLike(*Find<Tensor>(other)), "images must be alike");
    Require(image.sizes.size() == 4 && channels.type == image.type &&
                channels.sizes == std::vector<int>{1, image.sizes[1], 1, 1},
            "the channels' descriptor must be derived from the image's");
  }

  void RequireTrainable() const {
    Require(image.sizes[0] <= kMostTrainingBatch, "the batch is too large");
    Require(image.sizes[0] * image.sizes[2] * image.sizes[3] > 1, "a channel needs two samples");
  }

  double Get(const Span &array, size_t i) const {
    return image.IsDouble() ? array.As<double>()[i] : array.As<float>()[i];
  }

  void Set(const Span &array, size_t i, double value) const {
    if (image.IsDouble()) {
      array.As<double>()[i] = value;
    } else {
      array.As<float>()[i] = static_cast<float>(value);
    }
  }

  // Calls `visit` with each channel, and the offsets of its samples.
  template <class Visit>
  void ForEachChannel(Visit visit) const {
    const std::vector<int> &sizes = image.sizes, &strides = image.strides;
    for (int c = 0; c < sizes[1]; c++) {
      std::vector<size_t> samples;
      for (int n = 0; n < sizes[0]; n++) {
        for (int pixel = 0; pixel < sizes[2] * sizes[3]; pixel++)
          samples.push_back(n * strides[0] + c * strides[1] + pixel * strides[3]);
      }
      visit(c, samples);
    }
  }

  Tensor image, channels;
};

}  // namespace

int cudnnBatchNormalizationForwardInference(KilnHandle cudnn, int mode, const void *alpha,
                                            const void *beta, KilnHandle x_tensor, const void *x,
                                            KilnHandle y_tensor, void *y, KilnHandle channel_tensor,
                                            const void *scale, const void *offset, const void *mean,
                                            const void *variance, double epsilon) {
  const Norm n(mode, {x_tensor, y_tensor}, channel_tensor, epsilon);
  RequireOneAndZero(alpha, beta, n.image.IsDouble());
  Require(n.image.sizes[0] <= kMostInferenceBatch, "the batch is too large");
  const Span xs = n.image.At(x), ys = n.image.At(y);
  const Span scales = n.channels.At(scale), offsets = n.channels.At(offset);
  const Span means = n.channels.At(mean), variances = n.channels.At(variance);
  RequireApart({ys}, {xs, scales, offsets, means, variances});
  EnqueueInCudnn(cudnn, [=] {
    n.ForEachChannel([&](int c, const std::vector<size_t> &samples) {
      const double factor = n.Get(scales, c) / std::sqrt(n.Get(variances, c) + epsilon);
      for (size_t i : samples)
        n.Set(ys, i, n.Get(offsets, c) + factor * (n.Get(xs, i) - n.Get(means, c)));
    });
  });
  return 0;
}

int cudnnBatchNormalizationForwardTraining(KilnHandle cudnn, int mode, const void *alpha,
                                           const void *beta, KilnHandle x_tensor, const void *x,
                                           KilnHandle y_tensor, void *y, KilnHandle channel_tensor,
                                           const void *scale, const void *offset, double,
                                           void *running_mean, void *running_variance,
                                           double epsilon, void *mean, void *inverse_deviation) {
  const Norm n(mode, {x_tensor, y_tensor}, channel_tensor, epsilon);
  n.RequireTrainable();
  RequireOneAndZero(alpha, beta, n.image.IsDouble());
  Require(!running_mean && !running_variance, "running averages are not simulated");
  const Span xs = n.image.At(x), ys = n.image.At(y);
  const Span scales = n.channels.At(scale), offsets = n.channels.At(offset);
  const Span means = n.channels.At(mean), inverses = n.channels.At(inverse_deviation);
  RequireApart({ys, means, inverses}, {xs, scales, offsets});
  EnqueueInCudnn(cudnn, [=] {
    n.ForEachChannel([&](int c, const std::vector<size_t> &samples) {
      double sum = 0, squares = 0;
      for (size_t i : samples) sum += n.Get(xs, i);
      const double centre = sum / samples.size();
      for (size_t i : samples) squares += std::pow(n.Get(xs, i) - centre, 2);
      const double inverse = 1 / std::sqrt(squares / samples.size() + epsilon);
      for (size_t i : samples)
        n.Set(ys, i, n.Get(offsets, c) + n.Get(scales, c) * inverse * (n.Get(xs, i) - centre));
      n.Set(means, c, centre);
      n.Set(inverses, c, inverse);
    });
  });
  return 0;
}

int cudnnBatchNormalizationBackward(KilnHandle cudnn, int mode, const void *alpha, const void *beta,
                                    const void *channel_alpha, const void *channel_beta,
                                    KilnHandle x_tensor, const void *x, KilnHandle dy_tensor,
                                    const void *dy, KilnHandle dx_tensor, void *dx,
                                    KilnHandle channel_tensor, const void *scale, void *dscale,
                                    void *doffset, double epsilon, const void *mean,
                                    const void *inverse_deviation) {
  const Norm n(mode, {x_tensor, dy_tensor, dx_tensor}, channel_tensor, epsilon);
  n.RequireTrainable();
  RequireOneAndZero(alpha, beta, n.image.IsDouble());
  RequireOneAndZero(channel_alpha, channel_beta, n.image.IsDouble());
  const Span xs = n.image.At(x), dys = n.image.At(dy), dxs = n.image.At(dx);
  const Span scales = n.channels.At(scale), dscales = n.channels.At(dscale);
  const Span doffsets = n.channels.At(doffset), means = n.channels.At(mean);
  const Span inverses = n.channels.At(inverse_deviation);
  RequireApart({dxs, dscales, doffsets}, {xs, dys, scales, means, inverses});
  EnqueueInCudnn(cudnn, [=] {
    n.ForEachChannel([&](int c, const std::vector<size_t> &samples) {
      const double inverse = n.Get(inverses, c);
      const auto normal = [&](size_t i) { return (n.Get(xs, i) - n.Get(means, c)) * inverse; };
      double sum = 0, weighted = 0;
      for (size_t i : samples) {
        sum += n.Get(dys, i);
        weighted += n.Get(dys, i) * normal(i);
      }
      for (size_t i : samples) {
        const double centred = n.Get(dys, i) - (sum + normal(i) * weighted) / samples.size();
        n.Set(dxs, i, n.Get(scales, c) * inverse * centred);
      }
      n.Set(dscales, c, weighted);
      n.Set(doffsets, c, sum);
    });
  });
  return 0;
}

}  // namespace simulator
