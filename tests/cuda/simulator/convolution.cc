// cuDNN's forward convolution, as plain sums.
#include <algorithm>
#include <array>

#include "tests/cuda/simulator/cudnn.h"

namespace simulator {
namespace {

// The heuristics' ranking. All that come before kGood are traps.
enum { kWinograd = 6, kUnsupported = 3, kGreedy = 2, kGood = 1, kTensorCoreMath = 1 };
constexpr int kNotSupported = 3000;
constexpr KilnAlgorithm kOffers[] = {
    {kWinograd, 0, 0, 0, 0, KILN_CUDNN_FMA_MATH, {}},
    {kUnsupported, kNotSupported, 0, 0, 0, KILN_CUDNN_FMA_MATH, {}},
    {kGreedy, 0, 0, 0, 0, KILN_CUDNN_FMA_MATH, {}},
    {kGood, 0, 0, 0, 0, kTensorCoreMath, {}},
    {kGood, 0, 0, 0, 0, KILN_CUDNN_FMA_MATH, {}},
};

size_t WorkspaceBytes(int algorithm) {
  return algorithm == kGreedy ? size_t{1} << 36 : algorithm == kGood ? 1000 : 0;
}

using Position = std::array<int, 3>;

// Calls `visit` with each position in the array's spatial dimensions, and its offset.
template <class Visit>
void ForEachPixel(const Array &array, Visit visit) {
  const size_t rank = array.sizes.size() - 2;
  for (Position at = {}; at[0] < array.sizes[2];) {
    int64_t offset = 0;
    for (size_t d = 0; d < rank; d++) offset += int64_t{at[d]} * array.strides[d + 2];
    visit(at, offset);
    for (size_t d = rank - 1; ++at[d] == array.sizes[d + 2] && d > 0; d--) at[d] = 0;
  }
}

struct Problem {
  Problem(KilnHandle input, KilnHandle filter, KilnHandle convolution, KilnHandle output)
      : input(*Find<Tensor>(input)),
        output(*Find<Tensor>(output)),
        filter(*Find<Filter>(filter)),
        window(*Find<Convolution>(convolution)) {
    Require(window.OutputSizes(this->input, this->filter) == this->output.sizes,
            "the output must have the convolution's shape");
    Require(!this->input.IsDouble() && !this->filter.IsDouble() && !this->output.IsDouble(),
            "the types must agree");
  }

  // Or -1 in the padding.
  int64_t InputOffset(const Position &at, const Position &tap) const {
    int64_t offset = 0;
    for (size_t d = 0; d < window.padding.size(); d++) {
      const int position =
          at[d] * window.strides[d] - window.padding[d] + tap[d] * window.dilations[d];
      if (position < 0 || position >= input.sizes[d + 2]) return -1;
      offset += int64_t{position} * input.strides[d + 2];
    }
    return offset;
  }

  // Only FMA_MATH rules tensor cores out.
  double Read(float x) const { return window.math == KILN_CUDNN_FMA_MATH ? x : RoundToTf32(x); }

  void AddTap(const float *pixel, const float *weights, std::vector<double> &sums) const {
    const int features = filter.sizes[0], channels = filter.sizes[1];
    for (int k = 0; k < features; k++) {
      const int first = k / (features / window.groups) * channels;
      double sum = 0;
      for (int c = 0; c < channels; c++) {
        sum += Read(pixel[(first + c) * input.strides[1]]) *
               Read(weights[k * filter.strides[0] + c * filter.strides[1]]);
      }
      sums[k] += sum;
    }
  }

  void ComputeImage(const float *x, const float *w, float *y) const {
    ForEachPixel(output, [&](const Position &at, int64_t to) {
      std::vector<double> sums(output.sizes[1], 0.0);
      ForEachPixel(filter, [&](const Position &tap, int64_t weights) {
        const int64_t from = InputOffset(at, tap);
        if (from >= 0) AddTap(x + from, w + weights, sums);
      });
      for (size_t k = 0; k < sums.size(); k++) y[to + k * output.strides[1]] = sums[k];
    });
  }

  Tensor input, output;
  Filter filter;
  Convolution window;
};

}  // namespace

int cudnnGetConvolutionForwardAlgorithm_v7(KilnHandle cudnn, KilnHandle input, KilnHandle filter,
                                           KilnHandle convolution, KilnHandle output, int most,
                                           int *count, KilnAlgorithm *algorithms) {
  RequireCudnn(cudnn);
  const Problem checked(input, filter, convolution, output);
  *count = std::min<int>(most, std::size(kOffers));
  std::copy_n(kOffers, *count, algorithms);
  return 0;
}

int cudnnGetConvolutionForwardWorkspaceSize(KilnHandle cudnn, KilnHandle input, KilnHandle filter,
                                            KilnHandle convolution, KilnHandle output,
                                            int algorithm, size_t *bytes) {
  RequireCudnn(cudnn);
  const Problem checked(input, filter, convolution, output);
  *bytes = WorkspaceBytes(algorithm);
  return algorithm == kUnsupported ? kNotSupported : 0;
}

int cudnnConvolutionForward(KilnHandle cudnn, const void *alpha, KilnHandle input, const void *x,
                            KilnHandle filter, const void *w, KilnHandle convolution, int algorithm,
                            void *workspace, size_t workspace_bytes, const void *beta,
                            KilnHandle output, void *y) {
  const Problem problem(input, filter, convolution, output);
  RequireOneAndZero(alpha, beta, false);
  Require(algorithm >= 0 && algorithm <= kGreedy, "the algorithm must be a supported, plain sum");
  Require(workspace_bytes >= WorkspaceBytes(algorithm), "the workspace must suffice");
  const Span images = problem.input.At(x), weights = problem.filter.At(w);
  const Span results = problem.output.At(y), scratch(workspace, workspace_bytes, 16);
  RequireApart({results, scratch}, {images, weights});
  EnqueueInCudnn(cudnn, [=] {
    std::fill_n(scratch.data, scratch.bytes, -1);
    for (int n = 0; n < problem.input.sizes[0]; n++) {
      problem.ComputeImage(images.As<float>() + n * problem.input.strides[0], weights.As<float>(),
                           results.As<float>() + n * problem.output.strides[0]);
    }
  });
  return 0;
}

}  // namespace simulator
