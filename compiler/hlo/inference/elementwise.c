#include "compiler/hlo/inference/rules.h"
#include "compiler/hlo/widen.h"

static bool check_comparison(Inference *in, HloType type) {
  const HloComparison comparison = in->instruction->attributes.comparison;
  REQUIRE(in, comparison.direction <= HLO_GE, "there is no such direction");
  REQUIRE(in, !hlo_type_is(type, HLO_KIND_COMPLEX) || comparison.direction <= HLO_NE,
          "complex numbers have no order");
  return true;
}

static bool infer_quantised(Inference *in) {
  const HloOpcode opcode = in->instruction->opcode;
  const HloType type = opcode == HLO_RESCALE || opcode == HLO_RESCALE_ONCE ? HLO_S32 : HLO_F32;
  for (int i = opcode == HLO_DEQUANTISE ? 1 : 0; i < in->count; ++i) {
    REQUIRE(in, hlo_type(in->operands[i]) == type, "operand %d must be %s", i, hlo_type_name(type));
  }
  REQUIRE(in, hlo_type_bytes(hlo_type(in->operands[0])) <= 4, "levels have at most 32 bits");
  HloType result = opcode == HLO_DEQUANTISE ? HLO_F32 : HLO_S32;
  if (opcode == HLO_QUANTISE) {
    result = in->result.type;
    REQUIRE(in, hlo_type_is(result, HLO_KIND_INTEGER) && hlo_type_bytes(result) <= 2,
            "the result must be integers of 8 or 16 bits");
  }
  return check_same_dims(in, in->count) && inference_yield(in, result, hlo_dims(in->operands[0]));
}

bool infer_elementwise(Inference *in) {
  if (hlo_opcode_is(in->instruction->opcode, HLO_QUANTISED)) return infer_quantised(in);
  const Hlo *last = in->operands[in->count - 1];
  const HloType type = hlo_type(last);
  const Dims dims = hlo_dims(last);
  const int first_value = in->instruction->opcode == HLO_SELECT ? 1 : 0;
  for (int i = first_value; i < in->count; ++i) {
    if (!check_same_type(in, in->operands[i], last)) return false;
  }
  if (!check_same_dims(in, in->count)) return false;
  switch (in->instruction->opcode) {
    case HLO_ABS:
    case HLO_REAL:
    case HLO_IMAG:
      return inference_yield(in, hlo_type_component(type), dims);
    case HLO_COMPARE:
      return check_comparison(in, type) && inference_yield(in, HLO_PRED, dims);
    case HLO_IS_FINITE:
      return inference_yield(in, HLO_PRED, dims);
    case HLO_COMPLEX:
      REQUIRE(in, type == HLO_F32 || type == HLO_F64, "the parts must be f32 or f64");
      return inference_yield(in, type == HLO_F32 ? HLO_C64 : HLO_C128, dims);
    case HLO_CONVERT:
      REQUIRE(in, hlo_type_is(in->result.type, HLO_KIND_ANY), "the result must be an array");
      return inference_yield(in, in->result.type, dims);
    default:
      return inference_yield(in, type, dims);
  }
}

// The pieces of a wider element make up a last dimension.
bool infer_bitcast_convert(Inference *in) {
  const Hlo *x = in->operands[0];
  const HloType type = in->result.type;
  REQUIRE(in, hlo_type_is(type, HLO_KIND_NUMBER), "the result must be an array of numbers");
  const int from = hlo_type_bytes(hlo_type(x));
  const int to = hlo_type_bytes(type);
  Dims dims = hlo_dims(x);
  if (from > to) dims_push(&dims, from / to);
  if (from < to) {
    REQUIRE(in, hlo_dim(x, -1) == to / from, "the last dimension must have size %d to make %s",
            to / from, hlo_type_name(type));
    dims = dims_erase(dims, dims.count - 1);
  }
  return inference_yield(in, type, dims);
}

bool infer_map(Inference *in) {
  if (!check_same_dims(in, in->count) || !check_parameter_count(in, 0, in->count)) return false;
  for (int i = 0; i < in->count; ++i) {
    if (!check_parameter(in, 0, i, scalar_shape(hlo_type(in->operands[i])))) return false;
  }
  const Hlo *root = in->instruction->callees[0]->root;
  REQUIRE(in, hlo_type(root) != HLO_TUPLE && hlo_rank(root) == 0,
          "the callee must return a scalar");
  return inference_yield(in, hlo_type(root), hlo_dims(in->operands[0]));
}

bool infer_widen(Inference *in) {
  REQUIRE(in, in->count <= HLO_MOST_WIDEN_OPERANDS, "it takes at most %d operands",
          HLO_MOST_WIDEN_OPERANDS);
  const Dims dims = hlo_dims(in->operands[HLO_LEVELS]);
  for (int k = 0; k < in->count; ++k) {
    const Hlo *x = in->operands[k];
    REQUIRE(in, hlo_type_is(hlo_type(x), HLO_KIND_INTEGER | HLO_KIND_FLOAT),
            "operand %d must hold real numbers", k);
    bool divides = hlo_rank(x) == dims.count;
    for (int d = 0; d < dims.count && divides; ++d)
      divides = hlo_dim(x, d) > 0 && dims.at[d] % hlo_dim(x, d) == 0;
    REQUIRE(in, divides, "the sizes of operand %d must be positive, and divide the levels'", k);
  }
  return inference_yield(in, HLO_F32, dims);
}
