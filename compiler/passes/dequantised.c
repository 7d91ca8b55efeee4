#include "compiler/passes/dequantised.h"

#include <float.h>
#include <math.h>

#include "compiler/passes/patterns.h"

bool match_dequantised(HloBuilder *b, Hlo *x, Dequantised *found) {
  if (x->opcode != HLO_DEQUANTISE || hlo_element_count(x) == 0) return false;
  found->levels = x->operands[0];
  found->zero = spread_as_levels(b, spread_of(b, x->operands[2]), hlo_type(found->levels));
  found->scale = spread_of(b, x->operands[1]);
  return found->zero.values != NULL;
}

Hlo *build_dequantised(HloBuilder *b, Dequantised x) {
  const Dims dims = hlo_dims(x.levels);
  Hlo *scale = spread_over(b, x.scale, dims);
  return hlo_ternary(b, HLO_DEQUANTISE, x.levels, scale,
                     spread_over(b, spread_convert(b, x.zero, HLO_F32), dims));
}

Hlo *centred_levels(HloBuilder *b, Dequantised x) {
  Hlo *wide = hlo_convert(b, x.levels, HLO_S32);
  if (spread_is_within(x.zero, 0, 0)) return wide;
  return hlo_sub(b, wide, spread_over(b, spread_convert(b, x.zero, HLO_S32), hlo_dims(wide)));
}

bool is_byte_array(const Hlo *x) { return hlo_type(x) == HLO_S8 || hlo_type(x) == HLO_U8; }

bool keeps_order(Dequantised x) { return spread_is_within(x.scale, FLT_TRUE_MIN, FLT_MAX); }

bool affine_of(Dequantised x, NnAffine *affine) {
  double scale, zero;
  if (!keeps_order(x) || !spread_is_scalar(x.scale, &scale) || !spread_is_scalar(x.zero, &zero) ||
      zero > INT32_MAX)
    return false;
  *affine = (NnAffine){hlo_type(x.levels), (float)scale, (int32_t)zero};
  return true;
}

bool is_same_affine(NnAffine x, NnAffine y) {
  return x.type == y.type && x.scale == y.scale && x.zero_point == y.zero_point;
}

bool match_bytes(HloBuilder *b, Hlo *x, Dequantised *found, NnAffine *affine) {
  return match_dequantised(b, x, found) && is_byte_array(found->levels) &&
         affine_of(*found, affine);
}

static bool always_meets_input(const HloWindow *window) {
  for (int d = 0; d < window->sizes.count; d++) {
    const int64_t reach = window->window_dilation.at[d] == 1 ? window->sizes.at[d] : 1;
    if (window->pad_low.at[d] >= reach || window->pad_high.at[d] >= reach) return false;
  }
  return dims_all_equal(window->base_dilation, 1) && !dims_any_negative(window->pad_low) &&
         !dims_any_negative(window->pad_high);
}

bool reduces_by(HloBuilder *b, const Hlo *x, HloOpcode opcode) {
  HloOpcode actual;
  double initial;
  if ((x->opcode != HLO_REDUCE && x->opcode != HLO_REDUCE_WINDOW) || x->operand_count != 2 ||
      !hlo_is_simple_reducer(x->callees[0], &actual) || actual != opcode ||
      hlo_element_count(x->operands[0]) == 0 ||
      !spread_is_scalar(spread_of(b, x->operands[1]), &initial)) {
    return false;
  }
  if (opcode == HLO_ADD) return initial == 0;
  return initial == (opcode == HLO_MAXIMUM ? -INFINITY : INFINITY) &&
         (x->opcode == HLO_REDUCE || always_meets_input(x->attributes.window));
}

Hlo *same_reduction_of(HloBuilder *b, const Hlo *x, HloOpcode opcode, Hlo *operand) {
  return x->opcode == HLO_REDUCE ? hlo_reduce_with(b, opcode, operand, x->dimensions)
                                 : hlo_reduce_window_with(b, opcode, operand, x->attributes.window);
}

Dims dimensions_in_result(const Hlo *contraction, int operand) {
  const int rank = hlo_rank(contraction->operands[operand]);
  Dims to = dims_filled(rank, -1);
  if (contraction->opcode == HLO_CONVOLUTION) {
    const HloConvolution *c = contraction->attributes.convolution;
    if (operand == 1) to.at[c->kernel_layout.at[rank - 1]] = c->output_layout.at[rank - 1];
    return to;
  }
  const HloDotDims *dot = contraction->attributes.dot;
  const Dims batch = operand ? dot->rhs_batch : dot->lhs_batch;
  const Dims free = dims_complement(
      rank, dims_concat(batch, operand ? dot->rhs_contracting : dot->lhs_contracting));
  const int first_free = operand ? hlo_rank(contraction) - free.count : batch.count;
  for (int i = 0; i < batch.count; i++) to.at[batch.at[i]] = i;
  for (int i = 0; i < free.count; i++) to.at[free.at[i]] = first_free + i;
  return to;
}

int64_t contraction_depth(const Hlo *contraction) {
  const Dims to = dimensions_in_result(contraction, 1);
  int64_t depth = 1;
  for (int d = 0; d < to.count; d++) {
    if (to.at[d] < 0) depth *= hlo_dim(contraction->operands[1], d);
  }
  return depth;
}

static int64_t most_centred_level(Dequantised x) {
  const double middle = hlo_type(x.levels) == HLO_U8 ? 128 : 0;
  return spread_is_within(x.zero, middle, middle) ? 128 : UINT8_MAX;
}

const char *why_not_of_integers(HloBuilder *b, const Hlo *contraction, Dequantised operands[2]) {
  for (int k = 0; k < 2; k++) {
    if (contraction->operands[k]->opcode != HLO_DEQUANTISE)
      return k == 0 ? "its input is not quantised" : "its weights are not quantised";
    Hlo *operand = contraction->operands[k];
    if (!is_byte_array(operand->operands[0])) return "an operand has more than 8 bits";
    const Dims to = dimensions_in_result(contraction, k);
    if (!spread_renumbered(spread_of(b, operand->operands[1]), to).values ||
        !spread_renumbered(spread_of(b, operand->operands[2]), to).values)
      return "a scale or zero point varies along a dimension that it sums over";
    if (!match_dequantised(b, operand, &operands[k]))
      return "a zero point is not one of its tensor's levels";
  }
  const int64_t most_product = most_centred_level(operands[0]) * most_centred_level(operands[1]);
  return contraction_depth(contraction) > INT32_MAX / most_product
             ? "its sums could overflow 32 bits"
             : NULL;
}
