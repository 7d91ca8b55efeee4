// StableHLO defines most of them as: dequantise the operands, do the operation on floats, and
// quantise the results. The passes find the integer layers in that.
#include "compiler/import/stablehlo/quantised.h"

#include <string.h>

typedef enum Treatment {
  IN_FLOATS,
  CONVERTS,  // There is nothing to do between the floats.
  AS_STORED,
  MOVES,    // As stored, unless it changes one scale for another.
  CHOOSES,  // As stored, if all its quantised tensors have one type.
  REDUCES,  // Its region has types of its own.
  SCATTERS,
} Treatment;

static Treatment treatment_of(const char *name) {
  static const struct {
    const char *name;
    Treatment treatment;
  } OPS[] = {
      {"stablehlo.bitcast_convert", AS_STORED},
      {"stablehlo.broadcast", MOVES},
      {"stablehlo.broadcast_in_dim", MOVES},
      {"stablehlo.clamp", CHOOSES},
      {"stablehlo.concatenate", CHOOSES},
      {"stablehlo.constant", AS_STORED},
      {"stablehlo.dynamic_broadcast_in_dim", MOVES},
      {"stablehlo.dynamic_gather", MOVES},
      {"stablehlo.dynamic_pad", CHOOSES},
      {"stablehlo.dynamic_reshape", MOVES},
      {"stablehlo.dynamic_slice", MOVES},
      {"stablehlo.dynamic_update_slice", CHOOSES},
      {"stablehlo.gather", MOVES},
      {"stablehlo.get_tuple_element", AS_STORED},
      {"stablehlo.map", AS_STORED},
      {"stablehlo.maximum", CHOOSES},
      {"stablehlo.minimum", CHOOSES},
      {"stablehlo.optimization_barrier", AS_STORED},
      {"stablehlo.pad", CHOOSES},
      {"stablehlo.real_dynamic_slice", MOVES},
      {"stablehlo.reduce", REDUCES},
      {"stablehlo.reduce_window", REDUCES},
      {"stablehlo.reshape", MOVES},
      {"stablehlo.reverse", MOVES},
      {"stablehlo.scatter", SCATTERS},
      {"stablehlo.select", CHOOSES},
      {"stablehlo.select_and_scatter", SCATTERS},
      {"stablehlo.slice", MOVES},
      {"stablehlo.sort", AS_STORED},
      {"stablehlo.transpose", MOVES},
      {"stablehlo.tuple", AS_STORED},
      {"stablehlo.uniform_dequantize", CONVERTS},
      {"stablehlo.uniform_quantize", CONVERTS},
  };
  for (int i = 0; i < COUNT_OF(OPS); ++i) {
    if (strcmp(OPS[i].name, name) == 0) return OPS[i].treatment;
  }
  return IN_FLOATS;
}

bool shlo_only_moves(const char *name) {
  return treatment_of(name) == MOVES || treatment_of(name) == CHOOSES ||
         strcmp(name, "stablehlo.optimization_barrier") == 0 ||
         strcmp(name, "stablehlo.get_tuple_element") == 0;
}

static bool are_equal(const MlirQuantisation *p, const MlirQuantisation *q) {
  if (p == NULL || q == NULL) return p == q;
  bool equal = p->stored == q->stored && p->least == q->least && p->greatest == q->greatest &&
               p->axis == q->axis && dims_equal(p->blocks, q->blocks) &&
               p->slices.count == q->slices.count;
  for (int i = 0; equal && i < p->slices.count; ++i) {
    equal = p->slices.at[i].scale == q->slices.at[i].scale &&
            p->slices.at[i].zero_point == q->slices.at[i].zero_point;
  }
  return equal;
}

// Whether each of the values that is quantised has that type.
static bool all_have(MlirValues values, const MlirQuantisation *q) {
  for (int i = 0; i < values.count; ++i) {
    if (values.at[i]->quantisation && !are_equal(values.at[i]->quantisation, q)) return false;
  }
  return true;
}

bool shlo_is_quantised(const MlirOp *source) {
  return !all_have(source->operands, NULL) || !all_have(source->results, NULL);
}

// Both are f32, in the dimensions of the tensor.
typedef struct Parameters {
  Hlo *scale, *zero_point;
} Parameters;

// The array has a value for the tensor, for each slice, or for each block.
static Hlo *spread_over(HloBuilder *b, HloLiteral *values, const Hlo *x,
                        const MlirQuantisation *q) {
  Dims split = NO_DIMS, along = q->axis < 0 ? NO_DIMS : DIMS(q->axis);
  for (int d = 0; d < hlo_rank(x); ++d) {
    const int64_t blocks = d < q->blocks.count ? q->blocks.at[d] : 1;
    if (blocks > 1) dims_push(&along, split.count);
    if (blocks > 1) dims_push(&split, blocks);
    if (blocks == 1 || blocks < hlo_dim(x, d)) dims_push(&split, hlo_dim(x, d) / blocks);
  }
  return hlo_reshape(b, hlo_broadcast(b, hlo_constant(b, values), split, along), hlo_dims(x));
}

static Parameters parameters_for(HloBuilder *b, const Hlo *x, const MlirQuantisation *q) {
  Dims dims = q->axis < 0 ? NO_DIMS : DIMS(q->slices.count);
  for (int d = 0; d < q->blocks.count; ++d) {
    if (q->blocks.at[d] > 1) dims_push(&dims, q->blocks.at[d]);
  }
  HloLiteral *scales = hlo_literal_new(HLO_F32, dims), *zeros = hlo_literal_new(HLO_F32, dims);
  for (int i = 0; i < q->slices.count; ++i) {
    hlo_literal_set_double(scales, i, q->slices.at[i].scale);
    hlo_literal_set_double(zeros, i, q->slices.at[i].zero_point);
  }
  Hlo *scale = spread_over(b, scales, x, q);
  return (Parameters){scale, spread_over(b, zeros, x, q)};
}

static Hlo *dequantise(HloBuilder *b, Hlo *x, const MlirQuantisation *q) {
  if (q == NULL) return x;
  const Parameters p = parameters_for(b, x, q);
  return hlo_convert(b, hlo_ternary(b, HLO_DEQUANTISE, x, p.scale, p.zero_point), q->expressed);
}

static Hlo *quantise(HloBuilder *b, Hlo *x, const MlirQuantisation *q) {
  if (q == NULL) return x;
  x = hlo_convert(b, x, HLO_F32);
  const Parameters p = parameters_for(b, x, q);
  const int bits = 8 * hlo_type_bytes(q->stored);
  if (bits <= 16) {
    x = hlo_quantise(b, x, p.scale, p.zero_point, q->stored);
  } else {
    x = hlo_unary(b, HLO_ROUND_NEAREST_EVEN, hlo_div(b, x, p.scale));
    x = hlo_convert(b, hlo_add(b, x, p.zero_point), q->stored);
  }
  if (q->greatest - q->least + 1 == (int64_t)1 << bits) return x;
  Hlo *least = hlo_scalar_int(b, q->stored, q->least);
  return hlo_clamp(b, least, x, hlo_scalar_int(b, q->stored, q->greatest));
}

static bool lower_in_floats(ShloOp *op, const MlirOp *source, const char *name, bool converts) {
  HloBuilder *b = op->builder;
  for (int i = 0; i < op->operands.count && i < source->operands.count; ++i)
    op->operands.at[i] = dequantise(b, op->operands.at[i], source->operands.at[i]->quantisation);
  const HloShape *stored = op->shapes;
  HloShape *expressed = ARENA_ARRAY(op->scratch, HloShape, op->result_count);
  for (int i = 0; i < op->result_count; ++i) {
    const MlirQuantisation *q = source->results.at[i]->quantisation;
    expressed[i] = q ? hlo_array_shape(q->expressed, stored[i].dims) : stored[i];
  }
  op->shapes = expressed;
  if (converts) shlo_add_result(op, shlo_operand(op, 0));
  const bool is_known = converts || shlo_lower(op, name);
  op->shapes = stored;
  for (int i = 0; i < op->results.count && i < op->result_count; ++i)
    op->results.at[i] = quantise(b, op->results.at[i], source->results.at[i]->quantisation);
  return is_known;
}

// The arrays and then their initial values go with the region's arguments, in order.
static void convert_to_region_types(ShloOp *op, const MlirOp *source) {
  const MlirValues arguments = source->regions.at[0]->arguments;
  for (int i = 0; i < op->operands.count && i < arguments.count; ++i) {
    const MlirQuantisation *from = source->operands.at[i]->quantisation;
    const MlirQuantisation *to = arguments.at[i]->quantisation;
    if (are_equal(from, to)) continue;
    op->operands.at[i] =
        quantise(op->builder, dequantise(op->builder, op->operands.at[i], from), to);
  }
}

// An element that moves may change its block, so scales for blocks never count.
static bool has_one_type(const MlirOp *source) {
  const MlirQuantisation *q = source->results.count ? source->results.at[0]->quantisation : NULL;
  bool has_one = all_have(source->operands, q) && (q == NULL || q->blocks.count == 0);
  for (int k = 0; k < source->regions.count; ++k)
    has_one &= all_have(source->regions.at[k]->arguments, q);
  return has_one;
}

static bool is_per_axis(MlirValues values) {
  return values.count > 0 && values.at[0]->quantisation && values.at[0]->quantisation->axis >= 0;
}

bool shlo_lower_quantised(ShloOp *op, const MlirOp *source, const char *name) {
  const Treatment treatment = treatment_of(name);
  bool is_as_stored = treatment == AS_STORED;
  if (treatment == MOVES || treatment == CHOOSES) {
    is_as_stored = has_one_type(source) || (treatment == MOVES && is_per_axis(source->operands) &&
                                            is_per_axis(source->results));
  } else if (treatment == REDUCES && source->regions.count == 1) {
    convert_to_region_types(op, source);
    is_as_stored = true;
  } else if (treatment == SCATTERS) {
    if (!has_one_type(source)) hlo_fail(op->builder, "its quantised types must all be the same");
    is_as_stored = true;
  }
  return is_as_stored ? shlo_lower(op, name)
                      : lower_in_floats(op, source, name, treatment == CONVERTS);
}
