// Operations that move elements to places that their operands give.
#include "compiler/hlo/evaluator_internal.h"
#include "compiler/support/integer.h"

static int64_t load_index(const HloLiteral *indices, int64_t position) {
  int64_t index = hlo_literal_get_int(indices, position);
  return index < 0 && indices->shape.type == HLO_U64 ? INT64_MAX : index;
}

// The view from `starts`, each clamped so that a window of `sizes` fits.
static StridedView clamped_view(HloLiteral *array, Dims starts, Dims sizes) {
  for (int d = 0; d < sizes.count; d++) {
    starts.at[d] = clamp_int(starts.at[d], 0, array->shape.dims.at[d] - sizes.at[d]);
  }
  StridedView view = whole_view(array);
  view.start = view_position(&view, &starts);
  return view;
}

static Dims load_starts(HloLiteral *const *scalars, int count) {
  Dims starts = NO_DIMS;
  for (int d = 0; d < count; d++) dims_push(&starts, load_index(scalars[d], 0));
  return starts;
}

static HloLiteral *literal_copy(const HloLiteral *x) {
  return hlo_literal_from(x->shape.type, x->shape.dims, x->data);
}

HloLiteral *evaluate_dynamic_slice(const Hlo *slice, HloLiteral *const *operands) {
  HloLiteral *result = literal_of_shape(&slice->shape);
  Dims starts = load_starts(operands + 1, hlo_rank(slice)), sizes = hlo_dims(slice);
  copy_strided(whole_view(result), clamped_view(operands[0], starts, sizes), sizes);
  return result;
}

HloLiteral *evaluate_dynamic_update_slice(const Hlo *update, HloLiteral *const *operands) {
  HloLiteral *result = literal_copy(operands[0]);
  Dims starts = load_starts(operands + 2, hlo_rank(update)), sizes = operands[1]->shape.dims;
  copy_strided(clamped_view(result, starts, sizes), whole_view(operands[1]), sizes);
  return result;
}

// Where, in an operand of that rank, the window for one batch index starts.
static Dims window_start(const HloIndexing *indexing, HloLiteral *indices, Dims batch_index,
                         int rank) {
  StridedView view = whole_view(indices);
  int64_t vector_stride = 0;
  if (indexing->index_vector_dim < view.strides.count) {
    vector_stride = view.strides.at[indexing->index_vector_dim];
    view.strides = dims_erase(view.strides, (int)indexing->index_vector_dim);
  }
  int64_t position = view_position(&view, &batch_index);
  Dims starts = dims_filled(rank, 0);
  for (int i = 0; i < indexing->index_map.count; i++) {
    starts.at[indexing->index_map.at[i]] = load_index(indices, position + i * vector_stride);
  }
  return starts;
}

HloLiteral *evaluate_gather(const Hlo *gather, HloLiteral *const *operands) {
  const HloIndexing *indexing = gather->attributes.indexing;
  HloLiteral *result = literal_of_shape(&gather->shape);
  if (literal_size(result) == 0 || literal_size(operands[0]) == 0) return result;
  int rank = operands[0]->shape.dims.count;
  Dims kept = dims_complement(rank, indexing->collapsed_dims);
  Dims batch_dims = dims_complement(hlo_rank(gather), indexing->window_dims);
  Dims batch_sizes = dims_select(hlo_dims(gather), batch_dims),
       strides = whole_view(result).strides;
  StridedView batches = {result, 0, dims_select(strides, batch_dims)};
  StridedView to = {result, 0, dims_select(strides, indexing->window_dims)};
  Dims batch = dims_filled(batch_dims.count, 0);
  do {
    Dims starts = window_start(indexing, operands[1], batch, rank);
    StridedView from = clamped_view(operands[0], starts, indexing->slice_sizes);
    from.strides = dims_select(from.strides, kept);
    to.start = view_position(&batches, &batch);
    copy_strided(to, from, dims_select(indexing->slice_sizes, kept));
  } while (dims_next_index(&batch, &batch_sizes));
  return result;
}

// The position in the operand of one element of the updates, or -1 if its window does not fit.
static int64_t scatter_position(const HloIndexing *indexing, HloLiteral *const *operands,
                                Dims update_index) {
  Dims sizes = operands[0]->shape.dims, update_sizes = operands[2]->shape.dims;
  Dims batch =
      dims_select(update_index, dims_complement(update_sizes.count, indexing->window_dims));
  Dims starts = window_start(indexing, operands[1], batch, sizes.count);
  int64_t position = 0;
  for (int d = 0, kept = 0; d < sizes.count; d++) {
    int64_t extent = 1, offset = 0;
    if (dims_find(indexing->collapsed_dims, d) < 0) {
      extent = update_sizes.at[indexing->window_dims.at[kept]];
      offset = update_index.at[indexing->window_dims.at[kept++]];
    }
    if (starts.at[d] < 0 || starts.at[d] > sizes.at[d] - extent) return -1;
    position = position * sizes.at[d] + starts.at[d] + offset;
  }
  return position;
}

HloLiteral *evaluate_scatter(const Hlo *scatter, HloLiteral *const *operands) {
  HloLiteral *result = literal_copy(operands[0]);
  const HloLiteral *updates = operands[2];
  Dims index = dims_filled(updates->shape.dims.count, 0);
  for (int64_t i = 0, size = literal_size(updates); i < size; i++) {
    int64_t position = scatter_position(scatter->attributes.indexing, operands, index);
    if (position >= 0) combine_into(result, position, scatter->callees[0], updates, i);
    dims_next_index(&index, &updates->shape.dims);
  }
  return result;
}
