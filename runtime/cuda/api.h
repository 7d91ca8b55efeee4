// The functions of the driver, cuBLAS and cuDNN that kiln calls, in types of its own, so that the
// runtime builds without the CUDA Toolkit. tests/cuda compares them with NVIDIA's headers.
#ifndef KILN_RUNTIME_CUDA_API_H_
#define KILN_RUNTIME_CUDA_API_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void *KilnHandle;  // A context, stream, event, descriptor or the like.
typedef uint64_t KilnAddress;

// X(NVIDIA's name, its value)
#define KILN_CUDA_CONSTANTS(X)                                \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)         \
  X(CU_EVENT_DISABLE_TIMING, 2)                               \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                               \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                    \
  X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
  X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                        \
  X(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1)                   \
  X(CU_STREAM_CAPTURE_STATUS_NONE, 0)                         \
  X(CU_STREAM_NON_BLOCKING, 1)                                \
  X(CUBLAS_COMPUTE_32F, 68)                                   \
  X(CUBLAS_COMPUTE_32F_FAST_TF32, 77)                         \
  X(CUBLAS_COMPUTE_64F, 70)                                   \
  X(CUBLAS_GEMM_DEFAULT, -1)                                  \
  X(CUBLAS_OP_N, 0)                                           \
  X(CUBLAS_OP_T, 1)                                           \
  X(CUDA_R_16BF, 14)                                          \
  X(CUDA_R_16F, 2)                                            \
  X(CUDA_R_32F, 0)                                            \
  X(CUDA_R_64F, 1)                                            \
  X(CUDNN_BATCHNORM_SPATIAL, 1)                               \
  X(CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, 0)              \
  X(CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, 1)      \
  X(CUDNN_CONVOLUTION_FWD_ALGO_FFT, 4)                        \
  X(CUDNN_CONVOLUTION_FWD_ALGO_COUNT, 8)                      \
  X(CUDNN_CROSS_CORRELATION, 1)                               \
  X(CUDNN_DATA_DOUBLE, 1)                                     \
  X(CUDNN_DATA_FLOAT, 0)                                      \
  X(CUDNN_DEFAULT_MATH, 0)                                    \
  X(CUDNN_FMA_MATH, 3)                                        \
  X(CUDNN_TENSOR_NCHW, 0)                                     \
  X(CUDNN_TENSOR_NHWC, 1)

enum {
#define KILN_CONSTANT(name, value) KILN_##name = (value),
  KILN_CUDA_CONSTANTS(KILN_CONSTANT)
#undef KILN_CONSTANT
};

// cudnnConvolutionFwdAlgoPerf_t
typedef struct KilnAlgorithm {
  int algo, status;
  float time;
  size_t memory;
  int determinism, mathType;
  int reserved[3];
} KilnAlgorithm;

// CUlaunchAttribute, of a kind whose value is an int.
typedef struct KilnLaunchAttribute {
  int id;
  union {
    int value;
    uint64_t room[8];
  } as;
} KilnLaunchAttribute;

// CUlaunchConfig
typedef struct KilnLaunchConfig {
  unsigned grid[3], block[3], shared_bytes;
  KilnHandle stream;
  KilnLaunchAttribute *attributes;
  unsigned attribute_count;
} KilnLaunchConfig;

// X(result, name, the suffix that CUDA 12.0's header gives its symbol, parameters)
// clang-format off
#define KILN_DRIVER_FUNCTIONS(X) \
  X(int, cuInit, , (unsigned flags)) \
  X(int, cuGetErrorName, , (int status, const char **name)) \
  X(int, cuDeviceGet, , (int *device, int ordinal)) \
  X(int, cuDriverGetVersion, , (int *version)) \
  X(int, cuDeviceGetAttribute, , (int *value, int attribute, int device)) \
  X(int, cuDevicePrimaryCtxRetain, , (KilnHandle *context, int device)) \
  X(int, cuDevicePrimaryCtxRelease, _v2, (int device)) \
  X(int, cuCtxGetCurrent, , (KilnHandle *context)) \
  X(int, cuCtxGetDevice, , (int *device)) \
  X(int, cuCtxPushCurrent, _v2, (KilnHandle context)) \
  X(int, cuCtxPopCurrent, _v2, (KilnHandle *context)) \
  X(int, cuCtxGetId, , (KilnHandle context, unsigned long long *id)) \
  X(int, cuThreadExchangeStreamCaptureMode, , (int *mode)) \
  X(int, cuModuleLoadDataEx, , (KilnHandle *module, const void *image, unsigned option_count, \
                                int *options, void **values)) \
  X(int, cuModuleGetFunction, , (KilnHandle *function, KilnHandle module, const char *name)) \
  X(int, cuModuleUnload, , (KilnHandle module)) \
  X(int, cuMemAlloc, _v2, (KilnAddress *address, size_t bytes)) \
  X(int, cuMemFree, _v2, (KilnAddress address)) \
  X(int, cuMemAllocHost, _v2, (void **memory, size_t bytes)) \
  X(int, cuMemFreeHost, , (void *memory)) \
  X(int, cuMemcpyHtoDAsync, _v2, (KilnAddress to, const void *from, size_t bytes, \
                                  KilnHandle stream)) \
  X(int, cuMemcpyDtoHAsync, _v2, (void *to, KilnAddress from, size_t bytes, KilnHandle stream)) \
  X(int, cuMemcpyDtoDAsync, _v2, (KilnAddress to, KilnAddress from, size_t bytes, \
                                  KilnHandle stream)) \
  X(int, cuMemsetD8Async, , (KilnAddress to, unsigned char value, size_t bytes, \
                             KilnHandle stream)) \
  X(int, cuLaunchKernel, , (KilnHandle function, unsigned grid_x, unsigned grid_y, \
                            unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, \
                            unsigned shared_bytes, KilnHandle stream, void **parameters, \
                            void **extra)) \
  X(int, cuLaunchKernelEx, , (const KilnLaunchConfig *config, KilnHandle function, \
                              void **parameters, void **extra)) \
  X(int, cuStreamCreate, , (KilnHandle *stream, unsigned flags)) \
  X(int, cuStreamSynchronize, , (KilnHandle stream)) \
  X(int, cuStreamWaitEvent, , (KilnHandle stream, KilnHandle event, unsigned flags)) \
  X(int, cuStreamIsCapturing, , (KilnHandle stream, int *status)) \
  X(int, cuStreamDestroy, _v2, (KilnHandle stream)) \
  X(int, cuStreamBeginCapture, _v2, (KilnHandle stream, int mode)) \
  X(int, cuStreamEndCapture, , (KilnHandle stream, KilnHandle *graph)) \
  X(int, cuGraphInstantiate, WithFlags, (KilnHandle *executable, KilnHandle graph, \
                                         unsigned long long flags)) \
  X(int, cuGraphDestroy, , (KilnHandle graph)) \
  X(int, cuGraphLaunch, , (KilnHandle executable, KilnHandle stream)) \
  X(int, cuGraphExecDestroy, , (KilnHandle executable)) \
  X(int, cuEventCreate, , (KilnHandle *event, unsigned flags)) \
  X(int, cuEventRecord, , (KilnHandle event, KilnHandle stream)) \
  X(int, cuEventSynchronize, , (KilnHandle event)) \
  X(int, cuEventElapsedTime, , (float *milliseconds, KilnHandle start, KilnHandle stop)) \
  X(int, cuEventDestroy, _v2, (KilnHandle event))

#define KILN_CUBLAS_FUNCTIONS(X) \
  X(const char *, cublasGetStatusName, , (int status)) \
  X(int, cublasCreate, _v2, (KilnHandle *cublas)) \
  X(int, cublasSetStream, _v2, (KilnHandle cublas, KilnHandle stream)) \
  X(int, cublasSetWorkspace, _v2, (KilnHandle cublas, void *workspace, size_t bytes)) \
  X(int, cublasGemmStridedBatchedEx, , ( \
      KilnHandle cublas, int a_operation, int b_operation, int m, int n, int k, const void *alpha, \
      const void *a, int a_type, int lda, long long a_stride, const void *b, int b_type, int ldb, \
      long long b_stride, const void *beta, void *c, int c_type, int ldc, long long c_stride, \
      int batches, int compute_type, int algorithm))

#define KILN_CUDNN_DESCRIPTOR_FUNCTIONS(X) \
  X(int, cudnnCreateTensorDescriptor, , (KilnHandle *tensor)) \
  X(int, cudnnSetTensorNdDescriptor, , (KilnHandle tensor, int type, int rank, const int *sizes, \
                                        const int *strides)) \
  X(int, cudnnSetTensor4dDescriptor, , (KilnHandle tensor, int format, int type, int n, int c, \
                                        int h, int w)) \
  X(int, cudnnDeriveBNTensorDescriptor, , (KilnHandle derived, KilnHandle tensor, int mode)) \
  X(int, cudnnDestroyTensorDescriptor, , (KilnHandle tensor)) \
  X(int, cudnnCreateFilterDescriptor, , (KilnHandle *filter)) \
  X(int, cudnnSetFilterNdDescriptor, , (KilnHandle filter, int type, int format, int rank, \
                                        const int *sizes)) \
  X(int, cudnnDestroyFilterDescriptor, , (KilnHandle filter)) \
  X(int, cudnnCreateConvolutionDescriptor, , (KilnHandle *convolution)) \
  X(int, cudnnSetConvolutionNdDescriptor, , (KilnHandle convolution, int count, \
                                             const int *padding, const int *strides, \
                                             const int *dilations, int mode, int type)) \
  X(int, cudnnSetConvolutionGroupCount, , (KilnHandle convolution, int groups)) \
  X(int, cudnnSetConvolutionMathType, , (KilnHandle convolution, int math)) \
  X(int, cudnnGetConvolutionNdForwardOutputDim, , (KilnHandle convolution, KilnHandle input, \
                                                   KilnHandle filter, int rank, int *sizes)) \
  X(int, cudnnDestroyConvolutionDescriptor, , (KilnHandle convolution))

#define KILN_CUDNN_FUNCTIONS(X) \
  KILN_CUDNN_DESCRIPTOR_FUNCTIONS(X) \
  X(const char *, cudnnGetErrorString, , (int status)) \
  X(void, cudnnGetLastErrorString, , (char *message, size_t bytes)) \
  X(int, cudnnCreate, , (KilnHandle *cudnn)) \
  X(int, cudnnSetStream, , (KilnHandle cudnn, KilnHandle stream)) \
  X(int, cudnnGetConvolutionForwardAlgorithm_v7, , ( \
      KilnHandle cudnn, KilnHandle input, KilnHandle filter, KilnHandle convolution, \
      KilnHandle output, int most, int *count, KilnAlgorithm *algorithms)) \
  X(int, cudnnGetConvolutionForwardWorkspaceSize, , ( \
      KilnHandle cudnn, KilnHandle input, KilnHandle filter, KilnHandle convolution, \
      KilnHandle output, int algorithm, size_t *bytes)) \
  X(int, cudnnConvolutionForward, , ( \
      KilnHandle cudnn, const void *alpha, KilnHandle input, const void *x, KilnHandle filter, \
      const void *w, KilnHandle convolution, int algorithm, void *workspace, \
      size_t workspace_bytes, const void *beta, KilnHandle output, void *y)) \
  X(int, cudnnBatchNormalizationForwardInference, , ( \
      KilnHandle cudnn, int mode, const void *alpha, const void *beta, KilnHandle x_tensor, \
      const void *x, KilnHandle y_tensor, void *y, KilnHandle channel_tensor, const void *scale, \
      const void *offset, const void *mean, const void *variance, double epsilon)) \
  X(int, cudnnBatchNormalizationForwardTraining, , ( \
      KilnHandle cudnn, int mode, const void *alpha, const void *beta, KilnHandle x_tensor, \
      const void *x, KilnHandle y_tensor, void *y, KilnHandle channel_tensor, const void *scale, \
      const void *offset, double running_factor, void *running_mean, void *running_variance, \
      double epsilon, void *mean, void *inverse_deviation)) \
  X(int, cudnnBatchNormalizationBackward, , ( \
      KilnHandle cudnn, int mode, const void *alpha, const void *beta, const void *channel_alpha, \
      const void *channel_beta, KilnHandle x_tensor, const void *x, KilnHandle dy_tensor, \
      const void *dy, KilnHandle dx_tensor, void *dx, KilnHandle channel_tensor, \
      const void *scale, void *dscale, void *doffset, double epsilon, const void *mean, \
      const void *inverse_deviation))

#define KILN_CUDA_FUNCTIONS(X) KILN_DRIVER_FUNCTIONS(X) KILN_CUBLAS_FUNCTIONS(X) KILN_CUDNN_FUNCTIONS(X)
// clang-format on

typedef struct KilnCudaApi {
#define KILN_FIELD(result, name, suffix, parameters) result(*name) parameters;
  KILN_CUDA_FUNCTIONS(KILN_FIELD)
#undef KILN_FIELD
} KilnCudaApi;

typedef enum KilnCudaLibrary { KILN_DRIVER, KILN_CUBLAS, KILN_CUDNN } KilnCudaLibrary;

// Fills in one library's functions, the driver's first. Returns null, or why it could not. Tests
// define their own.
const char *kiln_cuda_load(KilnCudaLibrary library, KilnCudaApi *api);

#endif
