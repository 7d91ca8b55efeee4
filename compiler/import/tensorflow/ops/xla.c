// The ops of tensorflow.compiler.tf2xla that stand for one HLO instruction, or for none.
#include "compiler/import/nn/ranking.h"
#include "compiler/import/tensorflow/ops/inputs.h"

// The elements of a vector with one entry for each dimension of x.
static Hlo **starts_input(TfOp *op, int index, const Hlo *x) {
  HloBuilder *b = op->builder;
  Hlo *vector = tf_index_input(op, index);
  tf_check_dims(op, "the start indices", vector, DIMS(hlo_rank(x)));
  Hlo **starts = ARENA_ARRAY(b->arena, Hlo *, HLO_MAX_RANK);
  for (int d = 0; d < hlo_rank(x); d++) {
    starts[d] = hlo_reshape(b, hlo_slice_in_dim(b, vector, 0, d, d + 1), NO_DIMS);
  }
  return starts;
}

static void lower_dynamic_slice(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  Hlo **starts = starts_input(op, 1, x);
  tf_set_output(op, 0, hlo_dynamic_slice(op->builder, x, starts, tf_shape_input(op, 2)));
}

static void lower_dynamic_update_slice(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  Hlo **starts = starts_input(op, 2, x);
  tf_set_output(op, 0, hlo_dynamic_update_slice(op->builder, x, tf_input(op, 1), starts));
}

static void lower_pad(TfOp *op) {
  tf_set_output(op, 0,
                hlo_pad(op->builder, tf_input(op, 0), tf_one_element_input(op, 1),
                        tf_dims_input(op, 2), tf_dims_input(op, 3), tf_dims_input(op, 4)));
}

// Input 0 holds the keys.
static void lower_sort(TfOp *op) {
  Hlo *keys = tf_input_of_min_rank(op, 0, 1);
  Hlo *order = nn_ascending_order(op->builder, keys);
  for (int i = 0; i < op->input_count; i++) {
    tf_check_dims(op, "the values", tf_input(op, i), hlo_dims(keys));
    tf_set_output(op, i, nn_take_in_rows(op->builder, tf_input(op, i), order));
  }
}

// Gives the operand of lower rank dimensions of size 1, so that the two broadcast as in NumPy.
static void lower_broadcast_helper(TfOp *op) {
  Dims dimensions = tf_dims_input(op, 2);
  for (int i = 0; i < 2; i++) {
    Hlo *x = tf_input(op, i);
    int rank = hlo_rank(tf_input(op, 1 - i));
    if (hlo_rank(x) > 0 && hlo_rank(x) < rank) {
      Dims dims = dims_filled(rank, 1);
      for (int d = 0; d < dimensions.count; d++) {
        dims.at[tf_axis(op, dimensions.at[d], rank)] = hlo_dim(x, d);
      }
      x = hlo_broadcast(op->builder, x, dims, dimensions);
    }
    tf_set_output(op, i, x);
  }
}

static void lower_hint(TfOp *op) {
  for (int i = 0; i < op->input_count; i++) tf_set_output(op, i, tf_input(op, i));
}

static void lower_replica_id(TfOp *op) {
  tf_set_output(op, 0, hlo_scalar_int(op->builder, HLO_S32, 0));
}

static const TfLowering LOWERINGS[] = {
    {"XlaBroadcastHelper", lower_broadcast_helper, 0, "lhs_output rhs_output"},
    {"XlaDynamicSlice", lower_dynamic_slice, 0, NULL},
    {"XlaDynamicUpdateSlice", lower_dynamic_update_slice, 0, NULL},
    {"XlaKeyValueSort", lower_sort, 0, "sorted_keys sorted_values"},
    {"XlaOptimizationBarrier", lower_hint, 0, NULL},
    {"XlaPad", lower_pad, 0, NULL},
    {"XlaReplicaId", lower_replica_id, 0, NULL},
    {"XlaSharding", lower_hint, 0, NULL},
    {"XlaSort", lower_sort, 0, NULL},
};

const TfFamily tf_xla_family = {"XLA's own ops", LOWERINGS, COUNT_OF(LOWERINGS)};
