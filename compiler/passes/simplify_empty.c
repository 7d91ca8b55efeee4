// Arrays without elements: each becomes a broadcast, and no operation keeps one as an operand.
#include "compiler/passes/simplify.h"

static bool is_empty(const Hlo *x) { return hlo_type(x) != HLO_TUPLE && hlo_element_count(x) == 0; }

static Hlo *broadcast_initial_values(HloBuilder *b, const Hlo *reduction) {
  int count = reduction->operand_count / 2;
  if (count == 1) return hlo_broadcast_to(b, reduction->operands[1], hlo_dims(reduction));
  Hlo **results = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0; i < count; i++) {
    results[i] =
        hlo_broadcast_to(b, reduction->operands[count + i], reduction->shape.elements[i].dims);
  }
  return hlo_tuple(b, results, count);
}

static Hlo *concatenate_nonempty(HloBuilder *b, const Hlo *x) {
  HloVector kept = {0};
  for (int k = 0; k < x->operand_count; k++) {
    if (!is_empty(x->operands[k])) VECTOR_PUSH(b->arena, &kept, x->operands[k]);
  }
  return hlo_concatenate(b, kept.at, kept.count, x->dimensions.at[0]);
}

// Index vectors of length 0 become index 0 of a new, last dimension of the operand.
static Hlo *index_by_zeros(HloBuilder *b, const Hlo *x) {
  HloIndexing indexing = *x->attributes.indexing;
  Hlo *array = x->operands[0];
  Dims index_sizes = hlo_dims(x->operands[1]);
  index_sizes.at[indexing.index_vector_dim] = 1;
  Hlo *indices = hlo_full(b, HLO_S32, index_sizes, 0);
  indexing.index_map = DIMS(hlo_rank(array));
  dims_push(&indexing.collapsed_dims, hlo_rank(array));
  array = hlo_reshape(b, array, dims_concat(hlo_dims(array), DIMS(1)));
  if (x->opcode == HLO_SCATTER) {
    return hlo_reshape(b, hlo_scatter(b, array, indices, x->operands[2], x->callees[0], &indexing),
                       hlo_dims(x));
  }
  dims_push(&indexing.slice_sizes, 1);
  return hlo_gather(b, array, indices, &indexing);
}

static Hlo *drop_empty_operand(HloBuilder *b, Hlo *x) {
  switch (x->opcode) {
    case HLO_CONCATENATE:
      return concatenate_nonempty(b, x);
    case HLO_CONVOLUTION:
    case HLO_DOT:
      return hlo_like(b, x, 0);
    case HLO_DYNAMIC_UPDATE_SLICE:
      return x->operands[0];
    case HLO_GATHER:
      return is_empty(x->operands[0]) ? hlo_like(b, x, 0) : index_by_zeros(b, x);
    case HLO_PAD:
      return hlo_broadcast_to(b, x->operands[1], hlo_dims(x));
    case HLO_REDUCE:
    case HLO_REDUCE_PREFIX:
    case HLO_REDUCE_WINDOW:
      return broadcast_initial_values(b, x);
    case HLO_SCATTER:
      return is_empty(x->operands[2]) ? x->operands[0] : index_by_zeros(b, x);
    default:
      return x;
  }
}

// Returns x itself for an instruction that stays, but that no other rule may see.
Hlo *simplify_empty(HloRewriter *rewriter, Hlo *x) {
  if (is_empty(x)) {
    bool stays = x->opcode == HLO_PARAMETER || splat_literal(x) != NULL;
    return stays ? x : hlo_like(rewriter->builder, x, 0);
  }
  for (int k = 0; k < x->operand_count; k++) {
    if (is_empty(x->operands[k])) return drop_empty_operand(rewriter->builder, x);
  }
  return NULL;
}
