// Reductions of rows into numbered segments, and the counts that are a case of them.
#include <float.h>
#include <inttypes.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/tensorflow/ops/inputs.h"

// Variants are opcodes. A sum may be divided by the size of its segment, or by the root of that.
enum { MEAN = HLO_DIVIDE, SQRT_N = HLO_SQRT };

static Hlo *reduce_segments(TfOp *op, HloOpcode opcode, Hlo *initial, Hlo *data, Hlo *ids,
                            int64_t count) {
  for (int d = 0; d < hlo_rank(ids) && d < hlo_rank(data); d++)
    sized_match(op->builder, &data, d, &ids, d);
  tf_check_leading_dims(op, "the data", data, hlo_dims(ids));
  Dims dims = dims_insert(dims_slice(hlo_dims(data), hlo_rank(ids), hlo_rank(data)), 0, count);
  return nn_scatter_rows(op->builder, opcode, hlo_broadcast_to(op->builder, initial, dims), ids,
                         data);
}

// The size of each segment, in the shape and type of `result`.
static Hlo *segment_sizes(TfOp *op, Hlo *ids, const Hlo *result) {
  HloBuilder *b = op->builder;
  Hlo *sizes = reduce_segments(op, HLO_ADD, hlo_scalar_like(b, ids, 0), hlo_like(b, ids, 1), ids,
                               hlo_dim(result, 0));
  return hlo_broadcast(b, hlo_convert(b, sizes, hlo_type(result)), hlo_dims(result), DIMS(0));
}

static Hlo *scale_by_sizes(TfOp *op, Hlo *x, Hlo *sizes) {
  HloBuilder *b = op->builder;
  sizes = hlo_except(b, sizes, hlo_compare_to(b, HLO_EQ, sizes, 0), 1);
  return hlo_div(b, x, op->variant == SQRT_N ? hlo_sqrt(b, sizes) : sizes);
}

static Hlo *sum_segments(TfOp *op, Hlo *data, Hlo *ids, int64_t count) {
  Hlo *sums = reduce_segments(op, HLO_ADD, hlo_scalar_like(op->builder, data, 0), data, ids, count);
  return op->variant == HLO_ADD ? sums : scale_by_sizes(op, sums, segment_sizes(op, ids, sums));
}

static double largest_finite(HloType type) {
  switch (type) {
    case HLO_F16:
      return 65504;
    case HLO_BF16:
      return 0x1.fep127;
    case HLO_F32:
      return FLT_MAX;
    default:
      return DBL_MAX;
  }
}

static SizedLength count_input(TfOp *op, int index) {
  return tf_is_computed(op, index) ? tf_length_input(op, index)
                                   : (SizedLength){.capacity = tf_size_input(op, index)};
}

static void set_segments(TfOp *op, Hlo *segments, SizedLength count) {
  tf_set_rounded_output(op, sized_cut(op->builder, segments, 0, count));
}

// In these ops an extreme starts from the last finite number, and not from infinity.
static void lower_counted_segments(TfOp *op) {
  HloBuilder *b = op->builder;
  HloOpcode opcode = (HloOpcode)op->variant;
  HloType type = hlo_type(tf_input(op, 0));
  Hlo *data = tf_widened_input(op, 0);
  Hlo *initial = hlo_identity_of(b, opcode, hlo_type(data));
  if (hlo_type_is(type, HLO_KIND_FLOAT) && (opcode == HLO_MAXIMUM || opcode == HLO_MINIMUM)) {
    initial = hlo_scalar_like(b, data, (opcode == HLO_MAXIMUM ? -1 : 1) * largest_finite(type));
  }
  Hlo *ids = tf_index_input(op, 1);
  const SizedLength count = count_input(op, 2);
  set_segments(op, reduce_segments(op, opcode, initial, data, ids, count.capacity), count);
}

// One more than the last of the sorted ids.
static SizedLength sorted_segment_count(TfOp *op, int index) {
  int64_t size = hlo_element_count(tf_input_of_rank(op, index, 1));
  if (tf_is_computed(op, index)) return nn_segment_count(op->builder, tf_index_input(op, index));
  const HloLiteral *ids = tf_constant_input(op, index);
  int64_t last = -1;
  for (int64_t i = 0; !hlo_failed(op->builder) && i < size; i++) {
    int64_t id = hlo_literal_get_int(ids, i);
    bool valid = id >= 0 && id >= last && id < INT32_MAX;
    if (tf_check(op, valid, "segment id %" PRId64 " is out of order or range", id)) last = id;
  }
  return (SizedLength){.capacity = last + 1};
}

static void lower_sorted_segments(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *data = tf_widened_input(op, 0);
  Hlo *ids = tf_index_input(op, 1);
  const SizedLength count = sorted_segment_count(op, 1);
  HloOpcode opcode = (HloOpcode)op->variant;
  if (opcode == HLO_ADD || op->variant == MEAN) {
    set_segments(op, sum_segments(op, data, ids, count.capacity), count);
    return;
  }
  Hlo *result = reduce_segments(op, opcode, hlo_identity_of(b, opcode, hlo_type(data)), data, ids,
                                count.capacity);
  if (opcode != HLO_MULTIPLY) {
    result = hlo_except(b, result, hlo_compare_to(b, HLO_EQ, segment_sizes(op, ids, result), 0), 0);
  }
  set_segments(op, result, count);
}

static void lower_sparse_segments(TfOp *op) {
  Hlo *rows = nn_gather(op->builder, tf_widened_input(op, 0), tf_index_input(op, 1), 0, 0);
  const SizedLength count = op->input_count > 3 ? count_input(op, 3) : sorted_segment_count(op, 2);
  set_segments(op, sum_segments(op, rows, tf_index_input(op, 2), count.capacity), count);
}

static void lower_sparse_segments_grad(TfOp *op) {
  Hlo *dy = tf_widened_input(op, 0);
  Hlo *ids = tf_index_input(op, 2);
  if (op->variant != HLO_ADD) dy = scale_by_sizes(op, dy, segment_sizes(op, ids, dy));
  Hlo *rows = nn_gather(op->builder, dy, ids, 0, 0);
  tf_set_rounded_output(op, reduce_segments(op, HLO_ADD, hlo_scalar_like(op->builder, dy, 0), rows,
                                            tf_index_input(op, 1), tf_size_input(op, 3)));
}

enum { FLATTEN, BY_ROW };

static void lower_bincount(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *values = tf_index_input(op, 0);
  const SizedLength size = count_input(op, 1);
  Hlo *weights = tf_input(op, 2);
  bool is_binary = tf_attr_bool(op, "binary_output", false);
  if (is_binary || hlo_element_count(weights) == 0) {
    weights = hlo_full(b, hlo_type(weights), hlo_dims(values), 1);
  }
  tf_check_dims(op, "the weights", weights, hlo_dims(values));
  HloOpcode combine = is_binary ? NN_REPLACE : HLO_ADD;
  if (op->variant == FLATTEN || hlo_rank(values) < 2) {
    Hlo *counts = reduce_segments(op, combine, hlo_scalar_like(b, weights, 0), weights, values,
                                  size.capacity);
    tf_set_output(op, 0, sized_cut(b, counts, 0, size));
    return;
  }
  tf_input_of_rank(op, 0, 2);
  Dims column = dims_concat(hlo_dims(values), DIMS(1));
  Hlo *rows = hlo_iota(b, hlo_type(values), column, 0);
  Hlo *bins = hlo_concatenate(b, HLO_LIST(rows, hlo_reshape(b, values, column)), 2);
  Hlo *zeros = hlo_full(b, hlo_type(weights), DIMS(hlo_dim(values, 0), size.capacity), 0);
  tf_set_output(op, 0, sized_cut(b, nn_scatter_nd(b, combine, zeros, bins, weights), 1, size));
}

static void lower_histogram(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *range = tf_input(op, 1);
  int64_t count = tf_size_input(op, 2);
  tf_check_dims(op, "value_range", range, DIMS(2));
  tf_check(op, count > 0, "nbins must be positive");
  Hlo *low = hlo_reshape(b, hlo_slice_in_dim(b, range, 0, 0, 1), NO_DIMS);
  Hlo *high = hlo_reshape(b, hlo_slice_in_dim(b, range, 0, 1, 2), NO_DIMS);
  Hlo *bins = hlo_scalar(b, HLO_F64, (double)count);
  Hlo *width = hlo_sub(b, hlo_div(b, hlo_convert(b, high, HLO_F64), bins),
                       hlo_div(b, hlo_convert(b, low, HLO_F64), bins));
  Hlo *offset = hlo_sub(b, hlo_max(b, tf_input(op, 0), low), low);
  Hlo *bin =
      hlo_min(b, hlo_div(b, hlo_convert(b, offset, HLO_F64), width), hlo_offset(b, bins, -1));
  Hlo *ones = hlo_full(b, tf_attr_type(op, "dtype", HLO_S32), hlo_dims(bin), 1);
  tf_set_output(op, 0,
                reduce_segments(op, HLO_ADD, hlo_scalar_like(b, ones, 0), ones,
                                hlo_convert(b, bin, HLO_S64), count));
}

static const TfLowering LOWERINGS[] = {
    {"Bincount", lower_bincount, FLATTEN, NULL},
    {"DenseBincount", lower_bincount, BY_ROW, NULL},
    {"HistogramFixedWidth", lower_histogram, 0, NULL},
    {"SegmentMax", lower_sorted_segments, HLO_MAXIMUM, NULL},
    {"SegmentMaxV2", lower_counted_segments, HLO_MAXIMUM, NULL},
    {"SegmentMean", lower_sorted_segments, MEAN, NULL},
    {"SegmentMin", lower_sorted_segments, HLO_MINIMUM, NULL},
    {"SegmentMinV2", lower_counted_segments, HLO_MINIMUM, NULL},
    {"SegmentProd", lower_sorted_segments, HLO_MULTIPLY, NULL},
    {"SegmentProdV2", lower_counted_segments, HLO_MULTIPLY, NULL},
    {"SegmentSum", lower_sorted_segments, HLO_ADD, NULL},
    {"SegmentSumV2", lower_counted_segments, HLO_ADD, NULL},
    {"SparseSegmentMean", lower_sparse_segments, MEAN, NULL},
    {"SparseSegmentMeanGrad", lower_sparse_segments_grad, MEAN, NULL},
    {"SparseSegmentMeanWithNumSegments", lower_sparse_segments, MEAN, NULL},
    {"SparseSegmentSqrtN", lower_sparse_segments, SQRT_N, NULL},
    {"SparseSegmentSqrtNGrad", lower_sparse_segments_grad, SQRT_N, NULL},
    {"SparseSegmentSqrtNWithNumSegments", lower_sparse_segments, SQRT_N, NULL},
    {"SparseSegmentSum", lower_sparse_segments, HLO_ADD, NULL},
    {"SparseSegmentSumGrad", lower_sparse_segments_grad, HLO_ADD, NULL},
    {"SparseSegmentSumWithNumSegments", lower_sparse_segments, HLO_ADD, NULL},
    {"UnsortedSegmentMax", lower_counted_segments, HLO_MAXIMUM, NULL},
    {"UnsortedSegmentMin", lower_counted_segments, HLO_MINIMUM, NULL},
    {"UnsortedSegmentProd", lower_counted_segments, HLO_MULTIPLY, NULL},
    {"UnsortedSegmentSum", lower_counted_segments, HLO_ADD, NULL},
};

const TfFamily tf_segment_family = {"Segments and counts", LOWERINGS, COUNT_OF(LOWERINGS)};
