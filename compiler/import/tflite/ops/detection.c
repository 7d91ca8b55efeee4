// The custom op that ends an SSD detector: it decodes the boxes and suppresses those that overlap.
#include "compiler/import/nn/detection.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/tflite/ops/custom_options.h"
#include "compiler/import/tflite/ops/levels.h"
#include "compiler/support/integer.h"

enum { ENCODINGS, SCORES, ANCHORS };
enum { DEFAULT_DETECTIONS_PER_CLASS = 100 };

static Hlo *real_input(TfliteOp *op, int index, int rank) {
  Hlo *x = tflite_input_of_rank(op, index, rank);
  if (tflite_input_has_levels(op, index))
    return tflite_dequantise(op, tflite_input_tensor(op, index), x);
  tflite_check(op, hlo_type(x) == HLO_F32, "input %d must be float32 or quantised", index);
  return x;
}

static Hlo *matrix_of_one_image(TfliteOp *op, int index) {
  Hlo *x = real_input(op, index, 3);
  tflite_check(op, hlo_dim(x, 0) == 1, "input %d must have a batch of 1", index);
  return hlo_reshape(op->builder, x, DIMS(hlo_dim(x, 1), hlo_dim(x, 2)));
}

// [n, 1, 4]. Keypoints may follow each encoding's four numbers.
static Hlo *decoded_boxes(TfliteOp *op) {
  static const char *const SCALES[] = {"y_scale", "x_scale", "h_scale", "w_scale"};
  HloBuilder *b = op->builder;
  Hlo *encodings = matrix_of_one_image(op, ENCODINGS), *anchors = real_input(op, ANCHORS, 2);
  const int64_t count = hlo_dim(encodings, 0);
  tflite_check(op, hlo_dim(encodings, 1) >= 4, "a box's encoding must have at least 4 numbers");
  nn_check_dims(b, "the anchors", anchors, DIMS(count, 4));
  float scales[COUNT_OF(SCALES)];
  for (int i = 0; i < COUNT_OF(SCALES); i++) {
    scales[i] = tflite_custom_float(op, SCALES[i], 0);
    tflite_check(op, scales[i] != 0, "the option %s is missing or zero", SCALES[i]);
  }
  Hlo *divisors = hlo_constant(b, hlo_literal_from(HLO_F32, DIMS(4), scales));
  Hlo *offsets = hlo_div(b, hlo_matrix_columns(b, encodings, 0, 4), divisors);
  return hlo_reshape(b, nn_decode_boxes(b, offsets, anchors), DIMS(count, 1, 4));
}

// [n, classes], without the background that may come first.
static Hlo *class_scores(TfliteOp *op) {
  Hlo *scores = matrix_of_one_image(op, SCORES);
  const int64_t classes = tflite_custom_count(op, "num_classes", 0), columns = hlo_dim(scores, 1);
  tflite_check(op, classes > 0 && (columns == classes || columns == classes + 1),
               "the scores must have num_classes columns, or one more for the background");
  return hlo_matrix_columns(op->builder, scores, columns - classes, columns);
}

static NnDetector detector_options(TfliteOp *op) {
  const float overlap_limit = tflite_custom_float(op, "nms_iou_threshold", 0);
  tflite_check(op, overlap_limit > 0 && overlap_limit <= 1,
               "nms_iou_threshold must be above 0, and at most 1");
  NnDetector options = {.qualifies = HLO_GE};
  options.most_in_all = options.most_in_class = tflite_custom_count(op, "max_detections", 0);
  options.overlap_limit = hlo_scalar(op->builder, HLO_F32, overlap_limit);
  options.score_limit =
      hlo_scalar(op->builder, HLO_F32, tflite_custom_float(op, "nms_score_threshold", 0));
  return options;
}

static Hlo *pad_to(HloBuilder *b, Hlo *x, int dimension, int64_t size) {
  return hlo_pad_in_dim(b, x, hlo_scalar_like(b, x, 0), dimension, 0, size - hlo_dim(x, dimension));
}

// Boxes compete by their best scores, whatever their classes. Each that is chosen gets a row of
// `width` entries, for its best classes.
static NnDetections detect_across_classes(HloBuilder *b, Hlo *boxes, Hlo *scores,
                                          const NnDetector *options, int64_t width) {
  NnDetections found = nn_detect(b, boxes, hlo_reduce_to_column(b, HLO_MAXIMUM, scores), options);
  if (hlo_dim(scores, 0) == 0) return found;
  const int64_t filled = min_int(width, hlo_dim(scores, 1)), length = options->most_in_all * width;
  const NnTop top = nn_top(b, hlo_take(b, scores, found.positions, 0), filled, HLO_MAXIMUM);
  found.scores = pad_to(b, nn_keep_detected(b, top.values, found.count), 1, width);
  found.scores = hlo_reshape(b, found.scores, DIMS(length));
  found.classes = pad_to(b, nn_keep_detected(b, top.positions, found.count), 1, width);
  found.classes = hlo_reshape(b, found.classes, DIMS(length));
  found.boxes = hlo_broadcast(b, found.boxes, DIMS(options->most_in_all, filled, 4), DIMS(0, 2));
  found.boxes = hlo_reshape(b, pad_to(b, found.boxes, 1, width), DIMS(length, 4));
  return found;
}

static void set_list_output(TfliteOp *op, int index, Hlo *list, int64_t length) {
  HloBuilder *b = op->builder;
  list = pad_to(b, hlo_convert(b, list, HLO_F32), 0, length);
  tflite_set_output(op, index, hlo_reshape(b, list, dims_concat(DIMS(1), hlo_dims(list))));
}

static void lower_post_process(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *boxes = decoded_boxes(op), *scores = class_scores(op);
  NnDetector options = detector_options(op);
  const int64_t width = tflite_custom_count(op, "max_classes_per_detection", 0);
  const int64_t length = options.most_in_all * width;
  tflite_check(op, length > 0 && length <= INT32_MAX,
               "max_detections times max_classes_per_detection must be a positive int32");
  const bool is_by_class = tflite_custom_flag(op, "use_regular_nms");
  if (is_by_class) {
    options.most_in_class =
        tflite_custom_count(op, "detections_per_class", DEFAULT_DETECTIONS_PER_CLASS);
    tflite_check(op, options.most_in_class > 0, "detections_per_class must be positive");
  }
  if (!nn_check_leading_dims(b, "the scores", scores, DIMS(hlo_dim(boxes, 0)))) return;
  const NnDetections found = is_by_class ? nn_detect(b, boxes, scores, &options)
                                         : detect_across_classes(b, boxes, scores, &options, width);
  set_list_output(op, 0, found.boxes, length);
  set_list_output(op, 1, found.classes, length);
  set_list_output(op, 2, found.scores, length);
  tflite_set_output(op, 3, hlo_reshape(b, hlo_convert(b, found.count, HLO_F32), DIMS(1)));
}

static const TfliteLowering LOWERINGS[] = {
    {"TFLite_Detection_PostProcess", lower_post_process, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
};

const TfliteFamily tflite_detection_family = {"Custom ops for detection", LOWERINGS,
                                              COUNT_OF(LOWERINGS)};
