// Bounding boxes, each (y1, x1, y2, x2): non-maximum suppression, and drawing.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/suppression.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/support/integer.h"

// A threshold that the older versions lack has its fallback.
static Hlo *threshold_input(TfOp *op, int index, double fallback) {
  if (index >= op->input_count) return hlo_scalar(op->builder, HLO_F32, fallback);
  return hlo_convert(op->builder, tf_one_element_input(op, index), HLO_F32);
}

enum { WITH_OVERLAPS = 0 };

// The variant is the version.
static void lower_suppression(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *boxes = hlo_convert(b, tf_input(op, 0), HLO_F32);
  Hlo *scores = hlo_convert(b, tf_input_of_rank(op, 1, 1), HLO_F32);
  const bool is_padded = tf_attr_bool(op, "pad_to_max_output_size", false);
  Hlo *limit = NULL;
  NnSuppression options = {0};
  if (is_padded || tf_try_constant_input(op, 2)) {
    options.most_chosen = tf_size_input(op, 2);
    if (!is_padded) options.most_chosen = min_int(hlo_dim(scores, 0), options.most_chosen);
  } else {
    limit = hlo_binary_int(b, HLO_MAXIMUM, hlo_convert(b, tf_one_element_input(op, 2), HLO_S32), 0);
    options.most_chosen =
        sized_greatest(b, hlo_binary_int(b, HLO_MINIMUM, limit, hlo_dim(scores, 0)));
  }
  options.overlap_limit = threshold_input(op, 3, tf_attr_float(op, "iou_threshold", 0.5F));
  options.score_limit = threshold_input(op, 4, -INFINITY);
  options.sigma = threshold_input(op, 5, 0);
  options.stops_early = !is_padded && (scores->sizes || limit);
  NnChosenBoxes chosen = op->variant == WITH_OVERLAPS
                             ? nn_suppress_by_overlaps(b, boxes, scores, &options)
                         : options.stops_early && op->variant < 5
                             ? nn_suppress_sorted_boxes(b, boxes, scores, &options)
                             : nn_suppress_boxes(b, boxes, scores, &options);
  if (limit) chosen.count = hlo_min(b, chosen.count, limit);
  tf_set_output(op, 0,
                is_padded ? chosen.indices : sized_prefix(b, chosen.indices, 0, chosen.count));
  if (op->variant == 5) {
    scores = hlo_convert(b, chosen.scores, hlo_type(tf_input(op, 1)));
    tf_set_output(op, 1, is_padded ? scores : sized_prefix(b, scores, 0, chosen.count));
  }
  if (op->variant >= 4) tf_set_output(op, op->variant - 3, chosen.count);
}

// [colours, channels]
static Hlo *palette(TfOp *op, int64_t channels) {
  static const float DEFAULT[][4] = {
      {1, 1, 0, 1},       {0, 0, 1, 1},    {1, 0, 0, 1},    {0, 1, 0, 1}, {0.5F, 0, 0.5F, 1},
      {0.5F, 0.5F, 0, 1}, {0.5F, 0, 0, 1}, {0, 0, 0.5F, 1}, {0, 1, 1, 1}, {1, 0, 1, 1}};
  HloBuilder *b = op->builder;
  bool is_given = op->input_count > 2 && hlo_element_count(tf_input(op, 2)) > 0;
  if (!is_given && channels == 1) return hlo_full(b, HLO_F32, DIMS(1, 1), 1);
  Hlo *colors =
      is_given ? tf_input_of_rank(op, 2, 2)
               : hlo_constant(b, hlo_literal_from(HLO_F32, DIMS(COUNT_OF(DEFAULT), 4), DEFAULT));
  tf_check(op, hlo_dim(colors, 1) >= channels, "the colours have fewer channels than the images");
  return hlo_matrix_columns(b, colors, 0, channels);
}

// Over `grid`: [batch, rows, columns, boxes].
static Hlo *is_on_outline(HloBuilder *b, Hlo *boxes, Dims grid) {
  Hlo *is_inside = hlo_scalar(b, HLO_PRED, 1), *is_on_edge = hlo_scalar(b, HLO_PRED, 0);
  for (int c = 0; c < 4; c++) {
    int d = 1 + c % 2;
    Hlo *edge = hlo_scale(b, hlo_matrix_columns(b, boxes, c, c + 1), (double)grid.at[d] - 1);
    edge = hlo_reshape(b, hlo_convert(b, edge, HLO_S32), DIMS(grid.at[0], 1, 1, grid.at[3]));
    Hlo *position = hlo_iota(b, HLO_S32, grid, d);
    is_inside = hlo_and(b, is_inside, hlo_compare(b, c < 2 ? HLO_GE : HLO_LE, position, edge));
    is_on_edge = hlo_or(b, is_on_edge, hlo_compare(b, HLO_EQ, position, edge));
  }
  return hlo_and(b, is_inside, is_on_edge);
}

// Later boxes cover earlier ones.
static void lower_draw(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *images = tf_input_of_rank(op, 0, 4), *boxes = tf_input(op, 1);
  tf_check_dims(op, "the boxes", boxes, DIMS(hlo_dim(images, 0), hlo_dim(boxes, 1), 4));
  Dims grid = DIMS(hlo_dim(images, 0), hlo_dim(images, 1), hlo_dim(images, 2), hlo_dim(boxes, 1));
  Hlo *numbers = hlo_iota(b, HLO_S32, grid, 3), *none = hlo_scalar(b, HLO_S32, -1);
  numbers = hlo_select(b, is_on_outline(b, boxes, grid), numbers, none);
  Hlo *top = hlo_reduce_with(b, HLO_MAXIMUM, numbers, DIMS(3));
  Hlo *colors = hlo_convert(b, palette(op, hlo_dim(images, 3)), hlo_type(images));
  Hlo *choice = hlo_binary(b, HLO_REMAINDER, top, hlo_scalar_int(b, HLO_S32, hlo_dim(colors, 0)));
  Hlo *is_drawn =
      hlo_broadcast(b, hlo_compare(b, HLO_GT, top, none), hlo_dims(images), DIMS(0, 1, 2));
  tf_set_output(op, 0, hlo_select(b, is_drawn, hlo_take(b, colors, choice, 0), images));
}

static const TfLowering LOWERINGS[] = {
    {"DrawBoundingBoxes", lower_draw, 0, NULL},
    {"DrawBoundingBoxesV2", lower_draw, 0, NULL},
    {"NonMaxSuppression", lower_suppression, 1, NULL},
    {"NonMaxSuppressionV2", lower_suppression, 2, NULL},
    {"NonMaxSuppressionV3", lower_suppression, 3, NULL},
    {"NonMaxSuppressionV4", lower_suppression, 4, "selected_indices valid_outputs"},
    {"NonMaxSuppressionV5", lower_suppression, 5, "selected_indices selected_scores valid_outputs"},
    {"NonMaxSuppressionWithOverlaps", lower_suppression, WITH_OVERLAPS, NULL},
};

const TfFamily tf_boxes_family = {"Bounding boxes", LOWERINGS, COUNT_OF(LOWERINGS)};
