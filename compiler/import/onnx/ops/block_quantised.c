// ONNX Runtime's ops on weights of a few bits, which have a scale for each block. The levels stay
// integers here, a byte each, and the passes decide how they are stored.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/einsum.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/packed_blocks.h"
#include "compiler/import/nn/quantisation.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/onnx/ops/quantised.h"
#include "compiler/import/onnx/tensor.h"
#include "compiler/support/integer.h"

static int bits_attr(OnnxOp *op) {
  const int64_t bits = onnx_attr_int(op, "bits", 4);
  const bool is_valid =
      nn_check(op->builder, bits == 2 || bits == 4 || bits == 8, "bits must be 2, 4 or 8");
  return is_valid ? (int)bits : 8;
}

// An input of bytes as levels of those dimensions. Each row starts a new byte.
static Hlo *unpacked_input(OnnxOp *op, int index, int bits, Dims dims) {
  HloBuilder *b = op->builder;
  const int last = dims.count - 1;
  Dims padded = dims;
  padded.at[last] = ceil_div(dims.at[last], 8 / bits) * (8 / bits);
  Hlo *bytes = onnx_input(op, index);
  if (!nn_check(b,
                onnx_input_type(op, index) == ONNX_UINT8 && dims_are_valid_sizes(padded) &&
                    hlo_element_count(bytes) * (8 / bits) == dims_product(padded),
                "input %d must be bytes that hold %s levels of %d bits", index,
                dims_string(b->arena, dims), bits))
    return hlo_scalar(b, HLO_U8, 0);
  if (bits == 8) return hlo_reshape(b, bytes, dims);
  const HloLiteral *known = onnx_try_constant_input(op, index);
  Hlo *levels;
  if (known) {
    levels =
        hlo_constant(b, onnx_unpack_bits(bits == 4 ? ONNX_UINT4 : ONNX_UINT2, padded, known->data));
  } else {
    levels = nn_unpack_codes(b, hlo_reshape(b, bytes, DIMS(1, hlo_element_count(bytes))), bits, 1);
    levels = hlo_reshape(b, hlo_convert(b, levels, HLO_U8), padded);
  }
  return hlo_slice_in_dim(b, levels, last, 0, dims.at[last]);
}

static Hlo *unpacked_zero_points(OnnxOp *op, int index, int bits, Dims blocks) {
  return onnx_has_input(op, index) ? unpacked_input(op, index, bits, blocks)
                                   : hlo_scalar(op->builder, HLO_F32, 1 << (bits - 1));
}

// The weights are [N, K], with a scale for each block of a row. The product is always in f32, which
// every accuracy_level allows.
static void lower_matmul(OnnxOp *op) {
  enum { X, LEVELS, SCALES, ZERO_POINTS, GROUPS, BIAS };
  HloBuilder *b = op->builder;
  const int64_t rows = onnx_count_attr(op, "N"), depth = onnx_count_attr(op, "K");
  const int64_t block = onnx_count_attr(op, "block_size");
  const int bits = bits_attr(op);
  onnx_refuse_input(op, GROUPS, "g_idx");
  nn_check(b, onnx_attr_int(op, "weight_prepacked", 0) == 0, "weight_prepacked is not supported");
  nn_check(b, hlo_type(onnx_input(op, LEVELS)) == HLO_U8, "the weights must be bytes");
  if (!nn_check(b, block % 8 == 0, "block_size must be a multiple of 8")) return;
  const Dims blocks = DIMS(rows, ceil_div(depth, block));
  Hlo *levels = unpacked_input(op, LEVELS, bits, DIMS(rows, blocks.at[1] * block));
  Hlo *zero_points =
      onnx_has_input(op, ZERO_POINTS) && onnx_input_type(op, ZERO_POINTS) != ONNX_UINT8
          ? hlo_reshape(b, onnx_real_input(op, ZERO_POINTS), blocks)
          : unpacked_zero_points(op, ZERO_POINTS, bits, blocks);
  Hlo *scales = hlo_reshape(b, onnx_real_input(op, SCALES), blocks);
  Hlo *weights = nn_dequantise_blocks(b, levels, scales, zero_points, 1, block);
  weights = hlo_slice_in_dim(b, weights, 1, 0, depth);
  Hlo *x = onnx_real_input(op, X);
  onnx_set_biased_output(op, nn_einsum(b, "...k,nk->...n", hlo_convert(b, x, HLO_F32), weights),
                         BIAS, hlo_type(x));
}

// The table has the form of a product's weights, so that tied embeddings can be stored once.
static void lower_gather(OnnxOp *op) {
  enum { LEVELS, INDICES, SCALES, ZERO_POINTS };
  HloBuilder *b = op->builder;
  Hlo *levels = onnx_input(op, LEVELS), *scales = onnx_real_input(op, SCALES);
  const OnnxType type = onnx_input_type(op, LEVELS);
  const int rank = hlo_rank(levels), bits = bits_attr(op);
  const int axis = onnx_axis(op, onnx_attr_int(op, "gather_axis", 0), rank);
  const int blocked = onnx_axis(op, onnx_attr_int(op, "quantize_axis", 1), rank);
  const int64_t block = onnx_attr_int(op, "block_size", 128);
  nn_check(b, type == ONNX_UINT8 || type == ONNX_UINT4 || type == ONNX_INT4,
           "a table of %s is not supported", onnx_type_name(type));
  nn_check(b, !onnx_has_input(op, ZERO_POINTS) || onnx_input_type(op, ZERO_POINTS) == type,
           "the zero points must have the table's type");
  nn_check(b, !levels->sizes && hlo_rank(scales) == rank,
           "the table and its scales must have fixed shapes of one rank");
  if (!nn_check(b, block > 0, "block_size must be positive")) return;
  Hlo *zero_points = onnx_optional_input(op, ZERO_POINTS);
  if (type == ONNX_UINT8) {
    Dims dims = hlo_dims(levels);
    dims.at[rank - 1] *= 8 / bits;
    levels = unpacked_input(op, LEVELS, bits, dims);
    zero_points = unpacked_zero_points(op, ZERO_POINTS, bits, hlo_dims(scales));
  }
  Hlo *table = nn_dequantise_blocks(b, levels, scales, zero_points, blocked, block);
  // Unlike Gather, it gives zeros for an index that is out of range.
  Hlo *indices = onnx_integer_input(op, INDICES);
  const int64_t count = hlo_dim(table, axis);
  indices = hlo_select(b, hlo_compare_to(b, HLO_LT, indices, 0),
                       hlo_binary_int(b, HLO_ADD, indices, count), indices);
  Hlo *is_inside = hlo_and(b, hlo_compare_to(b, HLO_GE, indices, 0),
                           hlo_compare_to(b, HLO_LT, indices, (double)count));
  Hlo *y = nn_gather(b, table, indices, axis, 0);
  is_inside = hlo_broadcast(b, is_inside, hlo_dims(y), dims_range(axis, axis + hlo_rank(indices)));
  onnx_set_output(op, 0, hlo_convert(b, hlo_keep_where(b, is_inside, y), hlo_type(scales)));
}

static const OnnxLowering LOWERINGS[] = {
    {"GatherBlockQuantized", lower_gather, .inputs = {3, 4},
     .attributes = "bits block_size gather_axis quantize_axis", .narrow = ONNX_READS_NARROW},
    {"MatMulNBits", lower_matmul, .inputs = {3, 6},
     .attributes = "K N accuracy_level bits block_size weight_prepacked"},
};

const OnnxFamily onnx_runtime_block_quantised_family = {
    "ONNX Runtime's weights in blocks", LOWERINGS, COUNT_OF(LOWERINGS), ONNX_RUNTIME_DOMAIN};
