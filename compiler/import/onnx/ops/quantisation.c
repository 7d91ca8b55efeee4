// Converting to and from quantised tensors.
#include <float.h>
#include <math.h>
#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/packed_blocks.h"
#include "compiler/import/nn/quantisation.h"
#include "compiler/import/onnx/importer.h"
#include "compiler/import/onnx/ops/conversion.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/onnx/ops/quantised.h"
#include "compiler/support/integer.h"

enum { X, SCALE, ZERO_POINT };

// x is in units of the scale. The zero point may be null.
static Hlo *round_to_levels(HloBuilder *b, Hlo *x, Hlo *zero_point, OnnxType type) {
  HloType storage = onnx_type_storage(type);
  double count = ldexp(1, onnx_type_bits(type)),
         lowest = hlo_type_is(storage, HLO_KIND_SIGNED) ? -count / 2 : 0;
  x = hlo_unary(b, HLO_ROUND_NEAREST_EVEN, hlo_widen(b, x));
  if (zero_point) x = hlo_add(b, x, hlo_convert(b, zero_point, hlo_type(x)));
  return hlo_convert(b, hlo_clamp(b, hlo_like(b, x, lowest), x, hlo_like(b, x, lowest + count - 1)),
                     storage);
}

OnnxQuantised onnx_quantise_dynamically(HloBuilder *b, Hlo *x) {
  Dims all = dims_range(0, hlo_rank(x));
  Hlo *zero = hlo_scalar_like(b, x, 0),
      *low = hlo_min(b, hlo_reduce_with(b, HLO_MINIMUM, x, all), zero);
  Hlo *range = hlo_sub(b, hlo_max(b, hlo_reduce_with(b, HLO_MAXIMUM, x, all), zero), low);
  Hlo *scale = hlo_except(b, hlo_div(b, range, hlo_like(b, range, UINT8_MAX)),
                          hlo_compare_to(b, HLO_EQ, range, 0), 1);
  Hlo *zero_point = hlo_quantise(b, hlo_neg(b, low), scale, zero, HLO_U8);
  Hlo *levels = hlo_quantise(b, x, scale, hlo_convert(b, zero_point, HLO_F32), HLO_U8);
  return (OnnxQuantised){levels, scale, zero_point};
}

// The one value of an input, if it is a constant.
static bool read_scalar(OnnxOp *op, int index, double *value) {
  if (hlo_element_count(onnx_input(op, index)) != 1) return false;
  const HloLiteral *literal = onnx_try_constant_input(op, index);
  if (literal) *value = hlo_literal_get_double(literal, 0);
  return literal != NULL;
}

void onnx_note_quantisation(OnnxOp *op, Hlo *levels, int scale, int zero_point) {
  if (!hlo_type_is(hlo_type(levels), HLO_KIND_INTEGER)) return;
  double step, zero = 0;
  const bool is_known = hlo_type_is(hlo_type(onnx_input(op, scale)), HLO_KIND_FLOAT) &&
                        read_scalar(op, scale, &step) && step >= FLT_MIN && step <= FLT_MAX &&
                        (!onnx_has_input(op, zero_point) ||
                         (read_scalar(op, zero_point, &zero) && fabs(zero) <= INT32_MAX));
  onnx_record_quantisation(
      onnx_importer(op), levels,
      is_known ? (HloQuantisation){(float)step, (int32_t)zero} : (HloQuantisation){0});
}

static Hlo *decoded_input(OnnxOp *op, int index) {
  return onnx_decode(op->builder, onnx_input(op, index), onnx_input_type(op, index));
}

static int axis_of(OnnxOp *op, const Hlo *x) {
  return onnx_axis(op, onnx_attr_int(op, "axis", hlo_rank(x) == 1 ? 0 : 1), hlo_rank(x));
}

// The scale or the zero point, for each element of x. It has one value for the whole tensor, for
// each index along the axis, or for each block along the axis.
static Hlo *spread(OnnxOp *op, int index, const Hlo *x, HloType type) {
  HloBuilder *b = op->builder;
  const char *what = index == SCALE ? "the scale" : "the zero point";
  Hlo *values = hlo_convert(b, decoded_input(op, index), type);
  Dims dims = hlo_dims(x);
  int64_t block = onnx_attr_int(op, "block_size", 0);
  if (hlo_element_count(values) == 1 && (block == 0 || hlo_rank(values) == 0)) {
    return hlo_broadcast_to(b, hlo_reshape(b, values, NO_DIMS), dims);
  }
  int axis = axis_of(op, x);
  if (!nn_check(b, block >= 0, "block_size cannot be negative")) return values;
  if (block == 0) {
    nn_check_dims(b, what, values, DIMS(dims.at[axis]));
    return hlo_broadcast(b, values, dims, DIMS(axis));
  }
  block = min_int(block, max_int(dims.at[axis], 1));
  Dims blocks = dims, covered = dims;
  blocks.at[axis] = ceil_div(dims.at[axis], block);
  covered.at[axis] = blocks.at[axis] * block;
  nn_check_dims(b, what, values, blocks);
  values = hlo_broadcast(b, values, dims_insert(blocks, axis + 1, block),
                         dims_complement(dims.count + 1, DIMS(axis + 1)));
  return hlo_slice_in_dim(b, hlo_reshape(b, values, covered), axis, 0, dims.at[axis]);
}

static HloType float_type_attr(OnnxOp *op, const char *name, OnnxType fallback) {
  HloType type = onnx_type_storage(onnx_attr_type(op, name, fallback));
  nn_check(op->builder, hlo_type_is(type, HLO_KIND_FLOAT),
           "%s must be float, float16, bfloat16 or double", name);
  return type;
}

// The scale's type, if that can be computed in.
static OnnxType scale_type(OnnxOp *op) {
  OnnxType type = onnx_input_type(op, SCALE);
  return hlo_type_is(onnx_type_storage(type), HLO_KIND_FLOAT) ? type : ONNX_FLOAT;
}

static void check_quantised_type(OnnxOp *op, OnnxType type, int most_bits) {
  HloBuilder *b = op->builder;
  nn_check(b,
           hlo_type_is(onnx_type_storage(type), HLO_KIND_INTEGER) &&
               onnx_type_bits(type) <= most_bits && type != ONNX_FLOAT8E8M0,
           "a quantised tensor cannot have the type %s", onnx_type_name(type));
  nn_check(b, !onnx_has_input(op, ZERO_POINT) || onnx_input_type(op, ZERO_POINT) == type,
           "the zero point must have the type %s", onnx_type_name(type));
}

// Whether HLO has the type, so that its own quantise and dequantise serve.
static bool fills_its_storage(OnnxType type) {
  return !onnx_type_is_narrow_float(type) &&
         onnx_type_bits(type) == 8 * hlo_type_bytes(onnx_type_storage(type));
}

static Hlo *spread_zero_point(OnnxOp *op, const Hlo *x) {
  return onnx_has_input(op, ZERO_POINT) ? spread(op, ZERO_POINT, x, HLO_F32)
                                        : hlo_scalar(op->builder, HLO_F32, 0);
}

static Hlo *quantise_by_formula(OnnxOp *op, Hlo *x, OnnxType type) {
  HloBuilder *b = op->builder;
  x = hlo_widen(b, hlo_div(b, x, spread(op, SCALE, x, hlo_type(x))));
  Hlo *zero_point = onnx_has_input(op, ZERO_POINT) ? spread(op, ZERO_POINT, x, hlo_type(x)) : NULL;
  if (!onnx_type_is_narrow_float(type)) return round_to_levels(b, x, zero_point, type);
  if (zero_point) x = hlo_add(b, x, zero_point);
  return onnx_encode(b, x, type, onnx_attr_bool(op, "saturate", true), ONNX_ROUND_NEAREST);
}

static void lower_quantise(OnnxOp *op) {
  HloBuilder *b = op->builder;
  bool has_zero_point = onnx_has_input(op, ZERO_POINT);
  OnnxType type = onnx_attr_type(op, "output_dtype",
                                 has_zero_point ? onnx_input_type(op, ZERO_POINT) : ONNX_UINT8);
  check_quantised_type(op, type, 16);
  Hlo *x = hlo_convert(b, decoded_input(op, X), float_type_attr(op, "precision", scale_type(op)));
  if (hlo_type(x) == HLO_F32 && fills_its_storage(type)) {
    Hlo *scale = spread(op, SCALE, x, HLO_F32);
    x = hlo_quantise(b, x, scale, spread_zero_point(op, x), onnx_type_storage(type));
  } else {
    x = quantise_by_formula(op, x, type);
  }
  if (!onnx_type_is_narrow_float(type)) onnx_note_quantisation(op, x, SCALE, ZERO_POINT);
  onnx_set_typed_output(op, 0, x, type);
}

static void lower_dequantise(OnnxOp *op) {
  HloBuilder *b = op->builder;
  check_quantised_type(op, onnx_input_type(op, X), 32);
  HloType type = float_type_attr(op, "output_dtype", scale_type(op)), wide = hlo_type_widened(type);
  Hlo *x = decoded_input(op, X), *scale = spread(op, SCALE, x, wide);
  onnx_note_quantisation(op, x, SCALE, ZERO_POINT);
  const int64_t block = onnx_attr_int(op, "block_size", 0);
  if (wide == HLO_F32 && block > 0 && hlo_rank(onnx_input(op, SCALE)) > 0 && !x->sizes &&
      hlo_type_bytes(hlo_type(x)) == 1) {
    Hlo *zero_points = onnx_has_input(op, ZERO_POINT) ? decoded_input(op, ZERO_POINT) : NULL;
    x = nn_dequantise_blocks(b, x, decoded_input(op, SCALE), zero_points, axis_of(op, x), block);
  } else if (wide == HLO_F32 && hlo_type_is(hlo_type(x), HLO_KIND_INTEGER)) {
    x = hlo_ternary(b, HLO_DEQUANTISE, x, scale, spread_zero_point(op, x));
  } else {
    x = hlo_convert(b, x, wide);
    if (onnx_has_input(op, ZERO_POINT)) x = hlo_sub(b, x, spread(op, ZERO_POINT, x, wide));
    x = hlo_mul(b, x, scale);
  }
  onnx_set_output(op, 0, hlo_convert(b, x, type));
}

Hlo *onnx_unrounded_weights(OnnxOp *op, Hlo *weights) {
  if (weights->opcode != HLO_CONVERT || hlo_type(weights->operands[0]) != HLO_F32 ||
      hlo_type_widened(hlo_type(weights)) != HLO_F32 || !weights->source ||
      strcmp(weights->source->op, "DequantizeLinear") != 0)
    return weights;
  return onnx_is_weights(op, weights) ? weights->operands[0] : weights;
}

static void lower_dynamic_quantise(OnnxOp *op) {
  OnnxQuantised y = onnx_quantise_dynamically(
      op->builder, hlo_convert(op->builder, onnx_real_input(op, 0), HLO_F32));
  onnx_set_output(op, 0, y.levels);
  onnx_set_output(op, 1, y.scale);
  onnx_set_output(op, 2, y.zero_point);
}

static void lower_dequantise_packed(OnnxOp *op) {
  static const char PREFIX[] = "gguf:";
  HloBuilder *b = op->builder;
  onnx_require_attr(op, "shape");
  const char *format = onnx_attr_string(op, "format", "");
  if (!nn_check(b, !strncmp(format, PREFIX, strlen(PREFIX)), "the format '%s' is not supported",
                format))
    return;
  Hlo *y = nn_decode_gguf_blocks(b, format + strlen(PREFIX), onnx_input(op, 0),
                                 onnx_attr_ints(op, "shape", NO_DIMS));
  onnx_set_output(op, 0, hlo_convert(b, y, float_type_attr(op, "output_dtype", ONNX_FLOAT)));
}

static const OnnxLowering LOWERINGS[] = {
    {"DequantizeLinear", lower_dequantise, .since = 10, .inputs = {2, 3},
     .attributes = "axis block_size output_dtype", .narrow = ONNX_READS_NARROW},
    {"DequantizePacked", lower_dequantise_packed, .since = 29, .inputs = {1, 1},
     .attributes = "format output_dtype shape"},
    {"DynamicQuantizeLinear", lower_dynamic_quantise, .since = 11, .inputs = {1, 1}},
    {"QuantizeLinear", lower_quantise, .since = 10, .inputs = {2, 3},
     .attributes = "axis block_size output_dtype precision saturate", .narrow = ONNX_READS_NARROW},
};

const OnnxFamily onnx_quantisation_family = {"Quantisation", LOWERINGS, COUNT_OF(LOWERINGS), NULL};

static const OnnxLowering RUNTIME_LOWERINGS[] = {
    {"DequantizeLinear", lower_dequantise, .inputs = {2, 3}, .attributes = "axis",
     .narrow = ONNX_READS_NARROW},
    {"QuantizeLinear", lower_quantise, .inputs = {2, 3}, .attributes = "axis",
     .narrow = ONNX_READS_NARROW},
};

const OnnxFamily onnx_runtime_quantisation_family = {"ONNX Runtime's quantisation",
                                                     RUNTIME_LOWERINGS, COUNT_OF(RUNTIME_LOWERINGS),
                                                     ONNX_RUNTIME_DOMAIN};
