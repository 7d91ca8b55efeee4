#include "tests/cuda/simulator/cudnn.h"

#include <algorithm>
#include <cstdio>

#include "tests/cuda/simulator/toolkit.h"

namespace simulator {
namespace {

struct Cudnn : LibraryHandle {
  KilnHandle stream = nullptr;
  bool has_run = false;
};

template <class Function, class... Arguments>
bool Mirror(Function KilnCudaApi::*function, Arguments... arguments) {
  if (!RealCudnn()) return false;
  Require((RealCudnn()->*function)(arguments...) == 0, "NVIDIA's cuDNN must accept it");
  Recorded().real_cudnn_calls++;
  return true;
}

template <class Kind, class Function>
int CreateDescriptor(KilnHandle *handle, Function create) {
  auto descriptor = std::make_shared<Kind>();
  Mirror(create, &descriptor->real);
  *handle = Create(descriptor);
  return 0;
}

template <class Kind, class Function>
int DestroyDescriptor(KilnHandle handle, Function destroy) {
  Mirror(destroy, Find<Kind>(handle)->real);
  DestroyAny(handle);
  return 0;
}

void Pack(Array &array, int type, int format, std::vector<int> sizes) {
  Require(type == KILN_CUDNN_DATA_FLOAT || type == KILN_CUDNN_DATA_DOUBLE, "data are f32 or f64");
  Require(sizes.size() == 4 || sizes.size() == 5, "the rank must be 4 or 5");
  std::vector<size_t> order;  // Innermost first.
  for (size_t d = sizes.size() - 1; d > 1; d--) order.push_back(d);
  order.insert(format == KILN_CUDNN_TENSOR_NHWC ? order.begin() : order.end(), 1);
  order.push_back(0);
  array.strides.resize(sizes.size());
  int64_t count = 1;
  for (const size_t d : order) {
    array.strides[d] = count;
    count *= sizes[d];
    Require(count > 0 && count <= INT32_MAX, "an array has from 1 to 2^31 - 1 elements");
  }
  array.type = type;
  array.sizes = std::move(sizes);
}

}  // namespace

// Its kernels load vectors.
Span Array::At(const void *address) const {
  Require(!sizes.empty(), "a descriptor must have been set");
  return Span(address, size_t{1} * sizes[0] * strides[0] * (IsDouble() ? 8 : 4), 16);
}

std::vector<int> Convolution::OutputSizes(const Tensor &input, const Filter &filter) const {
  Require(input.sizes.size() == padding.size() + 2 && filter.sizes.size() == input.sizes.size() &&
              filter.sizes[1] * groups == input.sizes[1] && filter.sizes[0] % groups == 0,
          "the input and the filter must suit the convolution");
  std::vector<int> sizes = {input.sizes[0], filter.sizes[0]};
  for (size_t d = 0; d < padding.size(); d++) {
    const int extent = (filter.sizes[d + 2] - 1) * dilations[d] + 1;
    Require(input.sizes[d + 2] + 2 * padding[d] >= extent, "the filter must fit the input");
    sizes.push_back(1 + (input.sizes[d + 2] + 2 * padding[d] - extent) / strides[d]);
  }
  return sizes;
}

void RequireCudnn(KilnHandle cudnn) {
  RequireContext();
  Find<Cudnn>(cudnn);
}

void EnqueueInCudnn(KilnHandle handle, Work work) {
  const auto cudnn = Find<Cudnn>(handle);
  Require(cudnn->has_run || !FindStream(cudnn->stream)->is_capturing,
          "cuDNN's first call must not be captured");
  Enqueue(cudnn->stream, std::move(work));
  cudnn->has_run = true;
}

const char *cudnnGetErrorString(int) { return "CUDNN_STATUS_SIMULATED"; }

void cudnnGetLastErrorString(char *message, size_t bytes) { snprintf(message, bytes, "details"); }

int cudnnCreate(KilnHandle *cudnn) {
  RequireSafeFromCaptures();
  *cudnn = Create(std::make_shared<Cudnn>());
  return 0;
}

int cudnnSetStream(KilnHandle cudnn, KilnHandle stream) {
  FindStream(stream);
  Find<Cudnn>(cudnn)->stream = stream;
  return 0;
}

int cudnnCreateTensorDescriptor(KilnHandle *tensor) {
  return CreateDescriptor<Tensor>(tensor, &KilnCudaApi::cudnnCreateTensorDescriptor);
}

int cudnnSetTensorNdDescriptor(KilnHandle handle, int type, int rank, const int *sizes,
                               const int *strides) {
  const auto tensor = Find<Tensor>(handle);
  Mirror(&KilnCudaApi::cudnnSetTensorNdDescriptor, tensor->real, type, rank, sizes, strides);
  Pack(*tensor, type, KILN_CUDNN_TENSOR_NHWC, {sizes, sizes + rank});
  Require(std::equal(strides, strides + rank, tensor->strides.begin()),
          "only the strides of packed channels-last data are simulated");
  return 0;
}

int cudnnSetTensor4dDescriptor(KilnHandle handle, int format, int type, int n, int c, int h,
                               int w) {
  const auto tensor = Find<Tensor>(handle);
  Mirror(&KilnCudaApi::cudnnSetTensor4dDescriptor, tensor->real, format, type, n, c, h, w);
  Pack(*tensor, type, format, {n, c, h, w});
  return 0;
}

int cudnnDeriveBNTensorDescriptor(KilnHandle derived_handle, KilnHandle handle, int mode) {
  const auto derived = Find<Tensor>(derived_handle), tensor = Find<Tensor>(handle);
  Mirror(&KilnCudaApi::cudnnDeriveBNTensorDescriptor, derived->real, tensor->real, mode);
  Require(mode == KILN_CUDNN_BATCHNORM_SPATIAL && tensor->sizes.size() == 4,
          "only the spatial mode, on images, is simulated");
  Pack(*derived, tensor->type, KILN_CUDNN_TENSOR_NCHW, {1, tensor->sizes[1], 1, 1});
  return 0;
}

int cudnnDestroyTensorDescriptor(KilnHandle tensor) {
  return DestroyDescriptor<Tensor>(tensor, &KilnCudaApi::cudnnDestroyTensorDescriptor);
}

int cudnnCreateFilterDescriptor(KilnHandle *filter) {
  return CreateDescriptor<Filter>(filter, &KilnCudaApi::cudnnCreateFilterDescriptor);
}

int cudnnSetFilterNdDescriptor(KilnHandle handle, int type, int format, int rank,
                               const int *sizes) {
  const auto filter = Find<Filter>(handle);
  Mirror(&KilnCudaApi::cudnnSetFilterNdDescriptor, filter->real, type, format, rank, sizes);
  Pack(*filter, type, format, {sizes, sizes + rank});
  return 0;
}

int cudnnDestroyFilterDescriptor(KilnHandle filter) {
  return DestroyDescriptor<Filter>(filter, &KilnCudaApi::cudnnDestroyFilterDescriptor);
}

int cudnnCreateConvolutionDescriptor(KilnHandle *convolution) {
  return CreateDescriptor<Convolution>(convolution, &KilnCudaApi::cudnnCreateConvolutionDescriptor);
}

int cudnnSetConvolutionNdDescriptor(KilnHandle handle, int count, const int *padding,
                                    const int *strides, const int *dilations, int mode, int type) {
  const auto convolution = Find<Convolution>(handle);
  Mirror(&KilnCudaApi::cudnnSetConvolutionNdDescriptor, convolution->real, count, padding, strides,
         dilations, mode, type);
  Require(mode == KILN_CUDNN_CROSS_CORRELATION && type == KILN_CUDNN_DATA_FLOAT,
          "only cross-correlation in f32 is simulated");
  for (int d = 0; d < count; d++) {
    Require(padding[d] >= 0 && strides[d] > 0 && dilations[d] > 0, "the window must be in range");
  }
  convolution->padding.assign(padding, padding + count);
  convolution->strides.assign(strides, strides + count);
  convolution->dilations.assign(dilations, dilations + count);
  return 0;
}

int cudnnSetConvolutionGroupCount(KilnHandle handle, int groups) {
  Mirror(&KilnCudaApi::cudnnSetConvolutionGroupCount, Find<Convolution>(handle)->real, groups);
  Find<Convolution>(handle)->groups = groups;
  return 0;
}

int cudnnSetConvolutionMathType(KilnHandle handle, int math) {
  Mirror(&KilnCudaApi::cudnnSetConvolutionMathType, Find<Convolution>(handle)->real, math);
  Find<Convolution>(handle)->math = math;
  return 0;
}

int cudnnGetConvolutionNdForwardOutputDim(KilnHandle handle, KilnHandle input, KilnHandle filter,
                                          int rank, int *sizes) {
  const auto convolution = Find<Convolution>(handle);
  const auto own = convolution->OutputSizes(*Find<Tensor>(input), *Find<Filter>(filter));
  Require(own.size() == static_cast<size_t>(rank), "the rank must be the input's");
  if (Mirror(&KilnCudaApi::cudnnGetConvolutionNdForwardOutputDim, convolution->real,
             Find<Tensor>(input)->real, Find<Filter>(filter)->real, rank, sizes)) {
    Require(std::equal(own.begin(), own.end(), sizes), "NVIDIA's cuDNN must agree on the shape");
  }
  std::copy(own.begin(), own.end(), sizes);
  return 0;
}

int cudnnDestroyConvolutionDescriptor(KilnHandle convolution) {
  return DestroyDescriptor<Convolution>(convolution,
                                        &KilnCudaApi::cudnnDestroyConvolutionDescriptor);
}

}  // namespace simulator
