// Usage: library_calls PRODUCTS.txt
// The peer for a machine with no framework. It times a model's convolutions and matrix products
// alone, as plain f32 calls of cuDNN and cuBLAS in one CUDA graph. With no biases, activations or
// norms, it computes nothing of use, and is faster than any whole model made of those calls.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { MOST_PRODUCTS = 1024, ARRAY_BYTES = 256 << 20, FILL_BYTE = 0x3c };  // Floats of 0.0115.

// A line is "convolution BATCH INPUTS SIDE OUTPUTS WINDOW STRIDE GROUPS", or "dot BATCH M N K".
typedef struct Product {
  char line[80];
  int sizes[7], algorithm;
  KilnHandle input, filter, convolution, output;  // Null for a dot.
  void *weights;
} Product;

static Product products[MOST_PRODUCTS];
static int product_count;
static KilnHandle stream, cublas, cudnn, graph;
static void *x, *y, *workspace;
static const float ONE = 1, ZERO = 0;

#define LIBRARY(name, ...) require(api.name(__VA_ARGS__) == 0, #name " failed")

static void *filled(size_t bytes) {
  void *array = allocate_on_device(bytes);
  DRIVER(cuMemsetD8Async, (uintptr_t)array, FILL_BYTE, bytes, stream);
  return array;
}

static void describe_convolution(Product *p) {
  const int batch = p->sizes[0], inputs = p->sizes[1], side = p->sizes[2], outputs = p->sizes[3];
  const int window = p->sizes[4], stride = p->sizes[5], groups = p->sizes[6];
  const int filter[] = {outputs, inputs / groups, window, window}, ones[] = {1, 1};
  const int padding[] = {window / 2, window / 2}, strides[] = {stride, stride};
  const int format = KILN_CUDNN_TENSOR_NCHW, type = KILN_CUDNN_DATA_FLOAT;
  const int result_side = (side - 1) / stride + 1;
  LIBRARY(cudnnCreateTensorDescriptor, &p->input);
  LIBRARY(cudnnCreateTensorDescriptor, &p->output);
  LIBRARY(cudnnCreateFilterDescriptor, &p->filter);
  LIBRARY(cudnnCreateConvolutionDescriptor, &p->convolution);
  LIBRARY(cudnnSetTensor4dDescriptor, p->input, format, type, batch, inputs, side, side);
  LIBRARY(cudnnSetTensor4dDescriptor, p->output, format, type, batch, outputs, result_side,
          result_side);
  LIBRARY(cudnnSetFilterNdDescriptor, p->filter, type, format, 4, filter);
  LIBRARY(cudnnSetConvolutionNdDescriptor, p->convolution, 2, padding, strides, ones,
          KILN_CUDNN_CROSS_CORRELATION, type);
  LIBRARY(cudnnSetConvolutionGroupCount, p->convolution, groups);
  LIBRARY(cudnnSetConvolutionMathType, p->convolution, KILN_CUDNN_FMA_MATH);
  p->weights = filled(sizeof(float) * (size_t)(outputs * filter[1] * window * window));
}

static void read_products(const char *path) {
  FILE *file = fopen(path, "r");
  require(file != NULL, "cannot open the list of products");
  for (Product *p = products; fgets(p->line, sizeof(p->line), file); p++) {
    require(++product_count < MOST_PRODUCTS, "there are too many products");
    char *next = p->line + strcspn(p->line, " ");
    for (int i = 0; i < 7; i++) p->sizes[i] = (int)strtol(next, &next, 10);
    if (p->line[0] == 'c') {
      describe_convolution(p);
    } else if (p > products && strcmp(p->line, p[-1].line) == 0) {
      p->weights = p[-1].weights;  // The trips of a loop.
    } else {
      p->weights = filled(sizeof(float) * (size_t)(p->sizes[0] * p->sizes[2] * p->sizes[3]));
    }
  }
  fclose(file);
}

static int call(const Product *p) {
  if (p->convolution) {
    return api.cudnnConvolutionForward(cudnn, &ONE, p->input, x, p->filter, p->weights,
                                       p->convolution, p->algorithm, workspace, ARRAY_BYTES, &ZERO,
                                       p->output, y);
  }
  const int m = p->sizes[1], n = p->sizes[2], k = p->sizes[3], type = KILN_CUDA_R_32F;
  return api.cublasGemmStridedBatchedEx(
      cublas, KILN_CUBLAS_OP_N, KILN_CUBLAS_OP_N, n, m, k, &ONE, p->weights, type, n,
      (long long)k * n, x, type, k, (long long)m * k, &ZERO, y, type, n, (long long)m * n,
      p->sizes[0], KILN_CUBLAS_COMPUTE_32F, KILN_CUBLAS_GEMM_DEFAULT);
}

static void call_and_wait(void *product) {
  require(call(product) == 0, ((const Product *)product)->line);
  DRIVER(cuStreamSynchronize, stream);
}

// Tries each that cuDNN has for the shape.
static void choose_algorithm(Product *p) {
  for (const Product *earlier = products; earlier < p; earlier++) {
    p->algorithm = earlier->algorithm;
    if (strcmp(earlier->line, p->line) == 0) return;
  }
  KilnAlgorithm offers[KILN_CUDNN_CONVOLUTION_FWD_ALGO_COUNT];
  int count = 0;
  LIBRARY(cudnnGetConvolutionForwardAlgorithm_v7, cudnn, p->input, p->filter, p->convolution,
          p->output, KILN_CUDNN_CONVOLUTION_FWD_ALGO_COUNT, &count, offers);
  double least = INFINITY;
  Product trial = *p;
  for (int i = 0; i < count; i++) {
    trial.algorithm = offers[i].algo;
    if (offers[i].status != 0 || offers[i].memory > ARRAY_BYTES || call(&trial) != 0) continue;
    const double seconds = median_seconds(call_and_wait, &trial, 0);
    if (seconds < least) p->algorithm = trial.algorithm;
    least = fmin(least, seconds);
  }
}

static void replay(void *unused) {
  (void)unused;
  DRIVER(cuGraphLaunch, graph, stream);
  DRIVER(cuStreamSynchronize, stream);
}

int main(int argc, char **argv) {
  require(argc == 2, "Usage: library_calls PRODUCTS.txt");
  open_device();
  load_library(KILN_CUBLAS);
  load_library(KILN_CUDNN);
  DRIVER(cuStreamCreate, &stream, KILN_CU_STREAM_NON_BLOCKING);
  x = filled(ARRAY_BYTES);
  y = allocate_on_device(ARRAY_BYTES);
  workspace = allocate_on_device(ARRAY_BYTES);
  LIBRARY(cublasCreate, &cublas);
  LIBRARY(cublasSetStream, cublas, stream);
  LIBRARY(cublasSetWorkspace, cublas, workspace, ARRAY_BYTES);
  LIBRARY(cudnnCreate, &cudnn);
  LIBRARY(cudnnSetStream, cudnn, stream);
  read_products(argv[1]);
  DRIVER(cuStreamSynchronize, stream);
  wait_for_turn();
  for (int i = 0; i < product_count; i++) {
    if (products[i].convolution) choose_algorithm(&products[i]);
    call_and_wait(&products[i]);
  }
  KilnHandle captured = NULL;
  DRIVER(cuStreamBeginCapture, stream, KILN_CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  for (int i = 0; i < product_count; i++) require(call(&products[i]) == 0, products[i].line);
  DRIVER(cuStreamEndCapture, stream, &captured);
  DRIVER(cuGraphInstantiate, &graph, captured, 0);
  print_latency("cuDNN and cuBLAS, products only", replay, NULL);
  end_turn();
  return 0;
}
