// cuDNN's handle and descriptors.
#ifndef KILN_TESTS_CUDA_SIMULATOR_CUDNN_H_
#define KILN_TESTS_CUDA_SIMULATOR_CUDNN_H_

#include "tests/cuda/simulator/machine.h"

namespace simulator {

struct Descriptor : Object {
  KilnHandle real = nullptr;  // Its twin in NVIDIA's library.
};

struct Array : Descriptor {
  bool IsDouble() const { return type == KILN_CUDNN_DATA_DOUBLE; }
  bool IsLike(const Array &other) const {
    return type == other.type && sizes == other.sizes && strides == other.strides;
  }
  Span At(const void *address) const;

  int type = -1;
  std::vector<int> sizes, strides;  // The channels are second.
};

struct Tensor : Array {};
struct Filter : Array {};

struct Convolution : Descriptor {
  std::vector<int> OutputSizes(const Tensor &input, const Filter &filter) const;

  std::vector<int> padding, strides, dilations;
  int groups = 1, math = KILN_CUDNN_DEFAULT_MATH;
};

// On the handle's stream.
void EnqueueInCudnn(KilnHandle handle, Work work);
void RequireCudnn(KilnHandle cudnn);

}  // namespace simulator

#endif
