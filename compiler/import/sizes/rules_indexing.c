// The rules for instructions that read or write at positions. As with fixed sizes, a read out of
// range is clamped, and a write is skipped.
#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/tracker.h"

static Hlo *last_start(HloBuilder *b, const Hlo *x, int64_t dimension, int64_t window,
                       HloType type) {
  return hlo_convert(b, hlo_binary_int(b, HLO_SUBTRACT, sized_size(b, x, dimension), window), type);
}

static Hlo *as_signed_indices(HloBuilder *b, Hlo *indices) {
  return hlo_type(indices) == HLO_S32 ? indices : hlo_convert(b, indices, HLO_S64);
}

// The back end sees how far one index reaches. With several, it is told by a mask.
static void clamp_indices(HloBuilder *b, const HloIndexing *indexing, Hlo **x, Hlo **indices) {
  const Dims map = indexing->index_map;
  *indices = as_signed_indices(b, *indices);
  Hlo *lasts[HLO_MAX_RANK];
  for (int i = 0; i < map.count; i++) {
    lasts[i] =
        last_start(b, *x, map.at[i], indexing->slice_sizes.at[map.at[i]], hlo_type(*indices));
    if (map.count == 1) break;
    lasts[i] = hlo_reshape(b, lasts[i], DIMS(1));
    *x = sized_fill_past(b, *x, map.at[i], hlo_scalar_like(b, *x, 0));
  }
  Hlo *last = map.count == 1 ? lasts[0]
                             : hlo_broadcast(b, hlo_concatenate(b, lasts, map.count, 0),
                                             hlo_dims(*indices), DIMS(indexing->index_vector_dim));
  *indices = hlo_min(b, *indices, last);
}

Hlo *size_gather(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const HloIndexing *indexing = prototype->attributes.indexing;
  const Hlo *x = operands[0], *indices = operands[1];
  if (sized_dimension(indices, indexing->index_vector_dim))
    return refuse_sized(b, indices, indexing->index_vector_dim);
  const Dims windows = dims_complement(hlo_rank(x), indexing->collapsed_dims);
  const Dims batch = dims_complement(hlo_rank(indices), DIMS(indexing->index_vector_dim));
  const Dims batch_places = dims_complement(windows.count + batch.count, indexing->window_dims);
  HloSizes sizes = {0};
  for (int i = 0; i < batch.count; i++)
    sizes.at[batch_places.at[i]] = sized_dimension(indices, batch.at[i]);
  for (int i = 0; i < windows.count; i++) {
    const int64_t d = windows.at[i];
    if (!sized_dimension(x, d)) continue;
    if (indexing->slice_sizes.at[d] < hlo_dim(x, d)) return refuse_sized(b, x, d);
    sizes.at[indexing->window_dims.at[i]] = sized_dimension(x, d);
  }
  if (sized_along_any(x, indexing->index_map))
    clamp_indices(b, indexing, &operands[0], &operands[1]);
  return build_with_sizes(b, prototype, operands, &sizes);
}

Hlo *size_scatter(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const HloIndexing *indexing = prototype->attributes.indexing;
  Hlo **x = &operands[0], **indices = &operands[1], **updates = &operands[2];
  if (sized_dimension(*indices, indexing->index_vector_dim))
    return refuse_sized(b, *indices, indexing->index_vector_dim);
  const Dims windows = dims_complement(hlo_rank(*x), indexing->collapsed_dims);
  for (int i = 0; i < windows.count; i++)
    sized_match(b, x, (int)windows.at[i], updates, (int)indexing->window_dims.at[i]);
  const Dims batch = dims_complement(hlo_rank(*indices), DIMS(indexing->index_vector_dim));
  const Dims batch_places = dims_complement(hlo_rank(*updates), indexing->window_dims);
  for (int i = 0; i < batch.count; i++)
    sized_match(b, indices, (int)batch.at[i], updates, (int)batch_places.at[i]);
  if (indexing->index_map.count == 0 && (*indices)->sizes)
    return hlo_fail(b, "indices whose size varies must each have a coordinate");
  *indices = as_signed_indices(b, *indices);
  *indices = sized_fill_all(b, *indices, hlo_scalar_like(b, *indices, -1));
  HloSizes sizes = {0};
  for (int d = 0; d < hlo_rank(*x); d++) sizes.at[d] = sized_dimension(*x, d);
  return build_with_sizes(b, prototype, operands, &sizes);
}

Hlo *size_dynamic_slice(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const Hlo *x = operands[0];
  HloSizes sizes = {0};
  for (int d = 0; d < hlo_rank(x); d++) {
    const int64_t window = prototype->dimensions.at[d];
    operands[1 + d] = hlo_convert(b, operands[1 + d], HLO_S64);
    if (window == hlo_dim(x, d)) {
      sizes.at[d] = sized_dimension(x, d);
    } else if (sized_dimension(x, d)) {
      operands[1 + d] = hlo_min(b, operands[1 + d], last_start(b, x, d, window, HLO_S64));
    }
  }
  return build_with_sizes(b, prototype, operands, &sizes);
}

// A list's buffer starts at its capacity, and takes its sizes from the elements that it is given.
Hlo *size_dynamic_update(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const Hlo *x = operands[0], *update = operands[1];
  HloSizes sizes = {0};
  for (int d = 0; d < hlo_rank(x); d++) {
    Hlo *old = sized_dimension(x, d), *size = sized_dimension(update, d);
    if (size && hlo_dim(update, d) < hlo_dim(x, d)) return refuse_sized(b, update, d);
    sizes.at[d] = size ? size : old;
    if (!size || !old || are_same_size(b, old, size)) continue;
    Hlo *is_fresh = hlo_compare_to(b, HLO_EQ, old, (double)hlo_dim(x, d));
    Hlo *fits = hlo_or(b, is_fresh, hlo_compare(b, HLO_EQ, old, size));
    operands[1] = checked(b, operands[1], fault_unless(b, fits, KILN_SIZES_DO_NOT_FIT));
  }
  return build_with_sizes(b, prototype, operands, &sizes);
}

// Each part is written over the spare elements of the one before it.
static Hlo *join_real_parts(HloBuilder *b, Hlo **parts, int count, int64_t axis) {
  int64_t capacity = 0;
  for (int k = 0; k < count; k++) capacity += hlo_dim(parts[k], axis);
  Hlo *joined = NULL, *size = size_constant(b, 0);
  for (int k = 0; k < count; k++) {
    Hlo *part = sized_fill_past(b, parts[k], axis, hlo_scalar_like(b, parts[k], 0));
    joined = joined ? hlo_dynamic_update_in_dim(b, joined, sized_forget(b, part, axis), axis, size)
                    : with_capacity(b, part, axis, capacity);
    size = analysis_canonical(tracker_of(b)->analysis, b,
                              hlo_add(b, size, sized_size(b, parts[k], axis)));
  }
  return sized_attach(b, joined, axis, size);
}

Hlo *size_concatenate(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const int count = prototype->operand_count, rank = hlo_rank(operands[0]);
  const int64_t axis = prototype->dimensions.at[0];
  bool is_joined_past_spares = false;
  for (int round = 0; round < 2; round++) {
    for (int k = 0; k < count; k++) {
      is_joined_past_spares |= sized_dimension(operands[k], axis) != NULL;
      for (int d = 0; k > 0 && d < rank && hlo_rank(operands[k]) == rank; d++) {
        if (d != axis) sized_match(b, &operands[0], d, &operands[k], d);
      }
    }
  }
  HloSizes sizes = {0};
  for (int d = 0; d < rank; d++) sizes.at[d] = sized_dimension(operands[0], d);
  Hlo *whole = build_with_sizes(b, prototype, operands, &sizes);
  return is_joined_past_spares && !hlo_failed(b) ? join_real_parts(b, operands, count, axis)
                                                 : whole;
}
