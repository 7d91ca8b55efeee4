// What each instruction does with sized operands: which spare elements it must not see, and which
// sizes its result has. One without a rule is refused.
#include <inttypes.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/tracker.h"

Hlo *build_with_sizes(HloBuilder *b, const Hlo *prototype, Hlo **operands, const HloSizes *sizes) {
  Hlo copy = *prototype;
  copy.operands = operands;
  Hlo *x = hlo_build_ignoring_sizes(b, &copy);
  for (int d = 0; d < HLO_MAX_RANK && !x->sizes && !hlo_failed(b); d++) {
    if (sizes->at[d]) x->sizes = arena_copy(b->arena, sizes, sizeof *sizes);
  }
  return x;
}

Hlo *refuse_sized(HloBuilder *b, const Hlo *x, int64_t dimension) {
  return hlo_fail(b, "it is not supported where the size of dimension %" PRId64 " of %s varies",
                  dimension, sized_shape_string(b->arena, x));
}

// `dimensions` has one for each operand, or -1. The first two rounds find the size that all take.
static void match_all(HloBuilder *b, Hlo **operands, const int *dimensions, int count) {
  int first = 0;
  while (first < count &&
         (dimensions[first] < 0 || !sized_dimension(operands[first], dimensions[first])))
    first++;
  for (int round = 0; round < 2 && first < count; round++) {
    for (int k = 0; k < count; k++) {
      const bool adopts =
          dimensions[k] < 0 ||
          (!sized_dimension(operands[k], dimensions[k]) &&
           hlo_dim(operands[k], dimensions[k]) == hlo_dim(operands[first], dimensions[first]) &&
           !is_models_own(tracker_of(b), operands[k], dimensions[k]));
      if (k != first && !adopts)
        sized_match(b, &operands[first], dimensions[first], &operands[k], dimensions[k]);
    }
  }
}

void align_sized(HloBuilder *b, Hlo **operands, int count) {
  int *dimensions = ARENA_ARRAY(b->arena, int, count);
  for (int back = 1; back <= HLO_MAX_RANK; back++) {
    for (int k = 0; k < count; k++)
      dimensions[k] = hlo_dim(operands[k], -back) == 1 ? -1 : hlo_rank(operands[k]) - back;
    match_all(b, operands, dimensions, count);
  }
}

// Of operands of equal rank, once they are aligned.
static HloSizes common_sizes(HloBuilder *b, Hlo **operands, int count) {
  align_sized(b, operands, count);
  HloSizes sizes = {0};
  for (int k = 0; k < count; k++) {
    for (int d = 0; d < hlo_rank(operands[k]); d++) {
      if (!sizes.at[d]) sizes.at[d] = sized_dimension(operands[k], d);
    }
  }
  return sizes;
}

static bool has_zeros_past(const Hlo *x, int dimension) {
  if (x->sizes && x->sizes->has_zeros_past[dimension]) return true;
  while (x->opcode == HLO_BROADCAST || x->opcode == HLO_RESHAPE || x->opcode == HLO_COPY)
    x = x->operands[0];
  return x->opcode == HLO_CONSTANT && hlo_element_count(x) == 1 &&
         hlo_type_is(hlo_type(x), HLO_KIND_FLOAT) &&
         hlo_literal_get_double(x->attributes.literal, 0) == 0;
}

static Hlo *size_elementwise(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const HloOpcode opcode = prototype->opcode;
  HloSizes sizes = common_sizes(b, operands, prototype->operand_count);
  for (int d = 0; d < hlo_rank(operands[0]); d++) {
    sizes.has_zeros_past[d] = opcode == HLO_SELECT
                                  ? has_zeros_past(operands[1], d) && has_zeros_past(operands[2], d)
                                  : opcode == HLO_CONVERT && has_zeros_past(operands[0], d);
  }
  return build_with_sizes(b, prototype, operands, &sizes);
}

static Hlo *keep_sizes(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  HloSizes sizes = {0};
  for (int d = 0; d < HLO_MAX_RANK; d++) sizes.at[d] = sizes_of(operands[0]).at[d];
  return build_with_sizes(b, prototype, operands, &sizes);
}

// Null if those dimensions of the first operand are fixed, as are all of the other operands'.
static Hlo *refusal_unless_fixed(HloBuilder *b, const Hlo *prototype, Dims dimensions) {
  for (int k = 0; k < prototype->operand_count; k++) {
    for (int d = 0; d < hlo_rank(prototype->operands[k]); d++) {
      if (sized_dimension(prototype->operands[k], d) && (k > 0 || dims_find(dimensions, d) >= 0))
        return refuse_sized(b, prototype->operands[k], d);
    }
  }
  return NULL;
}

// For an instruction that mixes the elements along some dimensions, and leaves the others alone.
static Hlo *size_by_rows(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const int rank = hlo_rank(operands[0]);
  Dims mixed = NO_DIMS;
  if (prototype->opcode == HLO_FFT) {
    mixed = dims_range(rank - prototype->dimensions.count, rank);
  } else if (prototype->opcode == HLO_BATCH_NORM_INFERENCE) {
    mixed = DIMS(prototype->attributes.batch_norm.feature_index);
  } else if (hlo_type_bytes(prototype->shape.type) > hlo_type_bytes(hlo_type(operands[0]))) {
    mixed = DIMS(rank - 1);
  }
  Hlo *refusal = refusal_unless_fixed(b, prototype, mixed);
  return refusal ? refusal : keep_sizes(b, prototype, operands);
}

static Hlo *size_rearrangement(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  HloSizes sizes = {0};
  for (int i = 0; i < prototype->dimensions.count; i++) {
    const int64_t d = prototype->dimensions.at[i];
    move_size(&sizes, prototype->opcode == HLO_BROADCAST ? d : i, operands[0]->sizes,
              prototype->opcode == HLO_BROADCAST ? i : d);
  }
  return build_with_sizes(b, prototype, operands, &sizes);
}

// Its limits are capacities, so it is right only along dimensions that are fixed or left whole.
static Hlo *size_slice(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const HloSlice *slice = prototype->attributes.slice;
  for (int d = 0; d < hlo_rank(operands[0]); d++) {
    const bool is_whole = slice->starts.at[d] == 0 && slice->strides.at[d] == 1 &&
                          slice->limits.at[d] == hlo_dim(operands[0], d);
    if (!is_whole && sized_dimension(operands[0], d)) return refuse_sized(b, operands[0], d);
  }
  return keep_sizes(b, prototype, operands);
}

static Hlo *size_reverse(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  Hlo fixed = *prototype;
  fixed.dimensions = NO_DIMS;
  for (int i = 0; i < prototype->dimensions.count; i++) {
    const int64_t d = prototype->dimensions.at[i];
    const SizedLength length = {hlo_dim(operands[0], d), sized_dimension(operands[0], d), NULL};
    if (length.size) {
      operands[0] = take_evenly(b, operands[0], d, hlo_offset(b, length.size, -1), -1, length);
    } else {
      dims_push(&fixed.dimensions, d);
    }
  }
  return fixed.dimensions.count > 0 ? keep_sizes(b, &fixed, operands) : operands[0];
}

static Hlo *size_pad(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const HloPadding *padding = prototype->attributes.padding;
  HloSizes sizes = {0};
  for (int d = 0; d < hlo_rank(operands[0]); d++) {
    sizes.at[d] = sized_dimension(operands[0], d);
    const int64_t growth = padding->low.at[d] + padding->high.at[d];
    if (!sizes.at[d]) continue;
    if (growth < 0 || padding->interior.at[d] > 0) return refuse_sized(b, operands[0], d);
    if (padding->high.at[d] > 0) operands[0] = sized_fill_past(b, operands[0], d, operands[1]);
    sizes.at[d] = derived_length(b, hlo_binary_int(b, HLO_ADD, sizes.at[d], growth)).size;
  }
  return build_with_sizes(b, prototype, operands, &sizes);
}

static Hlo *size_reduce(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const int count = prototype->operand_count / 2;
  const HloSizes all = common_sizes(b, operands, count);
  if (prototype->opcode == HLO_REDUCE_PREFIX) return build_with_sizes(b, prototype, operands, &all);
  HloSizes sizes = {0};
  for (int d = 0, kept = 0; d < hlo_rank(operands[0]); d++) {
    if (dims_find(prototype->dimensions, d) < 0) {
      sizes.at[kept++] = all.at[d];
      continue;
    }
    for (int k = 0; k < count; k++)
      operands[k] =
          sized_fill_past(b, sized_attach(b, operands[k], d, all.at[d]), d, operands[count + k]);
  }
  return build_with_sizes(b, prototype, operands, &sizes);
}

// A sort is stable, so spare keys that are no earlier than any other stay at the end.
static Hlo *size_sort(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const HloSizes sizes = common_sizes(b, operands, prototype->operand_count);
  const int64_t d = prototype->dimensions.at[0];
  if (!sizes.at[d]) return build_with_sizes(b, prototype, operands, &sizes);
  Hlo *keys = sized_attach(b, operands[0], d, sizes.at[d]);
  HloOpcode first;
  if (!hlo_sorts_by_first_integers(prototype, &first)) return refuse_sized(b, keys, d);
  operands[0] = sized_fill_past(b, keys, d, hlo_identity_of(b, first, hlo_type(keys)));
  return build_with_sizes(b, prototype, operands, &sizes);
}

static void add_free_sizes(HloSizes *sizes, int *next, const Hlo *x, Dims batch, Dims contracting) {
  const Dims free = dims_complement(hlo_rank(x), dims_concat(batch, contracting));
  for (int i = 0; i < free.count; i++) sizes->at[(*next)++] = sized_dimension(x, free.at[i]);
}

// Both sides need their zeros, since a spare element may be NaN.
static Hlo *size_dot(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const HloDotDims *dims = prototype->attributes.dot;
  Hlo *has_terms = NULL;
  for (int i = 0; i < dims->lhs_contracting.count; i++) {
    const int both[] = {(int)dims->lhs_contracting.at[i], (int)dims->rhs_contracting.at[i]};
    sized_match(b, &operands[0], both[0], &operands[1], both[1]);
    for (int k = 0; k < 2; k++) {
      Hlo *x = operands[k], *size = sized_dimension(x, both[k]);
      if (size && x->sizes->has_zeros_past[both[k]] && !has_terms) {
        has_terms = hlo_compare_to(b, HLO_GT, size, 0);
      } else {
        operands[k] = sized_fill_past(b, x, both[k], hlo_scalar_like(b, x, 0));
      }
    }
  }
  HloSizes sizes = {0};
  int next = 0;
  for (; next < dims->lhs_batch.count; next++) {
    sized_match(b, &operands[0], (int)dims->lhs_batch.at[next], &operands[1],
                (int)dims->rhs_batch.at[next]);
    sizes.at[next] = sized_dimension(operands[0], dims->lhs_batch.at[next]);
  }
  add_free_sizes(&sizes, &next, operands[0], dims->lhs_batch, dims->lhs_contracting);
  add_free_sizes(&sizes, &next, operands[1], dims->rhs_batch, dims->rhs_contracting);
  Hlo *dot = build_with_sizes(b, prototype, operands, &sizes);
  if (!has_terms) return dot;
  // The caller marks what it is given, which is no longer the product itself.
  return hlo_keep_where(b, has_terms, hlo_at_default_precision(dot));
}

static Hlo *refuse_tuple(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  int k = 0;
  while (!operands[k]->sizes) k++;
  (void)prototype;
  return hlo_fail(b, "it cannot hold %s, whose size varies",
                  sized_shape_string(b->arena, operands[k]));
}

static SizeRule *const RULES[HLO_OPCODE_COUNT] = {
    [HLO_BATCH_NORM_INFERENCE] = size_by_rows,
    [HLO_BITCAST_CONVERT] = size_by_rows,
    [HLO_BROADCAST] = size_rearrangement,
    [HLO_CONCATENATE] = size_concatenate,
    [HLO_CONVOLUTION] = size_convolution,
    [HLO_COPY] = keep_sizes,
    [HLO_DOT] = size_dot,
    [HLO_DYNAMIC_SLICE] = size_dynamic_slice,
    [HLO_DYNAMIC_UPDATE_SLICE] = size_dynamic_update,
    [HLO_FFT] = size_by_rows,
    [HLO_GATHER] = size_gather,
    [HLO_GET_TUPLE_ELEMENT] = keep_sizes,
    [HLO_PAD] = size_pad,
    [HLO_REDUCE] = size_reduce,
    [HLO_REDUCE_PREFIX] = size_reduce,
    [HLO_REDUCE_WINDOW] = size_reduce_window,
    [HLO_RESHAPE] = size_reshape,
    [HLO_REVERSE] = size_reverse,
    [HLO_SCATTER] = size_scatter,
    [HLO_SLICE] = size_slice,
    [HLO_SORT] = size_sort,
    [HLO_TRANSPOSE] = size_rearrangement,
    [HLO_TUPLE_OP] = refuse_tuple,
};

Hlo *build_sized(HloBuilder *b, const Hlo *prototype) {
  const HloOpcode opcode = prototype->opcode;
  SizeRule *rule = hlo_opcode_is(opcode, HLO_ELEMENTWISE) ? size_elementwise : RULES[opcode];
  if (!rule) return refusal_unless_fixed(b, prototype, dims_range(0, HLO_MAX_RANK));
  // The rules may then trust the attributes. A concatenation's capacities need not agree yet.
  if (opcode != HLO_CONCATENATE) hlo_build_ignoring_sizes(b, prototype);
  if (hlo_failed(b)) return hlo_scalar(b, HLO_F32, 0);
  return rule(b, prototype,
              arena_copy(b->arena, (const void *)prototype->operands,
                         sizeof(Hlo *) * (size_t)prototype->operand_count));
}
