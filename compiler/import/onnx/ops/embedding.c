// BERT's first layer, as ONNX Runtime's optimiser fuses it: the normalised sum of three embeddings.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/normalisation.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/onnx/ops/quantised.h"

enum { FLOAT, QUANTISED };
enum { WORDS, SEGMENTS, WORD_TABLE, POSITION_TABLE, SEGMENT_TABLE, GAMMA, BETA, MASK, POSITIONS };
// The quantised op has no positions. Its weights' scales follow the mask, and then their zero
// points.
enum { TO_SCALE = MASK + 1 - WORD_TABLE, TO_ZERO_POINT = TO_SCALE + MASK - WORD_TABLE };

// An input, or the rows of it that `ids` choose, as wide floats.
static Hlo *weights_at(OnnxOp *op, int index, Hlo *ids) {
  Hlo *x = op->variant == QUANTISED ? onnx_input(op, index) : onnx_real_input(op, index);
  onnx_check_rank(op, ids ? "an embedding" : "gamma and beta", x, ids ? 2 : 1);
  if (ids) x = nn_gather(op->builder, x, ids, 0, 0);
  if (op->variant == FLOAT) return hlo_widen(op->builder, x);
  return onnx_dequantise_levels(op, x, index + TO_SCALE, index + TO_ZERO_POINT);
}

static Hlo *read_positions(OnnxOp *op, int64_t length) {
  if (op->variant == FLOAT && onnx_has_input(op, POSITIONS))
    return onnx_integer_input(op, POSITIONS);
  nn_check(op->builder, length <= hlo_dim(onnx_input(op, POSITION_TABLE), 0),
           "the sequence is longer than the table of positions");
  return hlo_iota(op->builder, HLO_S32, DIMS(length), 0);
}

static void lower_embed_layer_norm(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *words = onnx_integer_input(op, WORDS);
  onnx_check_rank(op, "input_ids", words, 2);
  Hlo *x = weights_at(op, WORD_TABLE, words);
  x = nn_scale_and_shift(b, x, NULL,
                         weights_at(op, POSITION_TABLE, read_positions(op, hlo_dim(words, 1))));
  if (onnx_has_input(op, SEGMENTS) || onnx_has_input(op, SEGMENT_TABLE)) {
    x = nn_scale_and_shift(b, x, NULL,
                           weights_at(op, SEGMENT_TABLE, onnx_integer_input(op, SEGMENTS)));
  }
  Hlo *y = nn_standardise(b, x, DIMS(2), onnx_attr_float(op, "epsilon", 1e-12F)).values;
  Hlo *gamma = weights_at(op, GAMMA, NULL), *beta = weights_at(op, BETA, NULL);
  HloType type = op->variant == FLOAT ? hlo_type(onnx_input(op, WORD_TABLE)) : HLO_F32;
  onnx_set_output(op, 0, hlo_convert(b, nn_scale_and_shift(b, y, gamma, beta), type));

  Hlo *mask = onnx_has_input(op, MASK) ? onnx_integer_input(op, MASK) : hlo_like(b, words, 0);
  nn_check_dims(b, "the mask", mask, hlo_dims(words));
  Hlo *is_word = hlo_convert(b, hlo_compare_to(b, HLO_EQ, mask, 1), HLO_S32);
  onnx_set_output(op, 1, hlo_reduce_with(b, HLO_ADD, is_word, DIMS(1)));
  onnx_set_output(op, 2, hlo_convert(b, x, type));
}

static const OnnxLowering LOWERINGS[] = {
    {"EmbedLayerNormalization", lower_embed_layer_norm, FLOAT, .inputs = {1, 9},
     .attributes = "epsilon mask_index_type"},
    {"QEmbedLayerNormalization", lower_embed_layer_norm, QUANTISED, .inputs = {1, 18},
     .attributes = "epsilon mask_index_type"},
};

const OnnxFamily onnx_runtime_embedding_family = {"ONNX Runtime's embeddings", LOWERINGS,
                                                  COUNT_OF(LOWERINGS), ONNX_RUNTIME_DOMAIN};
