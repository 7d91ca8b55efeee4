// Moves broadcasts, reshapes and transposes after the elementwise operations that use them.
// Arithmetic then runs on the smaller array, next to the dot or convolution that it can fuse with.
#include "compiler/passes/simplify.h"

static Hlo *sink_broadcasts(HloBuilder *b, const Hlo *x) {
  Dims varying = NO_DIMS;
  for (int k = 0; k < x->operand_count; k++) {
    if (x->operands[k]->opcode != HLO_BROADCAST) return NULL;
  }
  for (int d = 0; d < hlo_rank(x); d++) {
    bool varies = false;
    for (int k = 0; k < x->operand_count; k++)
      varies |= dims_find(x->operands[k]->dimensions, d) >= 0;
    if (varies) dims_push(&varying, d);
  }
  Dims sizes = dims_select(hlo_dims(x), varying);
  if (dims_product(sizes) == hlo_element_count(x)) return NULL;
  Hlo **operands = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++) {
    Dims dimensions = operands[k]->dimensions;
    for (int d = 0; d < dimensions.count; d++)
      dimensions.at[d] = dims_find(varying, dimensions.at[d]);
    operands[k] = hlo_broadcast(b, operands[k]->operands[0], sizes, dimensions);
  }
  return hlo_broadcast(b, hlo_clone(b, x, operands), hlo_dims(x), varying);
}

static const Hlo *first_operand_of(const Hlo *x, HloOpcode opcode) {
  for (int k = 0; k < x->operand_count; k++) {
    if (x->operands[k]->opcode == opcode) return x->operands[k];
  }
  return NULL;
}

// A constant that has other users would be stored in two forms.
static bool is_own_constant(const HloRewriter *rewriter, const Hlo *x) {
  return x->opcode == HLO_CONSTANT && hlo_use_count(rewriter, x) == 1;
}

static bool reshapes_freely(const HloRewriter *rewriter, const Hlo *x, Dims sizes) {
  if (x->opcode == HLO_RESHAPE) return dims_equal(hlo_dims(x->operands[0]), sizes);
  if (x->opcode == HLO_BROADCAST) return can_reshape_broadcast(x, sizes);
  return is_own_constant(rewriter, x) || splat_literal(x) != NULL;
}

static Hlo *sink_reshape(HloRewriter *rewriter, const Hlo *x) {
  HloBuilder *b = rewriter->builder;
  const Hlo *reshape = first_operand_of(x, HLO_RESHAPE);
  if (reshape == NULL) return NULL;
  Dims sizes = hlo_dims(reshape->operands[0]);
  for (int k = 0; k < x->operand_count; k++) {
    if (!reshapes_freely(rewriter, x->operands[k], sizes)) return NULL;
  }
  Hlo **operands = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++) {
    Hlo *operand = operands[k];
    if (operand->opcode == HLO_BROADCAST) {
      operands[k] = reshape_broadcast(b, operand, sizes);
    } else {
      operands[k] =
          operand->opcode == HLO_RESHAPE ? operand->operands[0] : hlo_reshape(b, operand, sizes);
    }
  }
  return hlo_reshape(b, hlo_clone(b, x, operands), hlo_dims(x));
}

// The operands as they are before `permutation`, or null if that would take a new transpose.
static Hlo **untransposed_operands(HloRewriter *rewriter, const Hlo *x, Dims permutation) {
  HloBuilder *b = rewriter->builder;
  for (int k = 0; k < x->operand_count; k++) {
    const Hlo *operand = x->operands[k];
    bool is_free = operand->opcode == HLO_TRANSPOSE
                       ? dims_equal(operand->dimensions, permutation)
                       : operand->opcode == HLO_BROADCAST || is_own_constant(rewriter, operand);
    if (!is_free) return NULL;
  }
  Hlo **operands = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++) {
    if (operands[k]->opcode == HLO_TRANSPOSE) {
      operands[k] = operands[k]->operands[0];
    } else if (operands[k]->opcode == HLO_BROADCAST) {
      operands[k] = transpose_broadcast(b, operands[k], dims_inverse(permutation));
    } else {
      operands[k] = hlo_transpose(b, operands[k], dims_inverse(permutation));
    }
  }
  return operands;
}

static Hlo *sink_transpose(HloRewriter *rewriter, const Hlo *x) {
  HloBuilder *b = rewriter->builder;
  const Hlo *transpose = first_operand_of(x, HLO_TRANSPOSE);
  if (transpose == NULL) return NULL;
  Dims permutation = transpose->dimensions;
  Hlo **operands = untransposed_operands(rewriter, x, permutation);
  return operands != NULL ? hlo_transpose(b, hlo_clone(b, x, operands), permutation) : NULL;
}

Hlo *sink_reshaping(HloRewriter *rewriter, Hlo *x) {
  if (!hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) return NULL;
  Hlo *sunk = sink_broadcasts(rewriter->builder, x);
  if (sunk == NULL) sunk = sink_reshape(rewriter, x);
  return sunk != NULL ? sunk : sink_transpose(rewriter, x);
}
