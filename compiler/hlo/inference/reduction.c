#include "compiler/hlo/inference/rules.h"

// An array of `dims` for each of the first `count` operands: alone, or in a tuple.
static HloShape one_for_each(const Inference *in, int count, Dims dims) {
  if (count == 1) return hlo_array_shape(hlo_type(in->operands[0]), dims);
  HloShape *elements = ARENA_ARRAY(in->arena, HloShape, count);
  for (int i = 0; i < count; ++i) elements[i] = hlo_array_shape(hlo_type(in->operands[i]), dims);
  return (HloShape){.type = HLO_TUPLE, .element_count = count, .elements = elements};
}

// The operands are arrays and then their initial values. The reducer takes accumulators and then
// elements.
static bool yield_reduction(Inference *in, Dims dims) {
  const int count = in->count / 2;
  REQUIRE(in, in->count % 2 == 0, "each array needs an initial value");
  if (!check_same_dims(in, count) || !check_parameter_count(in, 0, in->count)) return false;
  for (int i = 0; i < count; ++i) {
    const HloType type = hlo_type(in->operands[i]);
    if (!check_scalar(in, "the initial value", in->operands[count + i], type) ||
        !check_parameter(in, 0, i, scalar_shape(type)) ||
        !check_parameter(in, 0, count + i, scalar_shape(type))) {
      return false;
    }
  }
  in->result = one_for_each(in, count, dims);
  return check_root(in, 0, one_for_each(in, count, NO_DIMS));
}

bool infer_reduce(Inference *in) {
  const Dims dims = hlo_dims(in->operands[0]);
  const Dims reduced = in->instruction->dimensions;
  return check_dimensions(in, "dimensions", reduced, dims.count) &&
         yield_reduction(in, dims_select(dims, dims_complement(dims.count, reduced)));
}

bool infer_reduce_prefix(Inference *in) {
  const Dims dims = hlo_dims(in->operands[0]);
  return check_one_dimension(in, dims.count) && yield_reduction(in, dims);
}

bool infer_reduce_window(Inference *in) {
  Dims dims = hlo_dims(in->operands[0]);
  return check_window(in, in->instruction->attributes.window, &dims) && yield_reduction(in, dims);
}

bool infer_select_and_scatter(Inference *in) {
  const Hlo *x = in->operands[0];
  const Hlo *source = in->operands[1];
  const HloType type = hlo_type(x);
  Dims windows = hlo_dims(x);
  if (!check_window(in, in->instruction->attributes.window, &windows)) return false;
  REQUIRE(in, dims_equal(hlo_dims(source), windows), "the source must have dimensions %s",
          dims_string(in->arena, windows));
  return check_same_type(in, x, source) &&
         check_scalar(in, "the initial value", in->operands[2], type) &&
         check_binary_callee(in, 0, type, HLO_PRED) && check_binary_callee(in, 1, type, type) &&
         inference_yield(in, type, hlo_dims(x));
}

bool infer_sort(Inference *in) {
  const Dims dims = hlo_dims(in->operands[0]);
  if (!check_one_dimension(in, dims.count) || !check_same_dims(in, in->count) ||
      !check_parameter_count(in, 0, 2 * in->count)) {
    return false;
  }
  for (int i = 0; i < 2 * in->count; ++i) {
    if (!check_parameter(in, 0, i, scalar_shape(hlo_type(in->operands[i / 2])))) return false;
  }
  in->result = one_for_each(in, in->count, dims);
  return check_root(in, 0, scalar_shape(HLO_PRED));
}
