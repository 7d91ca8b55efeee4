// A malformed instruction is left as it is, for shape inference to reject.
#include "compiler/hlo/text/normalise.h"

#include "compiler/hlo/formula.h"

static void broadcast_if_scalar(HloBuilder *b, Hlo *x, int operand) {
  Hlo **slot = &x->operands[operand];
  if (hlo_rank(*slot) == 0) *slot = hlo_broadcast(b, *slot, hlo_dims(x->operands[1]), NO_DIMS);
}

// A broadcast whose dimensions do not ascend also transposes.
static void sort_broadcast(HloBuilder *b, Hlo *x) {
  const int rank = hlo_rank(x);
  const Dims sorted = dims_complement(rank, dims_complement(rank, x->dimensions));
  if (sorted.count != x->dimensions.count || sorted.count != hlo_rank(x->operands[0])) return;
  Dims permutation = NO_DIMS;
  for (int i = 0; i < sorted.count; ++i)
    dims_push(&permutation, dims_find(x->dimensions, sorted.at[i]));
  x->operands[0] = hlo_transpose(b, x->operands[0], permutation);
  x->dimensions = sorted;
}

// The type to multiply in, so that an operand is not rounded on its way to a result of `type`.
static HloType widened_for(HloType type, HloType operand) {
  if (operand == type || operand == HLO_TUPLE || !hlo_type_is(operand, HLO_KIND_INEXACT))
    return type;
  const bool is_double =
      hlo_type_component(type) == HLO_F64 || hlo_type_component(operand) == HLO_F64;
  if (hlo_type_is(type, HLO_KIND_COMPLEX) || hlo_type_is(operand, HLO_KIND_COMPLEX)) {
    return is_double ? HLO_C128 : HLO_C64;
  }
  return is_double ? HLO_F64 : HLO_F32;
}

// The operands and the result may all differ in type.
static Hlo *build_contraction(HloBuilder *b, Hlo *x, const AttributeValues *values) {
  x->precision =
      values->is_precise || values->names_algorithm ? HLO_FULL_PRECISION : HLO_DEFAULT_PRECISION;
  const HloType result = hlo_type(x);
  HloType type = result == HLO_PRED ? HLO_S32 : result;
  for (int i = 0; i < 2; ++i) type = widened_for(type, hlo_type(x->operands[i]));
  for (int i = 0; i < 2; ++i) x->operands[i] = hlo_convert(b, x->operands[i], type);
  return hlo_convert(b, hlo_build(b, x), result);
}

// Complex numbers are ordered by their real parts, and then by their imaginary parts.
static Hlo *compare_complex(HloBuilder *b, HloDirection direction, Hlo *z, Hlo *w) {
  Hlo *is_tied = hlo_compare(b, HLO_EQ, hlo_real(b, z), hlo_real(b, w));
  Hlo *by_imag = hlo_compare(b, direction, hlo_imag(b, z), hlo_imag(b, w));
  return hlo_select(b, is_tied, by_imag, hlo_compare(b, direction, hlo_real(b, z), hlo_real(b, w)));
}

static Hlo *complex_extreme(HloBuilder *b, HloDirection wins, Hlo *z, Hlo *w) {
  return hlo_select(b, compare_complex(b, wins, z, w), z, w);
}

// Null for an operation that needs no order.
static Hlo *build_complex_ordering(HloBuilder *b, const Hlo *x) {
  Hlo *const *z = x->operands;
  switch (x->opcode) {
    case HLO_COMPARE: {
      const HloDirection direction = x->attributes.comparison.direction;
      return direction == HLO_EQ || direction == HLO_NE ? NULL
                                                        : compare_complex(b, direction, z[0], z[1]);
    }
    case HLO_MAXIMUM:
      return complex_extreme(b, HLO_GE, z[0], z[1]);
    case HLO_MINIMUM:
      return complex_extreme(b, HLO_LE, z[0], z[1]);
    case HLO_CLAMP:
      return complex_extreme(b, HLO_LE, complex_extreme(b, HLO_GE, z[1], z[0]), z[2]);
    default:
      return NULL;
  }
}

// A batching dimension is a collapsed one, whose index is the position in the indices.
static void count_batches(HloBuilder *b, Hlo *x, AttributeValues *values) {
  const Dims batching = values->operand_batching;
  HloIndexing *indexing = &values->indexing;
  const int place = x->operand_count / 2;  // A scatter may have several arrays.
  Hlo *indices = x->operands[place];
  const int64_t vector = indexing->index_vector_dim;
  if (batching.count != values->indices_batching.count || vector < 0 ||
      vector > hlo_rank(indices) || !hlo_type_is(hlo_type(indices), HLO_KIND_INTEGER)) {
    hlo_fail(b, "the batching dimensions do not fit the indices");
    return;
  }
  if (hlo_type_bytes(hlo_type(indices)) < 4) indices = hlo_convert(b, indices, HLO_S32);
  if (vector == hlo_rank(indices))
    indices = hlo_reshape(b, indices, dims_concat(hlo_dims(indices), DIMS(1)));
  if (hlo_failed(b)) return;
  Dims one = hlo_dims(indices);
  one.at[vector] = 1;
  Hlo *parts[HLO_MAX_RANK + 1] = {indices};
  for (int i = 0; i < batching.count; ++i) {
    parts[i + 1] = hlo_iota(b, hlo_type(indices), one, values->indices_batching.at[i]);
  }
  x->operands[place] = hlo_concatenate(b, parts, batching.count + 1, vector);
  indexing->index_map = dims_concat(indexing->index_map, batching);
  const int rank = hlo_rank(x->operands[0]);
  indexing->collapsed_dims =
      dims_complement(rank, dims_complement(rank, dims_concat(indexing->collapsed_dims, batching)));
}

static void reverse_kernel(HloBuilder *b, Hlo *x, Dims reversal) {
  Dims spatial = NO_DIMS;
  for (int i = 0; i < reversal.count; ++i) {
    if (reversal.at[i] != 0) dims_push(&spatial, i);
  }
  if (spatial.count == 0) return;
  if (x->opcode != HLO_CONVOLUTION ||
      reversal.count != x->attributes.convolution->window.sizes.count) {
    hlo_fail(b, "rhs_reversal needs a convolution, and an entry for each spatial dimension");
    return;
  }
  x->operands[1] = hlo_reverse(b, x->operands[1],
                               dims_select(x->attributes.convolution->kernel_layout, spatial));
}

static Hlo *build_accurately(HloBuilder *b, Hlo *x, HloAccuracy accuracy) {
  const HloType type = x->operand_count == 0 ? HLO_F32 : hlo_type(x->operands[0]);
  hlo_widen_for_accuracy(b, accuracy, x->opcode,
                         (HloVector){.at = x->operands, .count = x->operand_count});
  return hlo_convert(b, hlo_build(b, x), type);
}

// A pred is one bit. XLA also lets it pass for a byte, which the shapes then show.
static Hlo *build_bitcast(HloBuilder *b, const Hlo *x) {
  Hlo *operand = x->operands[0];
  const HloType from = hlo_type(operand), to = hlo_type(x);
  if (from != HLO_PRED && to != HLO_PRED) return hlo_build(b, x);
  if (hlo_type_bytes(from) == hlo_type_bytes(to) && hlo_rank(operand) == hlo_rank(x))
    return hlo_convert(b, operand, to);
  return repack_bits(b, operand, bits_of_type(from), to, bits_of_type(to));
}

Hlo *build_normalised(HloBuilder *b, Hlo prototype, const AttributeValues *values) {
  const HloOpcode opcode = prototype.opcode;
  const int arity = hlo_opcode_arity(opcode);
  const int count = prototype.operand_count;
  const bool has_several = opcode == HLO_SCATTER && count > arity && count % 2 == 1;
  const bool has_arity = arity == HLO_VARIADIC || arity == count || has_several;
  AttributeValues own = *values;
  if (has_arity && own.operand_batching.count > 0) count_batches(b, &prototype, &own);
  attribute_values_store(b->arena, &own, &prototype);
  if (!has_arity) return hlo_build(b, &prototype);
  if (own.accuracy.mode != HLO_DEFAULT_ACCURACY)
    return build_accurately(b, &prototype, own.accuracy);
  if (has_several) return scatter_several(b, &prototype);
  if (opcode == HLO_BITCAST_CONVERT) return build_bitcast(b, &prototype);
  if (opcode == HLO_CBRT && hlo_type_is(hlo_type(prototype.operands[0]), HLO_KIND_COMPLEX))
    return complex_cube_root(b, prototype.operands[0]);
  if (opcode == HLO_SELECT || opcode == HLO_CLAMP) broadcast_if_scalar(b, &prototype, 0);
  if (opcode == HLO_CLAMP) broadcast_if_scalar(b, &prototype, 2);
  if (opcode == HLO_BROADCAST) sort_broadcast(b, &prototype);
  reverse_kernel(b, &prototype, own.window_reversal);
  if (opcode == HLO_DOT || opcode == HLO_CONVOLUTION) return build_contraction(b, &prototype, &own);
  const bool is_complex =
      arity > 1 && hlo_type_is(hlo_type(prototype.operands[0]), HLO_KIND_COMPLEX);
  Hlo *ordered = is_complex ? build_complex_ordering(b, &prototype) : NULL;
  return ordered != NULL ? ordered : hlo_build(b, &prototype);
}
