// Ops that rank elements or search among sorted ones.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static void lower_top_k(TfOp *op) {
  Hlo *x = tf_input_of_min_rank(op, 0, 1);
  SizedLength count = {.capacity = tf_attr_int(op, "k", -1)};
  if (op->input_count > 1 && tf_is_computed(op, 1)) {
    count = sized_length_within(op->builder, tf_input(op, 1), x, -1);
  } else if (op->input_count > 1) {
    count.capacity = tf_int_input(op, 1);
  }
  const NnTop top = nn_top_of_length(op->builder, x, count, HLO_MAXIMUM);
  tf_set_output(op, 0, top.values);
  tf_set_output(op, 1,
                hlo_convert(op->builder, top.positions, tf_attr_type(op, "index_type", HLO_S32)));
}

// The exact answer meets any recall target.
static void lower_approx_top_k(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input_of_min_rank(op, 0, 1);
  int axis = tf_axis(op, tf_attr_int(op, "reduction_dimension", -1), hlo_rank(x));
  tf_check(op, tf_attr_bool(op, "aggregate_to_topk", true), "aggregate_to_topk must be true");
  Dims order = dims_concat(dims_complement(hlo_rank(x), DIMS(axis)), DIMS(axis));
  x = hlo_transpose(b, x, order);
  HloOpcode extreme = tf_attr_bool(op, "is_max_k", true) ? HLO_MAXIMUM : HLO_MINIMUM;
  const NnTop top = nn_top(b, x, tf_attr_int(op, "k", -1), extreme);
  tf_set_output(op, 0, hlo_transpose(b, top.values, dims_inverse(order)));
  tf_set_output(op, 1, hlo_transpose(b, top.positions, dims_inverse(order)));
}

static void lower_nth_element(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input_of_min_rank(op, 0, 1);
  Hlo *n = tf_one_element_input(op, 1);
  int last = hlo_rank(x) - 1;
  int64_t count = tf_try_constant_input(op, 1) ? tf_size_input(op, 1) + 1 : hlo_dim(x, -1);
  HloOpcode extreme = tf_attr_bool(op, "reverse", false) ? HLO_MAXIMUM : HLO_MINIMUM;
  Hlo *position = hlo_dynamic_slice_in_dim(b, nn_top_positions(b, x, count, extreme), last, n, 1);
  tf_set_output(op, 0,
                nn_take_in_rows(b, x, hlo_reshape(b, position, dims_slice(hlo_dims(x), 0, last))));
}

// False for a target out of range, and for a row with a prediction that is not finite.
static void lower_in_top_k(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input_of_rank(op, 0, 2);
  Hlo *targets = tf_index_input(op, 1);
  tf_check_dims(op, "the targets", targets, DIMS(hlo_dim(x, 0)));
  Hlo *k = op->input_count > 2 ? hlo_convert(b, tf_one_element_input(op, 2), HLO_S64)
                               : hlo_scalar_int(b, HLO_S64, tf_attr_int(op, "k", 0));
  Hlo *chosen = hlo_broadcast(b, nn_take_in_rows(b, x, targets), hlo_dims(x), DIMS(0));
  Hlo *is_better = hlo_convert(b, hlo_compare(b, HLO_GT, x, chosen), HLO_S32);
  Hlo *rank = hlo_convert(b, hlo_reduce_with(b, HLO_ADD, is_better, DIMS(1)), HLO_S64);
  Hlo *exists = hlo_and(b, hlo_compare_to(b, HLO_GE, targets, 0),
                        hlo_compare_to(b, HLO_LT, targets, (double)hlo_dim(x, 1)));
  Hlo *is_finite = hlo_reduce_with(b, HLO_AND, hlo_unary(b, HLO_IS_FINITE, x), DIMS(1));
  tf_set_output(op, 0, hlo_and(b, hlo_compare(b, HLO_LT, rank, k), hlo_and(b, exists, is_finite)));
}

static void lower_bound_search(TfOp *op) {
  Hlo *count = nn_search_sorted(op->builder, tf_input_of_rank(op, 0, 2), tf_input_of_rank(op, 1, 2),
                                (HloDirection)op->variant);
  tf_set_output(op, 0, hlo_convert(op->builder, count, tf_attr_type(op, "out_type", HLO_S32)));
}

static void lower_bucketize(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  const float *values;
  int count = tf_attr_float_list(op, "boundaries", &values);
  HloLiteral *literal = hlo_literal_new(hlo_type(x) == HLO_F64 ? HLO_F64 : HLO_F32, DIMS(count));
  for (int i = 0; i < count; i++) {
    tf_check(op, i == 0 || values[i - 1] <= values[i], "the boundaries are not sorted");
    hlo_literal_set_double(literal, i, values[i]);
  }
  Hlo *boundaries = hlo_constant(b, literal);
  tf_set_output(op, 0,
                nn_search_sorted(b, boundaries, hlo_convert(b, x, hlo_type(boundaries)), HLO_LE));
}

static const TfLowering LOWERINGS[] = {
    {"ApproxTopK", lower_approx_top_k, 0, "values indices"},
    {"Bucketize", lower_bucketize, 0, NULL},
    {"InTopK", lower_in_top_k, 0, NULL},
    {"InTopKV2", lower_in_top_k, 0, NULL},
    {"LowerBound", lower_bound_search, HLO_LT, NULL},
    {"NthElement", lower_nth_element, 0, NULL},
    {"TopK", lower_top_k, 0, "values indices"},
    {"TopKV2", lower_top_k, 0, "values indices"},
    {"UpperBound", lower_bound_search, HLO_LE, NULL},
};

const TfFamily tf_sort_family = {"Sorting and searching", LOWERINGS, COUNT_OF(LOWERINGS)};
