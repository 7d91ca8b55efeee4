// Ops whose result's length depends on the values of an input. If that input is constant, so is
// the length.
#include <inttypes.h>
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/nn/selection.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static Hlo *take_rows(TfOp *op, Hlo *x, Hlo *positions) {
  return nn_gather(op->builder, x, positions, 0, 0);
}

// With the positions cut to their real number if that is known, so that no more is computed.
static NnSelection select_flagged(TfOp *op, Hlo *flags) {
  NnSelection selection = nn_select_flagged(op->builder, flags);
  const HloLiteral *length = tf_try_constant(op, selection.length);
  if (length) {
    selection.positions =
        hlo_slice_in_dim(op->builder, selection.positions, 0, 0, hlo_literal_get_int(length, 0));
  }
  return selection;
}

// `rows` has one row for each of the selection's positions.
static void set_selected_output(TfOp *op, int index, const NnSelection *selection, Hlo *rows) {
  if (tf_output_is_used(op, index))
    tf_set_output(op, index, sized_prefix(op->builder, rows, 0, selection->length));
}

static Hlo *flattened(HloBuilder *b, Hlo *x) {
  return hlo_reshape(b, x, DIMS(hlo_element_count(x)));
}

static Hlo *as_index_output(TfOp *op, Hlo *x) {
  return hlo_convert(op->builder, x, tf_attr_type(op, "out_idx", HLO_S32));
}

static void lower_where(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *flags = nn_real_flags(b, hlo_compare_to(b, HLO_NE, tf_input(op, 0), 0));
  NnSelection selection = select_flagged(op, flattened(b, flags));
  set_selected_output(op, 0, &selection, nn_coordinates(b, selection.positions, hlo_dims(flags)));
}

static void lower_unique(TfOp *op) {
  HloBuilder *b = op->builder;
  bool has_axis = op->input_count > 1 && hlo_element_count(tf_input(op, 1)) > 0;
  Hlo *x = has_axis ? tf_input(op, 0) : tf_input_of_rank(op, 0, 1);
  int axis = has_axis ? tf_axis_input(op, 1, hlo_rank(x)) : 0;
  Hlo *firsts = nn_first_occurrences(b, x, axis);
  Hlo *is_first = hlo_compare(b, HLO_EQ, firsts, hlo_iota(b, HLO_S32, hlo_dims(firsts), 0));
  NnSelection selection = select_flagged(op, is_first);
  Hlo *counts = nn_scatter_rows(b, HLO_ADD, hlo_like(b, firsts, 0), firsts, hlo_like(b, firsts, 1));
  Hlo *values = nn_gather(b, x, selection.positions, axis, 0);
  tf_set_output(op, 0, sized_prefix(b, values, axis, selection.length));
  tf_set_output(op, 1, as_index_output(op, take_rows(op, selection.ranks, firsts)));
  set_selected_output(op, 2, &selection,
                      as_index_output(op, take_rows(op, counts, selection.positions)));
}

// With the second list in front, an element is kept unless it first occurs there.
static void lower_list_diff(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input_of_rank(op, 0, 1);
  Hlo *removed = tf_input_of_rank(op, 1, 1);
  int64_t start = hlo_dim(removed, 0), total = start + hlo_dim(x, 0);
  Hlo *both = hlo_concatenate(b, HLO_LIST(removed, x), 0);
  Hlo *firsts = hlo_slice_in_dim(b, nn_first_occurrences(b, both, 0), 0, start, total);
  NnSelection selection = select_flagged(op, hlo_compare_to(b, HLO_GE, firsts, (double)start));
  set_selected_output(op, 0, &selection, take_rows(op, x, selection.positions));
  set_selected_output(op, 1, &selection, as_index_output(op, selection.positions));
}

static void lower_dynamic_partition(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Hlo *ids = tf_index_input(op, 1);
  int count = tf_output_count_attr(op, "num_partitions");
  if (!tf_check_leading_dims(op, "the data", x, hlo_dims(ids))) return;
  Dims row = dims_slice(hlo_dims(x), hlo_rank(ids), hlo_rank(x));
  x = hlo_reshape(b, x, dims_insert(row, 0, hlo_element_count(ids)));
  for (int i = 0; i < count; i++) {
    if (!tf_output_is_used(op, i)) continue;
    NnSelection selection = select_flagged(op, hlo_compare_to(b, HLO_EQ, flattened(b, ids), i));
    set_selected_output(op, i, &selection, take_rows(op, x, selection.positions));
  }
}

// Where each range starts among all their values, and where the last ends.
static Hlo *range_splits(TfOp *op, Hlo *starts, Hlo *limits, Hlo *deltas, int64_t *total) {
  HloBuilder *b = op->builder;
  Hlo *span = hlo_sub(b, hlo_convert(b, limits, HLO_F64), hlo_convert(b, starts, HLO_F64));
  const HloLiteral *spans = tf_try_constant(op, span);
  const HloLiteral *steps = tf_try_constant(op, deltas);
  HloLiteral *splits = hlo_literal_new(HLO_S64, DIMS(hlo_dim(starts, 0) + 1));
  for (int64_t row = 0; spans && steps && row < hlo_dim(starts, 0); row++) {
    double length = tf_range_length(hlo_type(starts), hlo_literal_get_double(spans, row),
                                    hlo_literal_get_double(steps, row));
    if (!tf_check(op, isfinite(length) && (double)*total + length < INT32_MAX,
                  "range %" PRId64 " is too long", row))
      break;
    *total += (int64_t)fmax(length, 0);
    hlo_literal_set_int(splits, row + 1, *total);
  }
  return hlo_constant(b, splits);
}

static void lower_ragged_range(TfOp *op) {
  enum { STARTS, LIMITS, DELTAS, INPUT_COUNT };
  HloBuilder *b = op->builder;
  Hlo *all =
      hlo_add(b, hlo_add(b, tf_input(op, STARTS), tf_input(op, LIMITS)), tf_input(op, DELTAS));
  Hlo *inputs[INPUT_COUNT];
  for (int i = 0; i < INPUT_COUNT; i++) {
    tf_shape_deciding_input(op, i, "use a padded tensor and tf.sequence_mask");
    inputs[i] = hlo_broadcast_to(b, tf_input(op, i), DIMS(hlo_element_count(all)));
  }
  int64_t total = 0;
  Hlo *splits = range_splits(op, inputs[STARTS], inputs[LIMITS], inputs[DELTAS], &total);
  Hlo *position = hlo_iota(b, HLO_S64, DIMS(total), 0);
  Hlo *row = hlo_offset(b, nn_search_sorted(b, splits, position, HLO_LE), -1);
  Hlo *step = hlo_convert(b, hlo_sub(b, position, take_rows(op, splits, row)), hlo_type(all));
  Hlo *offset = hlo_mul(b, step, take_rows(op, inputs[DELTAS], row));
  tf_set_output(op, 0, hlo_convert(b, splits, tf_attr_type(op, "Tsplits", HLO_S64)));
  tf_set_output(op, 1, hlo_add(b, take_rows(op, inputs[STARTS], row), offset));
}

static const TfLowering LOWERINGS[] = {
    {"DynamicPartition", lower_dynamic_partition, 0, NULL},
    {"ListDiff", lower_list_diff, 0, "out idx"},
    {"RaggedRange", lower_ragged_range, 0, "rt_nested_splits rt_dense_values"},
    {"Unique", lower_unique, 0, "y idx"},
    {"UniqueV2", lower_unique, 0, "y idx"},
    {"UniqueWithCounts", lower_unique, 0, "y idx count"},
    {"UniqueWithCountsV2", lower_unique, 0, "y idx count"},
    {"Where", lower_where, 0, NULL},
};

const TfFamily tf_data_dependent_family = {"Lengths that depend on data", LOWERINGS,
                                           COUNT_OF(LOWERINGS)};
