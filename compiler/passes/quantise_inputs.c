// With --compute_type=int8 and no calibration, a dot whose weights are integers rounds its input to
// bytes as the model runs. Each block of a row gets a scale of its own, so that one large element
// harms only its neighbours. The register tile then sums integers within each block.
//
// The scale also covers the sum of each pair of neighbours. That costs a fraction of a bit, and
// lets an x86 without VNNI multiply whole bytes with an instruction that saturates at 16 bits.
#include "compiler/hlo/formula.h"
#include "compiler/passes/narrow_arrays.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/passes/weight_policy.h"

// A block's length, or 0. Its words must lie within one block of the weights.
static int64_t block_length(const Hlo *dot) {
  const Hlo *weights = dot->operands[1];
  const int64_t depth = dot->attributes.dot->rhs_contracting.at[0];
  for (int64_t length = MOST_BYTES_IN_A_BLOCK; length > 0; length -= NIBBLES_IN_A_WORD) {
    bool divides = hlo_dim(weights, depth) % length == 0;
    for (int k = HLO_SCALES; k < weights->operand_count; k++)
      divides &= hlo_dim(weights, depth) / hlo_dim(weights->operands[k], depth) % length == 0;
    if (divides) return length;
  }
  return 0;
}

// Magnitudes are ordered as their bits are, and NaN comes last, so it reaches the scale.
static Hlo *magnitude_bits(HloBuilder *b, Hlo *x) {
  return hlo_binary_int(b, HLO_AND, hlo_bitcast_convert(b, x, HLO_S32), INT32_MAX);
}

static Hlo *greatest_magnitudes(HloBuilder *b, Hlo *blocks) {
  Hlo *even = hlo_slice(b, blocks, DIMS(0, 0, 0), hlo_dims(blocks), DIMS(1, 1, 2));
  Hlo *odd = hlo_slice(b, blocks, DIMS(0, 0, 1), hlo_dims(blocks), DIMS(1, 1, 2));
  Hlo *bits = hlo_max(b, hlo_max(b, magnitude_bits(b, even), magnitude_bits(b, odd)),
                      magnitude_bits(b, hlo_add(b, even, odd)));
  return hlo_bitcast_convert(b, hlo_reduce_with(b, HLO_MAXIMUM, bits, DIMS(2)), HLO_F32);
}

static Hlo *quantised(HloBuilder *b, Hlo *x, int64_t length) {
  const Dims dims = DIMS(hlo_dim(x, 0), hlo_dim(x, 1) / length, length);
  Hlo *blocks = hlo_reshape(b, x, dims), *most = hlo_scalar(b, HLO_F32, INT8_MAX);
  Hlo *scales = hlo_div(b, greatest_magnitudes(b, blocks), most);
  Hlo *steps = hlo_div(b, blocks, hlo_broadcast(b, scales, dims, DIMS(0, 1)));
  Hlo *levels =
      hlo_convert(b, hlo_ternary(b, HLO_ROUND_INTO, steps, hlo_neg(b, most), most), HLO_S8);
  Hlo *sums = hlo_reduce_with(b, HLO_ADD, hlo_convert(b, levels, HLO_S32), DIMS(2));
  Hlo *zero = hlo_constant(b, hlo_literal_new(HLO_S8, DIMS(1, 1)));
  return hlo_widen_levels(b, HLO_LIST(hlo_reshape(b, levels, hlo_dims(x)), scales, zero,
                                      hlo_convert(b, sums, HLO_F32)));
}

static Hlo *quantise(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  if (x->opcode != HLO_DOT || hlo_rank(x) != 2 || x->precision == HLO_FULL_PRECISION) return NULL;
  Hlo *input = x->operands[0], *weights = x->operands[1];
  if (!hlo_is_narrow_weights(weights) || x->attributes.dot->lhs_contracting.at[0] != 1 ||
      hlo_type_bytes(hlo_type(hlo_stored_array(weights))) != 1 || block_length(x) == 0) {
    return NULL;
  }
  return hlo_clone(b, x, (Hlo *[]){quantised(b, input, block_length(x)), weights});
}

bool quantise_inputs(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  return module->weight_policy != NULL && module->weight_policy->quantises_inputs &&
         can_multiply_blocks(device) && hlo_rewrite_module(module, quantise, NULL, diagnostics);
}
