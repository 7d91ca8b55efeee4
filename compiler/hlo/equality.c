// Structural equality and hashing of instructions and computations.
#include <string.h>

#include "compiler/hlo/attribute_lists.h"
#include "compiler/hlo/module.h"

typedef struct Scalars {
  int64_t at[4];
} Scalars;

// The attributes that are not lists, callees or a literal.
static Scalars scalars_of(const Hlo *x) {
  const HloAttributes a = x->attributes;
  switch (x->opcode) {
    case HLO_PARAMETER:
    case HLO_GET_TUPLE_ELEMENT:
    case HLO_WHILE:
      return (Scalars){{a.number}};
    case HLO_COMPARE:
      return (Scalars){{a.comparison.direction, a.comparison.total_order}};
    case HLO_DOT:
      return (Scalars){{x->precision}};
    case HLO_CONVOLUTION:
      return (Scalars){{a.convolution->feature_groups, a.convolution->batch_groups, x->precision}};
    case HLO_GATHER:
    case HLO_SCATTER:
      return (Scalars){{a.indexing->index_vector_dim}};
    case HLO_BATCH_NORM_GRAD:
    case HLO_BATCH_NORM_INFERENCE:
    case HLO_BATCH_NORM_TRAINING: {
      uint32_t epsilon = 0;
      memcpy(&epsilon, &a.batch_norm.epsilon, sizeof epsilon);
      return (Scalars){{epsilon, a.batch_norm.feature_index}};
    }
    case HLO_DECOMPOSE:
      return (Scalars){{a.decomposition}};
    case HLO_FFT:
    case HLO_FFT_STEP:
      return (Scalars){{a.fft_type}};
    case HLO_CHOLESKY:
      return (Scalars){{a.triangular.lower}};
    case HLO_TRIANGULAR_SOLVE:
      return (Scalars){{a.triangular.lower, a.triangular.left_side, a.triangular.unit_diagonal,
                        a.triangular.transpose_a}};
    case HLO_FUSION:
      return (Scalars){{a.fusion_kind}};
    default:
      return (Scalars){{0}};
  }
}

static bool same_attributes(const Hlo *a, const Hlo *b) {
  if (a->opcode == HLO_CONSTANT) {
    // A rewrite releases the literal of a dead constant.
    return a->attributes.literal != NULL && b->attributes.literal != NULL &&
           hlo_literal_equal(a->attributes.literal, b->attributes.literal);
  }
  const HloAttributeLists a_lists = hlo_attribute_lists(a);
  const HloAttributeLists b_lists = hlo_attribute_lists(b);
  for (int i = 0; i < a_lists.count; ++i) {
    if (!dims_equal(*a_lists.at[i], *b_lists.at[i])) return false;
  }
  const Scalars a_scalars = scalars_of(a);
  const Scalars b_scalars = scalars_of(b);
  return memcmp(a_scalars.at, b_scalars.at, sizeof a_scalars.at) == 0;
}

bool hlo_same_operation(const Hlo *a, const Hlo *b) {
  if (a->opcode != b->opcode || a->operand_count != b->operand_count ||
      a->callee_count != b->callee_count || !same_attributes(a, b) ||
      !hlo_shape_equal(&a->shape, &b->shape)) {
    return false;
  }
  for (int i = 0; i < a->callee_count; ++i) {
    if (!hlo_same_computation(a->callees[i], b->callees[i])) return false;
  }
  return true;
}

bool hlo_same_computation(const HloComputation *a, const HloComputation *b) {
  if (a == b) return true;
  if (a->instructions.count != b->instructions.count || a->root->position != b->root->position) {
    return false;
  }
  for (int i = 0; i < a->instructions.count; ++i) {
    const Hlo *x = a->instructions.at[i];
    const Hlo *y = b->instructions.at[i];
    if (!hlo_same_operation(x, y)) return false;
    for (int k = 0; k < x->operand_count; ++k) {
      if (x->operands[k]->position != y->operands[k]->position) return false;
    }
  }
  return true;
}

static uint64_t hash_integer(uint64_t hash, uint64_t value) {
  return hash_bytes(hash, &value, sizeof value);
}

static uint64_t hash_dims(uint64_t hash, const Dims *dims) {
  return hash_bytes(hash, dims->at, sizeof dims->at[0] * dims->count);
}

static uint64_t hash_computation(uint64_t hash, const HloComputation *computation) {
  for (int i = 0; i < computation->instructions.count; ++i) {
    const Hlo *x = computation->instructions.at[i];
    hash = hash_integer(hash, hlo_operation_hash(x));
    for (int k = 0; k < x->operand_count; ++k) hash = hash_integer(hash, x->operands[k]->position);
  }
  return hash;
}

uint64_t hlo_operation_hash(const Hlo *instruction) {
  const Scalars scalars = scalars_of(instruction);
  uint64_t hash = hash_bytes(instruction->opcode, scalars.at, sizeof scalars.at);
  hash = hash_dims(hash_integer(hash, instruction->shape.type), &instruction->shape.dims);
  const HloAttributeLists lists = hlo_attribute_lists(instruction);
  for (int i = 0; i < lists.count; ++i) hash = hash_dims(hash, lists.at[i]);
  for (int i = 0; i < instruction->callee_count; ++i) {
    hash = hash_computation(hash, instruction->callees[i]);
  }
  if (instruction->opcode == HLO_CONSTANT && instruction->attributes.literal != NULL) {
    hash = hash_bytes(hash, instruction->attributes.literal->data,
                      hlo_array_bytes(&instruction->shape));
  }
  return hash;
}
