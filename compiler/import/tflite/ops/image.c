// Pooling, resizing, blocks of pixels and bounding boxes.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/blocks.h"
#include "compiler/import/nn/pooling.h"
#include "compiler/import/nn/resize.h"
#include "compiler/import/nn/suppression.h"
#include "compiler/import/tflite/ops/levels.h"
#include "compiler/import/tflite/ops/windows.h"
#include "compiler/support/integer.h"

typedef enum Pooling { AVERAGE, MAXIMUM, ROOT_MEAN_SQUARE } Pooling;

static void lower_pooling(TfliteOp *op) {
  enum { FILTER_SIZES = 3, FUSED_ACTIVATION = 5 };
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0);
  const HloWindow window =
      tflite_window(op, hlo_dims(x), tflite_spatial_options(op, FILTER_SIZES, 2, 0), DIMS(1, 1));
  const TfliteActivation activation = tflite_activation_option(op, FUSED_ACTIVATION);
  const bool is_integer = hlo_type_is(hlo_type(x), HLO_KIND_INTEGER);
  if (hlo_failed(b)) return;
  if (op->variant == MAXIMUM) {
    x = nn_max_pool(b, x, &window);
  } else if (op->variant == AVERAGE) {
    x = (is_integer ? nn_integer_average_pool : nn_average_pool)(b, x, &window);
  } else {
    x = hlo_sqrt(b, nn_average_pool(b, hlo_square(b, x), &window));
  }
  if (is_integer && activation != TFLITE_NO_ACTIVATION) {
    tflite_set_centred_output(op, activation, nn_centre_levels(b, x, tflite_output_affine(op)));
  } else {
    tflite_set_clamped_output(op, activation, x);
  }
}

enum { WEIGHT_BITS = 10, WHOLE = 1 << WEIGHT_BITS };

// Signed levels are interpolated at positions that have only those bits of fraction.
static NnTaps coarse_taps(Arena *arena, NnPixelGrid grid, int64_t inputs, int64_t outputs) {
  NnTaps taps = nn_resize_taps(arena, NN_LINEAR, grid, inputs, outputs);
  const int ends = grid.align_corners && outputs > 1;
  const int64_t step = (WHOLE * (inputs - ends) + (outputs - ends) / 2) / (outputs - ends);
  for (int64_t i = 0; i < outputs; i++) {
    const int64_t position = i * step + (grid.half_pixel_centers ? step / 2 - WHOLE / 2 : 0);
    const int64_t inside = clamp_int(position, 0, (inputs - 1) * WHOLE);
    taps.indices[2 * i] = (int32_t)(inside / WHOLE);
    taps.indices[2 * i + 1] = (int32_t)ceil_div(inside, WHOLE);
    taps.weights[2 * i + 1] = (float)(inside % WHOLE) / WHOLE;
    taps.weights[2 * i] = 1 - taps.weights[2 * i + 1];
  }
  return taps;
}

// The result has WEIGHT_BITS more bits.
static Hlo *interpolate_integers(TfliteOp *op, Hlo *x, int d, NnTaps taps) {
  HloBuilder *b = op->builder;
  const Dims dims = DIMS(taps.outputs, 2);
  Hlo *indices = hlo_constant(b, hlo_literal_from(HLO_S32, dims, taps.indices));
  Hlo *weights =
      hlo_scale(b, hlo_constant(b, hlo_literal_from(HLO_F32, dims, taps.weights)), WHOLE);
  weights =
      tflite_fold(op, hlo_convert(b, hlo_unary(b, HLO_ROUND_NEAREST_EVEN, weights), hlo_type(x)));
  Hlo *samples = hlo_take(b, x, indices, d);
  samples = hlo_mul(b, samples, hlo_broadcast(b, weights, hlo_dims(samples), DIMS(d, d + 1)));
  return hlo_reduce_with(b, HLO_ADD, samples, DIMS(d + 1));
}

static Hlo *resize_integers(TfliteOp *op, Hlo *levels, const NnTaps *taps) {
  HloBuilder *b = op->builder;
  Hlo *x = hlo_convert(b, levels, hlo_type_bytes(hlo_type(levels)) == 1 ? HLO_S32 : HLO_S64);
  x = interpolate_integers(op, interpolate_integers(op, x, 2, taps[1]), 1, taps[0]);
  return hlo_convert(b, nn_rounding_shift_by(b, x, 2 * WEIGHT_BITS), hlo_type(levels));
}

static void lower_resize(TfliteOp *op) {
  HloBuilder *b = op->builder;
  const NnResizeMethod method = (NnResizeMethod)op->variant;
  const int align_corners = method == NN_LINEAR ? 2 : 0;
  const NnPixelGrid grid = {tflite_byte_option(op, align_corners),
                            tflite_byte_option(op, align_corners + 1)};
  Hlo *x = tflite_input_of_rank(op, 0, 4);
  const Dims sides = tflite_sizes_input(op, 1);
  if (!nn_check_sides(b, sides) || !nn_check_sides(b, dims_slice(hlo_dims(x), 1, 3))) return;
  const bool is_signed = method == NN_LINEAR && hlo_type_is(hlo_type(x), HLO_KIND_SIGNED);
  Arena *arena = op->scope->importer->scratch;
  NnTaps taps[2];
  for (int i = 0; i < 2; i++) {
    taps[i] = is_signed ? coarse_taps(arena, grid, hlo_dim(x, i + 1), sides.at[i])
                        : nn_resize_taps(arena, method, grid, hlo_dim(x, i + 1), sides.at[i]);
  }
  if (method == NN_LINEAR && hlo_type_is(hlo_type(x), HLO_KIND_INTEGER)) {
    tflite_set_output(op, 0, resize_integers(op, x, taps));
  } else {
    tflite_set_output(op, 0, hlo_convert(b, nn_resize(b, x, taps[0], taps[1]), hlo_type(x)));
  }
}

typedef enum Direction { FROM_SPACE, TO_SPACE } Direction;

static void lower_depth_blocks(TfliteOp *op) {
  enum { BLOCK_SIZE };
  Hlo *x = tflite_input_of_rank(op, 0, 4);
  const int64_t block = tflite_int_option(op, BLOCK_SIZE);
  if (!tflite_check(op, block > 0, "block_size must be positive")) return;
  tflite_set_output(
      op, 0,
      (op->variant == FROM_SPACE ? nn_space_to_depth : nn_depth_to_space)(op->builder, x, block));
}

static void lower_batch_blocks(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0);
  const Dims block = tflite_sizes_input(op, 1), none = dims_filled(block.count, 0);
  Dims before, after;
  tflite_margins_input(op, 2, block.count, &before, &after);
  if (op->variant == TO_SPACE) {
    tflite_set_output(op, 0, nn_batch_to_space(b, x, block, before, after));
    return;
  }
  Hlo *zero = tflite_zero_of_input(op, 0);
  for (int i = 0; i < block.count; i++)
    x = hlo_pad_in_dim(b, x, zero, i + 1, before.at[i], after.at[i]);
  tflite_set_output(op, 0, nn_space_to_batch(b, x, block, none, none));
}

// The variant says whether it has soft suppression, and with that the chosen scores.
static void lower_suppression(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *boxes = tflite_input_of_rank(op, 0, 2), *scores = tflite_input_of_rank(op, 1, 1);
  NnSuppression options = {.most_chosen = tflite_size_input(op, 2)};
  options.overlap_limit = tflite_scalar_input(op, 3);
  options.score_limit = tflite_scalar_input(op, 4);
  options.sigma = op->variant ? tflite_scalar_input(op, 5) : hlo_scalar(b, HLO_F32, 0);
  if (hlo_failed(b)) return;
  const NnChosenBoxes chosen = nn_suppress_boxes(b, boxes, scores, &options);
  tflite_set_output(op, 0, chosen.indices);
  if (op->variant) tflite_set_output(op, 1, chosen.scores);
  tflite_set_output(op, 1 + op->variant, chosen.count);
}

static const TfliteLowering LOWERINGS[] = {
    {"AVERAGE_POOL_2D", lower_pooling, AVERAGE, TFLITE_POOL_2D_OPTIONS, TFLITE_QUANTISED},
    {"BATCH_TO_SPACE_ND", lower_batch_blocks, TO_SPACE, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"DEPTH_TO_SPACE", lower_depth_blocks, TO_SPACE, TFLITE_DEPTH_TO_SPACE_OPTIONS,
     TFLITE_QUANTISED},
    {"L2_POOL_2D", lower_pooling, ROOT_MEAN_SQUARE, TFLITE_POOL_2D_OPTIONS, TFLITE_PLAIN},
    {"MAX_POOL_2D", lower_pooling, MAXIMUM, TFLITE_POOL_2D_OPTIONS, TFLITE_QUANTISED},
    {"NON_MAX_SUPPRESSION_V4", lower_suppression, false, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"NON_MAX_SUPPRESSION_V5", lower_suppression, true, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"RESIZE_BILINEAR", lower_resize, NN_LINEAR, TFLITE_RESIZE_BILINEAR_OPTIONS, TFLITE_QUANTISED},
    {"RESIZE_NEAREST_NEIGHBOR", lower_resize, NN_NEAREST, TFLITE_RESIZE_NEAREST_NEIGHBOR_OPTIONS,
     TFLITE_QUANTISED},
    {"SPACE_TO_BATCH_ND", lower_batch_blocks, FROM_SPACE, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SPACE_TO_DEPTH", lower_depth_blocks, FROM_SPACE, TFLITE_SPACE_TO_DEPTH_OPTIONS,
     TFLITE_QUANTISED},
};

const TfliteFamily tflite_image_family = {"Images", LOWERINGS, COUNT_OF(LOWERINGS)};
