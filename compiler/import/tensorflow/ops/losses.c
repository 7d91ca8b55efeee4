// Softmax and the losses. f16 and bf16 are computed in f32.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/softmax.h"
#include "compiler/import/tensorflow/lowering.h"

static void set_narrowed_output(TfOp *op, int index, Hlo *value) {
  tf_set_output(op, index, hlo_convert(op->builder, value, hlo_type(tf_input(op, 0))));
}

static NnSoftmax softmax(TfOp *op) {
  Hlo *logits = tf_input(op, 0);
  return nn_softmax(op->builder, logits, hlo_rank(logits) - 1);
}

static void lower_softmax(TfOp *op) { set_narrowed_output(op, 0, softmax(op).probabilities); }

static void lower_log_softmax(TfOp *op) { set_narrowed_output(op, 0, softmax(op).logarithms); }

// The variant says that the labels are sparse.
static void lower_cross_entropy(TfOp *op) {
  Hlo *logits = tf_input(op, 0), *labels = tf_input(op, 1);
  NnLoss result =
      (op->variant ? nn_sparse_cross_entropy : nn_cross_entropy)(op->builder, logits, labels);
  set_narrowed_output(op, 0, result.loss);
  set_narrowed_output(op, 1, result.gradient);
}

static void lower_l2_loss(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = hlo_widen(b, tf_input(op, 0));
  Hlo *sum = hlo_reduce_with(b, HLO_ADD, hlo_square(b, x), dims_range(0, hlo_rank(x)));
  set_narrowed_output(op, 0, hlo_scale(b, sum, 0.5));
}

static const TfLowering LOWERINGS[] = {
    {"L2Loss", lower_l2_loss, 0, NULL},
    {"LogSoftmax", lower_log_softmax, 0, NULL},
    {"Softmax", lower_softmax, 0, NULL},
    {"SoftmaxCrossEntropyWithLogits", lower_cross_entropy, false, "loss backprop"},
    {"SparseSoftmaxCrossEntropyWithLogits", lower_cross_entropy, true, "loss backprop"},
};

const TfFamily tf_losses_family = {"Softmax and losses", LOWERINGS, COUNT_OF(LOWERINGS)};
