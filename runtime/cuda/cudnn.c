// All use of cuDNN. It is the legacy interface of version 9: the graph interface is for C++.
#include <stdlib.h>
#include <string.h>

#include "runtime/cuda/handles.h"
#include "runtime/cuda/libraries.h"

enum { MOST_WORKSPACE_BYTES = 256 << 20, MODE = KILN_CUDNN_BATCHNORM_SPATIAL };

typedef struct KilnCudnnCall {
  KilnHandle input, output, channels, filter, convolution;
  int algorithm;
  size_t workspace_bytes;
} KilnCudnnCall;

static KilnCudnnCall *call_of(const KilnGpu *gpu, const KilnThunk *thunk) {
  return &gpu->cudnn_calls[thunk - gpu->program->thunks];
}

static bool open_once(KilnGpu *gpu) {
  if (gpu->cudnn) return true;
  gpu->cudnn_calls = kiln_gpu_allocate(gpu, (size_t)gpu->thunk_count, sizeof(KilnCudnnCall));
  return gpu->cudnn_calls && kiln_handle_take(gpu, KILN_CUDNN);
}

bool kiln_cudnn_use_stream(KilnGpu *gpu) {
  return !gpu->cudnn || CUDNN(cudnnSetStream, gpu->cudnn, gpu->stream);
}

void kiln_cudnn_close(KilnGpu *gpu) {
  for (int i = 0; gpu->cudnn && i < gpu->thunk_count; i++) {
    const KilnCudnnCall *call = &gpu->cudnn_calls[i];
    if (call->input) gpu->api.cudnnDestroyTensorDescriptor(call->input);
    if (call->output) gpu->api.cudnnDestroyTensorDescriptor(call->output);
    if (call->channels) gpu->api.cudnnDestroyTensorDescriptor(call->channels);
    if (call->filter) gpu->api.cudnnDestroyFilterDescriptor(call->filter);
    if (call->convolution) gpu->api.cudnnDestroyConvolutionDescriptor(call->convolution);
  }
  free(gpu->cudnn_calls);
}

static bool describe_image(KilnGpu *gpu, KilnHandle *tensor, int rank, const int32_t *sizes) {
  int strides[5] = {sizes[1], 1};
  for (int d = rank - 1; d > 1; d--) {
    strides[d] = strides[0];
    strides[0] *= sizes[d];
  }
  return CUDNN(cudnnCreateTensorDescriptor, tensor) &&
         CUDNN(cudnnSetTensorNdDescriptor, *tensor, KILN_CUDNN_DATA_FLOAT, rank, sizes, strides);
}

// A new descriptor allows TF32.
static bool describe_convolution(KilnGpu *gpu, KilnCudnnCall *call, const KilnConvolution *c) {
  return describe_image(gpu, &call->input, c->rank, c->input) &&
         describe_image(gpu, &call->output, c->rank, c->output) &&
         CUDNN(cudnnCreateFilterDescriptor, &call->filter) &&
         CUDNN(cudnnSetFilterNdDescriptor, call->filter, KILN_CUDNN_DATA_FLOAT,
               KILN_CUDNN_TENSOR_NHWC, c->rank, c->filter) &&
         CUDNN(cudnnCreateConvolutionDescriptor, &call->convolution) &&
         CUDNN(cudnnSetConvolutionNdDescriptor, call->convolution, c->rank - 2, c->padding,
               c->strides, c->dilations, KILN_CUDNN_CROSS_CORRELATION, KILN_CUDNN_DATA_FLOAT) &&
         CUDNN(cudnnSetConvolutionGroupCount, call->convolution, c->groups) &&
         CUDNN(cudnnSetConvolutionMathType, call->convolution,
               c->allows_tf32 ? KILN_CUDNN_DEFAULT_MATH : KILN_CUDNN_FMA_MATH);
}

static bool check_output(KilnGpu *gpu, const KilnCudnnCall *call, const KilnConvolution *c) {
  int sizes[5] = {0};
  return CUDNN(cudnnGetConvolutionNdForwardOutputDim, call->convolution, call->input, call->filter,
               c->rank, sizes) &&
         (memcmp(sizes, c->output, (size_t)c->rank * sizeof(int)) == 0 ||
          kiln_gpu_fail(gpu, "cudnnGetConvolutionNdForwardOutputDim",
                        "its shape is not the model's", ""));
}

// It may refuse what the heuristics offered, since they rank other kinds of arithmetic too.
static bool try_algorithm(KilnGpu *gpu, KilnCudnnCall *call, int algorithm) {
  call->algorithm = algorithm;
  return gpu->api.cudnnGetConvolutionForwardWorkspaceSize(gpu->cudnn, call->input, call->filter,
                                                          call->convolution, call->output,
                                                          algorithm, &call->workspace_bytes) == 0 &&
         call->workspace_bytes <= MOST_WORKSPACE_BYTES;
}

// The algorithms from FFT on are transforms, which would spread a NaN to outputs that do not read
// it.
static bool is_plain_sum(const KilnConvolution *c, const KilnAlgorithm *offer) {
  return offer->status == 0 && offer->algo < KILN_CUDNN_CONVOLUTION_FWD_ALGO_FFT &&
         (c->allows_tf32 || offer->mathType == KILN_CUDNN_FMA_MATH ||
          offer->mathType == KILN_CUDNN_DEFAULT_MATH);
}

static bool choose_algorithm(KilnGpu *gpu, KilnCudnnCall *call, const KilnConvolution *c) {
  enum { MOST_OFFERS = 2 * KILN_CUDNN_CONVOLUTION_FWD_ALGO_COUNT };
  KilnAlgorithm offers[MOST_OFFERS];
  int count = 0;
  if (!CUDNN(cudnnGetConvolutionForwardAlgorithm_v7, gpu->cudnn, call->input, call->filter,
             call->convolution, call->output, MOST_OFFERS, &count, offers)) {
    return false;
  }
  for (int i = 0; i < count; i++) {
    if (is_plain_sum(c, &offers[i]) && try_algorithm(gpu, call, offers[i].algo)) return true;
  }
  return try_algorithm(gpu, call, KILN_CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM) ||
         try_algorithm(gpu, call, KILN_CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM) ||
         kiln_gpu_fail(gpu, "cudnnGetConvolutionForwardWorkspaceSize",
                       "no algorithm suits one of the convolutions", "");
}

bool kiln_convolution_prepare(KilnGpu *gpu, const KilnThunk *thunk) {
  if (!open_once(gpu)) return false;
  KilnCudnnCall *call = call_of(gpu, thunk);
  const KilnConvolution *c = &thunk->as.convolution;
  if (!describe_convolution(gpu, call, c) || !check_output(gpu, call, c) ||
      !choose_algorithm(gpu, call, c)) {
    return false;
  }
  if (gpu->workspace_bytes < call->workspace_bytes) gpu->workspace_bytes = call->workspace_bytes;
  return true;
}

bool kiln_convolution_run(KilnGpu *gpu, const KilnThunk *thunk) {
  const KilnCudnnCall *call = call_of(gpu, thunk);
  return CUDNN(cudnnConvolutionForward, gpu->cudnn, factor_of(false, 1), call->input,
               thunk_pointer(gpu, thunk, 0), call->filter, thunk_pointer(gpu, thunk, 1),
               call->convolution, call->algorithm, workspace_of(gpu), call->workspace_bytes,
               factor_of(false, 0), call->output, thunk_pointer(gpu, thunk, 2));
}

bool kiln_batch_norm_prepare(KilnGpu *gpu, const KilnThunk *thunk) {
  if (!open_once(gpu)) return false;
  const KilnBatchNorm *norm = &thunk->as.batch_norm;
  KilnCudnnCall *call = call_of(gpu, thunk);
  return CUDNN(cudnnCreateTensorDescriptor, &call->input) &&
         CUDNN(cudnnSetTensor4dDescriptor, call->input,
               norm->has_channels_last ? KILN_CUDNN_TENSOR_NHWC : KILN_CUDNN_TENSOR_NCHW,
               norm->is_double ? KILN_CUDNN_DATA_DOUBLE : KILN_CUDNN_DATA_FLOAT, norm->batch,
               norm->channels, norm->pixels, 1) &&
         CUDNN(cudnnCreateTensorDescriptor, &call->channels) &&
         CUDNN(cudnnDeriveBNTensorDescriptor, call->channels, call->input, MODE);
}

bool kiln_batch_norm_run(KilnGpu *gpu, const KilnThunk *thunk) {
  const KilnBatchNorm *norm = &thunk->as.batch_norm;
  KilnHandle image = call_of(gpu, thunk)->input, channels = call_of(gpu, thunk)->channels;
  const void *one = factor_of(norm->is_double, 1), *zero = factor_of(norm->is_double, 0);
  void *at[8] = {0};
  for (int i = 0; i < thunk->buffer_count; i++) at[i] = thunk_pointer(gpu, thunk, i);
  if (thunk->kind == KILN_THUNK_BATCH_NORM_INFERENCE) {
    return CUDNN(cudnnBatchNormalizationForwardInference, gpu->cudnn, MODE, one, zero, image, at[0],
                 image, at[5], channels, at[1], at[2], at[3], at[4], norm->epsilon);
  }
  if (thunk->kind == KILN_THUNK_BATCH_NORM_TRAINING) {
    return CUDNN(cudnnBatchNormalizationForwardTraining, gpu->cudnn, MODE, one, zero, image, at[0],
                 image, at[3], channels, at[1], at[2], 1.0, NULL, NULL, norm->epsilon, at[4],
                 at[5]);
  }
  return CUDNN(cudnnBatchNormalizationBackward, gpu->cudnn, MODE, one, zero, one, zero, image,
               at[0], image, at[4], image, at[5], channels, at[1], at[6], at[7], norm->epsilon,
               at[2], at[3]);
}
