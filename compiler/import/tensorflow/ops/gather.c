// Ops that read at computed positions.
#include <inttypes.h>
#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/support/integer.h"

static void lower_gather(TfOp *op) {
  Hlo *x = tf_input_of_min_rank(op, 0, 1);
  Hlo *indices = tf_index_input(op, 1);
  int axis = op->input_count > 2 ? tf_axis_input(op, 2, hlo_rank(x)) : 0;
  int64_t batch_rank = tf_attr_int(op, "batch_dims", 0);
  if (batch_rank < 0) batch_rank += hlo_rank(indices);
  batch_rank = clamp_int(batch_rank, INT32_MIN, INT32_MAX);
  tf_set_output(op, 0, nn_gather(op->builder, x, indices, axis, (int)batch_rank));
}

// Where TensorFlow would stop at a bad index, it is clamped. Told to ignore one, it gives zeros.
static Hlo *zeroed_at_bad_indices(TfOp *op, Hlo *gathered, const Hlo *x) {
  HloBuilder *b = op->builder;
  if (hlo_failed(b)) return gathered;
  Hlo *indices = tf_index_input(op, 1);
  const int outer_rank = hlo_rank(indices) - 1, depth = (int)hlo_dim(indices, -1);
  Hlo *sizes = x->sizes ? hlo_convert(b, hlo_slice_in_dim(b, sized_shape(b, x), 0, 0, depth),
                                      hlo_type(indices))
                        : hlo_int_vector(b, hlo_type(indices), dims_slice(hlo_dims(x), 0, depth));
  Hlo *is_bad =
      hlo_or(b, hlo_compare_to(b, HLO_LT, indices, 0), hlo_compare(b, HLO_GE, indices, sizes));
  is_bad = hlo_reduce_with(b, HLO_OR, is_bad, DIMS(outer_rank));
  return hlo_except(b, gathered,
                    hlo_broadcast(b, is_bad, hlo_dims(gathered), dims_range(0, outer_rank)), 0);
}

static void set_gathered_nd(TfOp *op, Hlo *x) {
  tf_input_of_min_rank(op, 1, 1);
  Hlo *gathered = nn_gather_nd(op->builder, x, tf_index_input(op, 1));
  if (strcmp(tf_attr_string(op, "bad_indices_policy", ""), "IGNORE") == 0) {
    gathered = zeroed_at_bad_indices(op, gathered, x);
  }
  tf_set_output(op, 0, gathered);
}

static void lower_gather_nd(TfOp *op) { set_gathered_nd(op, tf_input(op, 0)); }
static void lower_resource_gather_nd(TfOp *op) { set_gathered_nd(op, tf_read_variable(op, 0)); }

// The number of rows that the first `count` inputs, all indices, refer to.
static int64_t stitched_row_count(TfOp *op, int count) {
  int64_t rows = 0;
  for (int i = 0; i < count; i++) {
    const HloLiteral *indices =
        tf_shape_deciding_input(op, i, "use tf.scatter_nd, which is given its shape");
    for (int64_t j = 0; indices && j < dims_product(indices->shape.dims); j++) {
      int64_t index = hlo_literal_get_int(indices, j);
      if (!tf_check(op, index >= 0 && index < INT32_MAX, "an index is %" PRId64, index)) return 0;
      rows = max_int(rows, index + 1);
    }
  }
  return rows;
}

// Gathers from all the data laid end to end. A row that no index names takes a last row of zeros.
static void lower_dynamic_stitch(TfOp *op) {
  HloBuilder *b = op->builder;
  int count = op->input_count / 2;
  int64_t rows = stitched_row_count(op, count);
  Hlo *first = tf_input(op, count);
  Dims row = dims_slice(hlo_dims(first), hlo_rank(tf_input(op, 0)), hlo_rank(first));
  Hlo **parts = ARENA_ARRAY(b->arena, Hlo *, count + 1);
  HloLiteral *sources = hlo_literal_new(HLO_S64, DIMS(rows));
  for (int64_t i = 0; i < rows; i++) hlo_literal_set_int(sources, i, INT64_MAX);
  int64_t source = 0;
  for (int i = 0; i < count; i++) {
    const HloLiteral *indices = tf_constant_input(op, i);
    Hlo *data = tf_input(op, count + i);
    if (!tf_check_dims(op, "the data", data, dims_concat(hlo_dims(tf_input(op, i)), row))) break;
    int64_t size = dims_product(indices->shape.dims);
    for (int64_t j = 0; j < size; j++) {
      hlo_literal_set_int(sources, hlo_literal_get_int(indices, j), source++);
    }
    parts[i] = hlo_reshape(b, data, dims_insert(row, 0, size));
  }
  Hlo *positions = hlo_constant(b, sources);
  if (hlo_failed(b)) return;
  parts[count] = hlo_full(b, hlo_type(first), dims_insert(row, 0, 1), 0);
  tf_set_output(op, 0, nn_gather(b, hlo_concatenate(b, parts, count + 1, 0), positions, 0, 0));
}

static const TfLowering LOWERINGS[] = {
    {"DynamicStitch", lower_dynamic_stitch, 0, NULL},
    {"Gather", lower_gather, 0, NULL},
    {"GatherNd", lower_gather_nd, 0, NULL},
    {"GatherV2", lower_gather, 0, NULL},
    {"ParallelDynamicStitch", lower_dynamic_stitch, 0, NULL},
    {"ResourceGatherNd", lower_resource_gather_nd, 0, NULL},
};

const TfFamily tf_gather_family = {"Gathering", LOWERINGS, COUNT_OF(LOWERINGS)};
