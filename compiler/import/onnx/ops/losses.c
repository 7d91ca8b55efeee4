// The losses of a classifier. Scores are (batch, classes, others...), and labels lack the classes.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/softmax.h"
#include "compiler/import/onnx/ops/layer.h"

static Hlo *total(HloBuilder *b, Hlo *x) {
  return hlo_reduce_with(b, HLO_ADD, x, dims_range(0, hlo_rank(x)));
}

// A label that is out of range, and is not ignored, makes its loss NaN.
static Hlo *negative_likelihood(OnnxOp *op, Hlo *logarithms) {
  enum { MEAN, SUM, NONE };
  HloBuilder *b = op->builder;
  Hlo *labels = onnx_integer_input(op, 1);
  int64_t classes = hlo_dim(logarithms, 1);
  if (!nn_check(b, hlo_rank(logarithms) >= 2, "the scores must have a batch and classes") ||
      !nn_check_dims(b, "the labels", labels, dims_erase(hlo_dims(logarithms), 1))) {
    return logarithms;
  }
  Hlo *losses = hlo_keep_where(b, nn_is_hot(b, labels, 1, classes), hlo_neg(b, logarithms));
  losses = hlo_reduce_with(b, HLO_ADD, losses, DIMS(1));
  Hlo *is_invalid = hlo_or(b, hlo_compare_to(b, HLO_LT, labels, 0),
                           hlo_compare_to(b, HLO_GE, labels, (double)classes));
  Hlo *by_class = onnx_layer_parameter(op, 2, DIMS(classes), losses);
  Hlo *weights = by_class ? nn_gather(b, by_class, labels, 0, 0) : hlo_like(b, losses, 1);
  losses = hlo_mul(b, hlo_except(b, losses, is_invalid, NAN), weights);
  if (onnx_has_attr(op, "ignore_index")) {
    Hlo *counts = hlo_compare(b, HLO_NE, labels,
                              hlo_scalar_int(b, HLO_S64, onnx_attr_int(op, "ignore_index", 0)));
    losses = hlo_keep_where(b, counts, losses);
    weights = hlo_keep_where(b, counts, weights);
  }
  int reduction = onnx_attr_choice(op, "reduction", "mean sum none");
  if (reduction == NONE) return losses;
  return reduction == SUM ? total(b, losses) : hlo_div(b, total(b, losses), total(b, weights));
}

static void lower_negative_likelihood(OnnxOp *op) {
  onnx_set_narrowed_output(op, 0, negative_likelihood(op, onnx_wide_input(op, 0)));
}

static void lower_cross_entropy(OnnxOp *op) {
  Hlo *scores = onnx_real_input(op, 0);
  Hlo *logarithms = nn_precise_log_softmax(op->builder, scores, onnx_axis(op, 1, hlo_rank(scores)));
  onnx_set_narrowed_output(op, 0, negative_likelihood(op, logarithms));
  onnx_set_narrowed_output(op, 1, logarithms);
}

static const OnnxLowering LOWERINGS[] = {
    {"NegativeLogLikelihoodLoss", lower_negative_likelihood, .since = 12, .inputs = {2, 3},
     .attributes = "ignore_index reduction"},
    {"SoftmaxCrossEntropyLoss", lower_cross_entropy, .since = 12, .inputs = {2, 3},
     .attributes = "ignore_index reduction"},
};

const OnnxFamily onnx_loss_family = {"Losses", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
