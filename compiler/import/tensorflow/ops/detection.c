// Non-maximum suppression for a batch of images and many classes at once.
#include "compiler/import/nn/detection.h"

#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/support/integer.h"

enum { BOXES, SCORES, MOST_IN_CLASS, MOST_IN_ALL, OVERLAP_LIMIT, SCORE_LIMIT };

static int64_t limit_input(TfOp *op, int index, const char *name) {
  int64_t limit = tf_int_input(op, index);
  return tf_check(op, limit > 0 && limit <= INT32_MAX, "%s must be a positive int32", name) ? limit
                                                                                            : 0;
}

static Hlo *overlap_limit_input(TfOp *op) {
  Hlo *limit = tf_input_of_rank(op, OVERLAP_LIMIT, 0);
  const HloLiteral *known = tf_try_constant_input(op, OVERLAP_LIMIT);
  double value = known && !hlo_failed(op->builder) ? hlo_literal_get_double(known, 0) : 0;
  tf_check(op, value >= 0 && value <= 1, "iou_threshold must be from 0 to 1");
  return limit;
}

static void lower_combined_suppression(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *boxes = tf_input_of_rank(op, BOXES, 4), *scores = tf_input_of_rank(op, SCORES, 3);
  NnDetector options = {.qualifies = HLO_GT};
  options.most_in_class = limit_input(op, MOST_IN_CLASS, "max_output_size_per_class");
  options.most_in_all = limit_input(op, MOST_IN_ALL, "max_total_size");
  options.overlap_limit = overlap_limit_input(op);
  options.score_limit = tf_input_of_rank(op, SCORE_LIMIT, 0);
  if (tf_attr_bool(op, "pad_per_class", false)) {
    int64_t classes = min_int(hlo_dim(scores, 2), INT32_MAX);
    options.most_in_all = min_int(options.most_in_all, options.most_in_class * classes);
  }
  NnDetections found = nn_detect_in_batch(b, boxes, scores, &options);
  if (tf_attr_bool(op, "clip_boxes", true)) {
    Hlo *zero = hlo_scalar(b, HLO_F32, 0);
    found.boxes = hlo_clamp(b, zero, found.boxes, hlo_scalar(b, HLO_F32, 1));
  }
  tf_set_output(op, 0, found.boxes);
  tf_set_output(op, 1, found.scores);
  tf_set_output(op, 2, hlo_convert(b, found.classes, HLO_F32));
  tf_set_output(op, 3, found.count);
}

static const TfLowering LOWERINGS[] = {
    {"CombinedNonMaxSuppression", lower_combined_suppression, 0,
     "nmsed_boxes nmsed_scores nmsed_classes valid_detections"},
};

const TfFamily tf_detection_family = {"Detection", LOWERINGS, COUNT_OF(LOWERINGS)};
