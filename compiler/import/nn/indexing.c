#include "compiler/import/nn/indexing.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"

static int64_t size_between(const Hlo *x, int begin, int end) {
  return dims_product(dims_slice(hlo_dims(x), begin, end));
}

// Lays the batches end to end along the gathered axis, and offsets each one's indices to match.
static Hlo *gather_in_batches(HloBuilder *b, Hlo *x, Hlo *indices, int axis, int batch_rank) {
  int64_t batches = size_between(x, 0, batch_rank);
  int64_t outer = size_between(x, batch_rank, axis);
  int64_t size = hlo_dim(x, axis);
  int64_t inner = size_between(x, axis + 1, hlo_rank(x));
  Dims index_dims = DIMS(batches, size_between(indices, batch_rank, hlo_rank(indices)));
  if (batches * size > INT32_MAX) indices = hlo_convert(b, indices, HLO_S64);
  indices = hlo_reshape(b, indices, index_dims);
  indices = hlo_clamp(b, hlo_scalar_like(b, indices, 0), indices,
                      hlo_scalar_like(b, indices, (double)(size - 1)));
  Hlo *batch = hlo_iota(b, hlo_type(indices), index_dims, 0);
  indices = hlo_add(b, indices, hlo_binary_int(b, HLO_MULTIPLY, batch, size));
  x = hlo_transpose(b, hlo_reshape(b, x, DIMS(batches, outer, size, inner)), DIMS(1, 0, 2, 3));
  x = hlo_take(b, hlo_reshape(b, x, DIMS(outer, batches * size, inner)), indices, 1);
  return hlo_transpose(b, x, DIMS(1, 0, 2, 3));
}

// The builder cannot follow sizes through batches that are laid end to end.
static Hlo *gather_sized(HloBuilder *b, Hlo *x, Hlo *indices, int axis, int batch_rank) {
  for (int d = 0; d < batch_rank; d++) sized_match(b, &x, d, &indices, d);
  if (sized_dimension(x, axis)) {
    Hlo *size = hlo_convert(b, sized_dimension(x, axis), hlo_type(indices));
    indices = hlo_min(b, indices, hlo_offset(b, size, -1));
  }
  Hlo *y = nn_gather(b, sized_bare(b, x), sized_bare(b, indices), axis, batch_rank);
  const int added = hlo_rank(indices) - batch_rank;
  for (int d = 0; d < hlo_rank(x); d++) {
    if (d != axis) y = sized_attach(b, y, d < axis ? d : d + added - 1, sized_dimension(x, d));
  }
  for (int i = 0; i < added; i++)
    y = sized_attach(b, y, axis + i, sized_dimension(indices, batch_rank + i));
  return y;
}

Hlo *nn_gather(HloBuilder *b, Hlo *x, Hlo *indices, int axis, int batch_rank) {
  nn_check(b, axis < hlo_rank(x), "cannot gather along dimension %d of rank %d", axis, hlo_rank(x));
  nn_check(b, batch_rank >= 0 && batch_rank <= axis && batch_rank <= hlo_rank(indices),
           "batch_dims cannot be %d", batch_rank);
  if (!hlo_failed(b) && (x->sizes || indices->sizes))
    return gather_sized(b, x, indices, axis, batch_rank);
  if (!nn_check_leading_dims(b, "the indices", indices, dims_slice(hlo_dims(x), 0, batch_rank))) {
    return x;
  }
  Dims dims = dims_concat(dims_slice(hlo_dims(x), 0, axis),
                          dims_slice(hlo_dims(indices), batch_rank, hlo_rank(indices)));
  dims = dims_concat(dims, dims_slice(hlo_dims(x), axis + 1, hlo_rank(x)));
  if (dims_product(dims) == 0) return hlo_full(b, hlo_type(x), dims, 0);
  nn_check(b, hlo_dim(x, axis) > 0, "cannot gather from dimension %d, which is empty", axis);
  if (batch_rank == 0) return hlo_take(b, x, indices, axis);
  return hlo_reshape(b, gather_in_batches(b, x, indices, axis, batch_rank), dims);
}

Hlo *nn_gather_nd(HloBuilder *b, Hlo *x, Hlo *indices) {
  if (!nn_check(b, hlo_rank(indices) > 0 && hlo_dim(indices, -1) <= hlo_rank(x),
                "the last dimension of the indices must be at most the rank, %d", hlo_rank(x))) {
    return x;
  }
  int depth = (int)hlo_dim(indices, -1);
  int outer_rank = hlo_rank(indices) - 1;
  Dims window = dims_slice(hlo_dims(x), depth, hlo_rank(x));
  Dims dims = dims_concat(dims_slice(hlo_dims(indices), 0, outer_rank), window);
  const bool is_sized = x->sizes || indices->sizes;
  if (dims_product(dims) == 0 && !is_sized) return hlo_full(b, hlo_type(x), dims, 0);
  if (depth == 0 && !is_sized) return hlo_broadcast_to(b, x, dims);
  nn_check(b, hlo_element_count(x) > 0, "cannot gather from an empty tensor");
  HloIndexing indexing = {
      .window_dims = dims_range(outer_rank, dims.count),
      .collapsed_dims = dims_range(0, depth),
      .index_map = dims_range(0, depth),
      .index_vector_dim = outer_rank,
      .slice_sizes = dims_concat(dims_filled(depth, 1), window),
  };
  return hlo_gather(b, x, indices, &indexing);
}

static HloComputation *combiner(HloBuilder *b, HloOpcode combine, HloType type) {
  if (combine != NN_REPLACE) return hlo_reducer(b, combine, type);
  HloBuilder nested = hlo_nested_builder(b, "replace");
  hlo_parameter(&nested, hlo_array_shape(type, NO_DIMS));
  return hlo_finish(&nested, hlo_parameter(&nested, hlo_array_shape(type, NO_DIMS)));
}

Hlo *nn_scatter_nd(HloBuilder *b, HloOpcode combine, Hlo *x, Hlo *indices, Hlo *updates) {
  if (hlo_element_count(indices) == 0 && hlo_element_count(updates) == 0) return x;
  int outer_rank = hlo_rank(indices) - 1;
  if (!nn_check(b, outer_rank >= 0 && hlo_dim(indices, -1) <= hlo_rank(x),
                "the last dimension of the indices must be at most the rank, %d", hlo_rank(x))) {
    return x;
  }
  int depth = (int)hlo_dim(indices, -1);
  Dims dims = dims_concat(dims_slice(hlo_dims(indices), 0, outer_rank),
                          dims_slice(hlo_dims(x), depth, hlo_rank(x)));
  for (int d = 0; d < outer_rank && d < hlo_rank(updates); d++) {
    sized_match(b, &indices, d, &updates, d);
    dims.at[d] = hlo_dim(indices, d);
  }
  if (hlo_rank(updates) == 0) updates = hlo_broadcast_to(b, updates, dims);
  nn_check_dims(b, "the updates", updates, dims);
  return nn_scatter_in_dims(b, combine, x, indices, updates, dims_range(0, depth),
                            dims_range(outer_rank, dims.count));
}

Hlo *nn_scatter_in_dims(HloBuilder *b, HloOpcode combine, Hlo *x, Hlo *indices, Hlo *updates,
                        Dims indexed, Dims window_dims) {
  if (hlo_element_count(x) == 0 || hlo_element_count(updates) == 0) return x;
  HloIndexing indexing = {
      .window_dims = window_dims,
      .collapsed_dims = indexed,
      .index_map = indexed,
      .index_vector_dim = hlo_rank(indices) - 1,
  };
  return hlo_scatter(b, x, indices, updates, combiner(b, combine, hlo_type(x)), &indexing);
}

Hlo *nn_scatter_rows(HloBuilder *b, HloOpcode combine, Hlo *x, Hlo *indices, Hlo *updates) {
  indices = hlo_reshape(b, indices, dims_concat(hlo_dims(indices), DIMS(1)));
  return nn_scatter_nd(b, combine, x, indices, updates);
}

SizedLength nn_segment_count(HloBuilder *b, Hlo *ids) {
  Hlo *last =
      hlo_convert(b, hlo_reduce_with(b, HLO_MAXIMUM, ids, dims_range(0, hlo_rank(ids))), HLO_S64);
  last = hlo_binary_int(b, HLO_MINIMUM, hlo_binary_int(b, HLO_MAXIMUM, last, -1), INT32_MAX);
  return sized_length(b, hlo_offset(b, last, 1));
}

Hlo *nn_is_hot(HloBuilder *b, Hlo *indices, int axis, int64_t classes) {
  Dims dims = dims_insert(hlo_dims(indices), axis, classes);
  Hlo *spread = hlo_broadcast(b, indices, dims, dims_complement(hlo_rank(indices) + 1, DIMS(axis)));
  return hlo_compare(b, HLO_EQ, spread, hlo_iota(b, hlo_type(indices), dims, axis));
}

Hlo *nn_reverse_sequences(HloBuilder *b, Hlo *x, Hlo *lengths, int batch_axis, int time_axis) {
  Dims axes = DIMS(batch_axis, time_axis);
  Dims grid = dims_select(hlo_dims(x), axes);
  Hlo *time = hlo_iota(b, hlo_type(lengths), grid, 1);
  Hlo *opposite = hlo_sub(b, hlo_broadcast(b, hlo_offset(b, lengths, -1), grid, DIMS(0)), time);
  Hlo *source = hlo_select(b, hlo_compare_to(b, HLO_GE, opposite, 0), opposite, time);
  Dims order = dims_concat(axes, dims_complement(hlo_rank(x), axes));
  x = nn_gather(b, hlo_transpose(b, x, order), source, 1, 1);
  return hlo_transpose(b, x, dims_inverse(order));
}
