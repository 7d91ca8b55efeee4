#include "compiler/import/onnx/registry.h"

#include <string.h>

// X(name) stands for the `const OnnxFamily onnx_name_family` that some file defines.
// clang-format off

// Ops about the graph itself.
#define GRAPH_FAMILIES(X) \
  X(basic) X(branch) X(loop) X(sequence)

// Ops on tensors of any kind.
#define TENSOR_FAMILIES(X) \
  X(unary) X(binary) X(cast) X(reduce) X(shape) X(slice) X(pad) X(fill) X(gather) X(scatter) X(signal) X(random) X(data_dependent) X(packing) X(ngram) X(feature)

// The layers of networks.
#define NETWORK_FAMILIES(X) \
  X(activation) X(convolution) X(pooling) X(matmul) X(normalisation) X(recurrent) X(resize) \
  X(sampling) X(attention) X(linear_attention) X(loss) X(quantisation) X(quantised_layer) \
  X(runtime_activation) X(runtime_convolution) X(runtime_matmul) X(runtime_normalisation) \
  X(runtime_attention) X(runtime_embedding) X(runtime_rotary) X(runtime_quantisation) \
  X(runtime_quantised_layer) X(runtime_block_quantised) X(runtime_grouped_attention) \
  X(runtime_recurrent)
// clang-format on

#define FAMILIES(X) GRAPH_FAMILIES(X) TENSOR_FAMILIES(X) NETWORK_FAMILIES(X)

#define X(name) extern const OnnxFamily onnx_##name##_family;
FAMILIES(X)
#undef X

const OnnxFamily *onnx_family(int index) {
  static const OnnxFamily *const families[] = {
#define X(name) &onnx_##name##_family,
      FAMILIES(X)
#undef X
          NULL};
  return families[index];
}

// Opset 7 still has the first definitions of these, so they can be read from any older one.
static const char UNCHANGED_UNTIL_OLDEST_OPSET[] =
    "ArgMax ArgMin Constant Conv ConvTranspose DepthToSpace Flatten Gather GlobalAveragePool "
    "GlobalMaxPool Hardmax Identity If LRN LogSoftmax Loop LpNormalization MatMul MaxPool "
    "MaxRoiPool Not RandomNormal RandomNormalLike RandomUniform RandomUniformLike ReduceL1 "
    "ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
    "ReduceSumSquare Shape Size Slice Softmax Softplus Softsign SpaceToDepth Squeeze TopK "
    "Transpose Unsqueeze";

// One of an op's rows, and the opsets that it may serve.
typedef struct Version {
  const OnnxLowering *lowering;
  int first, last;
  const struct Version *other;
} Version;

int onnx_word_position(const char *words, const char *word) {
  for (int position = 0; *words; position++) {
    const size_t length = strcspn(words, " ");
    if (strncmp(words, word, length) == 0 && word[length] == '\0') return position;
    words += length + (words[length] == ' ');
  }
  return -1;
}

const char *onnx_qualified_name(Arena *arena, const char *domain, const char *type) {
  return domain && *domain ? arena_printf(arena, "%s.%s", domain, type) : type;
}

static int first_opset(const OnnxFamily *family, const OnnxLowering *lowering) {
  if (lowering->since > ONNX_OLDEST_OPSET) return lowering->since;
  if (family->domain || onnx_word_position(UNCHANGED_UNTIL_OLDEST_OPSET, lowering->type) >= 0) {
    return 1;
  }
  return ONNX_OLDEST_OPSET;
}

Map onnx_lowerings_by_name(Arena *arena) {
  Map lowerings = {.arena = arena};
  for (int f = 0; onnx_family(f); f++) {
    const OnnxFamily *family = onnx_family(f);
    for (int i = 0; i < family->count; i++) {
      const OnnxLowering *lowering = &family->lowerings[i];
      const char *name = onnx_qualified_name(arena, family->domain, lowering->type);
      const Version version = {lowering, first_opset(family, lowering),
                               family->domain ? INT_MAX : ONNX_NEWEST_OPSET,
                               map_get_string(&lowerings, name)};
      map_put_string(&lowerings, name, arena_copy(arena, &version, sizeof version));
    }
  }
  return lowerings;
}

const OnnxLowering *onnx_find_lowering(const Map *lowerings, const char *name, int opset) {
  const Version *best = NULL;
  for (const Version *it = map_get_string(lowerings, name); it; it = it->other) {
    if (it->first <= opset && opset <= it->last && (!best || it->first > best->first)) best = it;
  }
  return best ? best->lowering : NULL;
}
