// Slicing, gathering and scattering. An index out of range, at which TFLite stops, is clamped when
// it reads and skipped when it writes.
#include "compiler/import/nn/indexing.h"

#include <float.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/tflite/ops/slices.h"
#include "compiler/import/tflite/ops/weights.h"
#include "compiler/support/integer.h"

static ImportConstants *constants_of(const TfliteOp *op) { return op->scope->importer->constants; }

static bool is_known_as(IndexTerm term, int64_t value) {
  return !term.array && term.offset == value;
}

// Null unless the slice is x[:i] or x[i:], for an i that depends on data.
static const TfliteRows *find_rows(TfliteOp *op, Hlo *x, Hlo *begin, Hlo *size) {
  ImportConstants *constants = constants_of(op);
  if (hlo_rank(x) == 0) return NULL;
  for (int d = 1; d < hlo_rank(x); d++) {
    const IndexTerm count = index_term(constants, size, d);
    const bool takes_all = is_known_as(count, -1) || is_known_as(count, hlo_dim(x, d));
    if (!takes_all || !is_known_as(index_term(constants, begin, d), 0)) return NULL;
  }
  const IndexTerm first = index_term(constants, begin, 0), count = index_term(constants, size, 0);
  const bool are_before = count.array && is_known_as(first, 0);
  if (!are_before && !(first.array && is_known_as(count, -1))) return NULL;
  const TfliteRows rows = {x, are_before ? count : first, are_before};
  return arena_copy(op->scope->importer->scratch, &rows, sizeof rows);
}

static void set_region_output(TfliteOp *op, Hlo *x, const Region *region) {
  tflite_check(op, !region->unknown_bounds, "the size of the slice depends on data");
  tflite_set_output(op, 0, region_read(op->builder, x, region));
}

static void lower_slice(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0), *begin = tflite_index_input(op, 1),
      *size = tflite_index_input(op, 2);
  nn_check_dims(b, "begin", begin, DIMS(hlo_rank(x)));
  if (!nn_check_dims(b, "size", size, DIMS(hlo_rank(x)))) return;
  const TfliteRows *rows = find_rows(op, x, begin, size);
  if (rows) {
    tflite_set_output_value(op, 0, (TfliteValue){.rows = rows});
    return;
  }
  const Region region =
      region_of_slice(b, constants_of(op), hlo_dims(x), begin, tflite_dims_input(op, 2));
  set_region_output(op, x, &region);
}

StridedSlice tflite_strided_slice(TfliteOp *op) {
  enum { BEGIN_MASK, END_MASK, ELLIPSIS_MASK, NEW_AXIS_MASK, SHRINK_AXIS_MASK, OFFSET };
  tflite_check(op, !tflite_byte_option(op, OFFSET), "the option offset is not supported");
  StridedSlice slice = {.begin = tflite_index_input(op, 1)};
  slice.end = tflite_index_input(op, 2);
  slice.strides = tflite_dims_input(op, 3);
  slice.begin_mask = tflite_int_option(op, BEGIN_MASK);
  slice.end_mask = tflite_int_option(op, END_MASK);
  slice.ellipsis_mask = tflite_int_option(op, ELLIPSIS_MASK);
  slice.new_axis_mask = tflite_int_option(op, NEW_AXIS_MASK);
  slice.shrink_axis_mask = tflite_int_option(op, SHRINK_AXIS_MASK);
  return slice;
}

static void lower_strided_slice(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  const StridedSlice slice = tflite_strided_slice(op);
  const Region region = region_of_strided_slice(op->builder, constants_of(op), hlo_dims(x), &slice);
  set_region_output(op, x, &region);
}

static void lower_dynamic_update_slice(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0), *update = tflite_input(op, 1), *corner = tflite_index_input(op, 2);
  if (!nn_check_dims(b, "the start", corner, DIMS(hlo_rank(x)))) return;
  Hlo *starts[HLO_MAX_RANK];
  for (int d = 0; d < hlo_rank(x); d++)
    starts[d] = index_term_value(b, index_term(constants_of(op), corner, d));
  tflite_set_output(op, 0, hlo_dynamic_update_slice(b, x, update, starts));
}

static void lower_gather(TfliteOp *op) {
  enum { AXIS, BATCH_DIMS };
  Hlo *x = tflite_input(op, 0), *indices = tflite_index_input(op, 1);
  const int axis = tflite_axis(op, tflite_int_option(op, AXIS), hlo_rank(x));
  int64_t batch_rank = tflite_int_option(op, BATCH_DIMS);
  if (batch_rank < 0) batch_rank += hlo_rank(indices);
  tflite_set_output(op, 0, nn_gather(op->builder, x, indices, axis, (int)batch_rank));
}

static void lower_gather_nd(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  tflite_set_output(op, 0, nn_gather_nd(op->builder, x, tflite_index_input(op, 1)));
}

// A table of levels may give floats. Only the rows that are read are converted.
static void lower_embedding_lookup(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *indices = tflite_index_input(op, 0), *table = tflite_input(op, 1);
  if (!tflite_check(op, hlo_rank(table) >= 2, "the table must have rows")) return;
  Hlo *rows = nn_gather(b, table, indices, 0, 0);
  if (tflite_input_has_levels(op, 1) && tflite_output_tensor(op, 0)->type.held_as == HLO_F32) {
    const TfliteWeights weights = tflite_weights_input(op, 1, 0);
    rows = hlo_convert(b, nn_gather(b, weights.values, indices, 0, 0), HLO_F32);
    Hlo *scales = nn_gather(b, weights.scales, indices, 0, 0);
    rows = hlo_mul(b, rows,
                   hlo_broadcast(b, scales, hlo_dims(rows), dims_range(0, hlo_rank(indices))));
  }
  tflite_set_output(op, 0, rows);
}

static void lower_scatter_nd(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *indices = tflite_index_input(op, 0), *updates = tflite_input(op, 1);
  Hlo *zeros = hlo_full(b, hlo_type(updates), tflite_sizes_input(op, 2), 0);
  tflite_set_output(op, 0, nn_scatter_nd(b, HLO_ADD, zeros, indices, updates));
}

static void lower_sparse_to_dense(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *indices = tflite_index_input(op, 0);
  const Dims dims = tflite_sizes_input(op, 1);
  Hlo *values = tflite_input(op, 2), *dense = hlo_broadcast_to(b, tflite_scalar_input(op, 3), dims);
  if (hlo_rank(indices) < 2) indices = hlo_reshape(b, indices, DIMS(hlo_element_count(indices), 1));
  tflite_set_output(op, 0, nn_scatter_nd(b, NN_REPLACE, dense, indices, values));
}

// An empty segment of a maximum or minimum holds the furthest finite number.
static void set_segments_output(TfliteOp *op, SizedLength count) {
  HloBuilder *b = op->builder;
  const HloOpcode opcode = (HloOpcode)op->variant;
  Hlo *x = tflite_input(op, 0), *segments = tflite_index_input(op, 1);
  Hlo *initial = hlo_identity_of(b, opcode, hlo_type(x));
  if (hlo_type(x) == HLO_F32)
    initial =
        hlo_clamp(b, hlo_scalar_like(b, x, -FLT_MAX), initial, hlo_scalar_like(b, x, FLT_MAX));
  const Dims dims =
      dims_insert(dims_slice(hlo_dims(x), hlo_rank(segments), hlo_rank(x)), 0, count.capacity);
  x = nn_scatter_rows(b, opcode, hlo_broadcast_to(b, initial, dims), segments, x);
  tflite_set_output(op, 0, sized_cut(b, x, 0, count));
}

static void lower_unsorted_segments(TfliteOp *op) {
  set_segments_output(op, tflite_length_input(op, 2));
}

static void lower_segment_sum(TfliteOp *op) {
  if (tflite_is_computed(op, 1)) {
    set_segments_output(op, nn_segment_count(op->builder, tflite_index_input(op, 1)));
    return;
  }
  const int64_t length = hlo_element_count(tflite_index_input(op, 1));
  const HloLiteral *segments = tflite_constant_input(op, 1);
  const int64_t last = segments && length > 0 ? hlo_literal_get_int(segments, length - 1) : -1;
  set_segments_output(op, (SizedLength){.capacity = clamp_int(last, -1, INT32_MAX) + 1});
}

static void lower_one_hot(TfliteOp *op) {
  enum { AXIS };
  HloBuilder *b = op->builder;
  Hlo *indices = tflite_index_input(op, 0);
  const int axis = tflite_axis(op, tflite_int_option(op, AXIS), hlo_rank(indices) + 1);
  const SizedLength depth = tflite_length_input(op, 1);
  Hlo *is_hot = sized_cut(b, nn_is_hot(b, indices, axis, depth.capacity), axis, depth),
      *on = tflite_scalar_input(op, 2);
  tflite_set_output(op, 0, hlo_select(b, is_hot, on, tflite_scalar_input(op, 3)));
}

static void lower_reverse_sequence(TfliteOp *op) {
  enum { SEQ_DIM, BATCH_DIM };
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0), *lengths = tflite_index_input(op, 1);
  const int time = tflite_axis(op, tflite_int_option(op, SEQ_DIM), hlo_rank(x));
  const int batch = tflite_axis(op, tflite_int_option(op, BATCH_DIM), hlo_rank(x));
  tflite_check(op, time != batch, "seq_dim and batch_dim must differ");
  if (!nn_check_dims(b, "the lengths", lengths, DIMS(hlo_dim(x, batch)))) return;
  tflite_set_output(op, 0, nn_reverse_sequences(b, x, lengths, batch, time));
}

static Hlo *with_diagonal(HloBuilder *b, Hlo *matrix, Hlo *diagonal) {
  const int rank = hlo_rank(matrix);
  if (hlo_failed(b) || rank < 2) return hlo_fail(b, "the input has too few dimensions");
  diagonal = hlo_pad_in_dim(b, diagonal, hlo_scalar_like(b, diagonal, 0), rank - 2, 0,
                            hlo_dim(matrix, -2) - hlo_dim(diagonal, -1));
  Hlo *rows = hlo_row_numbers(b, matrix);
  Hlo *is_on = hlo_compare(b, HLO_EQ, rows, hlo_column_numbers(b, matrix));
  return hlo_select(b, is_on, hlo_broadcast(b, diagonal, hlo_dims(matrix), dims_range(0, rank - 1)),
                    matrix);
}

static void lower_matrix_diag(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0);
  Hlo *zeros = hlo_full(b, hlo_type(x), dims_concat(hlo_dims(x), DIMS(hlo_dim(x, -1))), 0);
  tflite_set_output(op, 0, with_diagonal(b, zeros, x));
}

static void lower_matrix_set_diag(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  tflite_set_output(op, 0, with_diagonal(op->builder, x, tflite_input(op, 1)));
}

static const TfliteLowering LOWERINGS[] = {
    {"DYNAMIC_UPDATE_SLICE", lower_dynamic_update_slice, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"EMBEDDING_LOOKUP", lower_embedding_lookup, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"GATHER", lower_gather, 0, TFLITE_GATHER_OPTIONS, TFLITE_QUANTISED},
    {"GATHER_ND", lower_gather_nd, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"MATRIX_DIAG", lower_matrix_diag, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"MATRIX_SET_DIAG", lower_matrix_set_diag, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"ONE_HOT", lower_one_hot, 0, TFLITE_ONE_HOT_OPTIONS, TFLITE_QUANTISED},
    {"REVERSE_SEQUENCE", lower_reverse_sequence, 0, TFLITE_REVERSE_SEQUENCE_OPTIONS,
     TFLITE_QUANTISED},
    {"SCATTER_ND", lower_scatter_nd, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"SEGMENT_SUM", lower_segment_sum, HLO_ADD, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"SLICE", lower_slice, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SPARSE_TO_DENSE", lower_sparse_to_dense, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"STRIDED_SLICE", lower_strided_slice, 0, TFLITE_STRIDED_SLICE_OPTIONS, TFLITE_QUANTISED},
    {"UNSORTED_SEGMENT_MAX", lower_unsorted_segments, HLO_MAXIMUM, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"UNSORTED_SEGMENT_MIN", lower_unsorted_segments, HLO_MINIMUM, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"UNSORTED_SEGMENT_PROD", lower_unsorted_segments, HLO_MULTIPLY, TFLITE_NO_OPTIONS,
     TFLITE_PLAIN},
    {"UNSORTED_SEGMENT_SUM", lower_unsorted_segments, HLO_ADD, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
};

const TfliteFamily tflite_indexing_family = {"Slicing, gathering and scattering", LOWERINGS,
                                             COUNT_OF(LOWERINGS)};
