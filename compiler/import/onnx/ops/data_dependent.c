// Ops of whose result one size depends on the values of an input. If that input is constant, so is
// the size.
#include <math.h>

#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/selection.h"
#include "compiler/import/nn/suppression.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/support/integer.h"

static Hlo *take(HloBuilder *b, Hlo *x, Hlo *positions) { return nn_gather(b, x, positions, 0, 0); }

// With the positions cut to their real number if that is known, so that no more is computed.
static NnSelection select_flagged(OnnxOp *op, Hlo *flags) {
  NnSelection selection = nn_select_flagged(op->builder, flags);
  const HloLiteral *length = onnx_try_constant(op, selection.length);
  if (length) {
    selection.positions =
        hlo_slice_in_dim(op->builder, selection.positions, 0, 0, hlo_literal_get_int(length, 0));
  }
  return selection;
}

static void lower_non_zero(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *flags = nn_real_flags(b, hlo_compare_to(b, HLO_NE, onnx_input(op, 0), 0));
  NnSelection found = select_flagged(op, onnx_flattened(b, flags));
  Hlo *rows = nn_coordinates(b, found.positions, hlo_dims(flags));
  onnx_set_leading_output(op, 0, hlo_matrix_transpose(b, rows), 1, found.length);
}

// Input 0 and the op's axis. Without an axis, the input is flattened.
static Hlo *input_and_axis(OnnxOp *op, int *axis) {
  Hlo *x = onnx_input(op, 0);
  if (!onnx_has_attr(op, "axis"))
    x = x->sizes
            ? sized_reshape(op->builder, x, hlo_int_vector(op->builder, HLO_S64, DIMS(-1)), false)
            : onnx_flattened(op->builder, x);
  *axis = onnx_axis(op, onnx_attr_int(op, "axis", 0), hlo_rank(x));
  return x;
}

static void lower_compress(OnnxOp *op) {
  HloBuilder *b = op->builder;
  int axis = 0;
  Hlo *x = input_and_axis(op, &axis), *flags = onnx_input_of_kind(op, 1, HLO_KIND_PRED);
  onnx_check_rank(op, "the condition", flags, 1);
  flags = nn_real_flags(b, flags);
  flags = hlo_slice_in_dim(b, flags, 0, 0, min_int(hlo_dim(flags, 0), hlo_dim(x, axis)));
  if (sized_dimension(x, axis)) {
    Hlo *positions = hlo_iota(b, HLO_S64, hlo_dims(flags), 0);
    flags = hlo_and(b, flags, hlo_compare(b, HLO_LT, positions, sized_dimension(x, axis)));
  }
  NnSelection kept = select_flagged(op, flags);
  onnx_set_leading_output(op, 0, nn_gather(b, x, kept.positions, axis, 0), axis, kept.length);
}

static void lower_unique(OnnxOp *op) {
  HloBuilder *b = op->builder;
  int axis = 0;
  Hlo *x = input_and_axis(op, &axis);
  if (hlo_failed(b)) return;
  NnGroups groups = nn_group_equal_slices(b, x, axis);
  Hlo *is_group = hlo_compare_to(b, HLO_LT, groups.firsts, (double)hlo_dim(x, axis));
  Hlo *length = hlo_reduce_with(b, HLO_ADD, hlo_convert(b, is_group, HLO_S32), DIMS(0));
  if (!onnx_attr_bool(op, "sorted", true)) groups = nn_in_order_of_appearance(b, groups, &length);
  Hlo *zeros = hlo_full(b, HLO_S64, hlo_dims(groups.numbers), 0);
  Hlo *counts = nn_scatter_rows(b, HLO_ADD, zeros, groups.numbers, hlo_scalar(b, HLO_S64, 1));
  onnx_set_leading_output(op, 0, nn_gather(b, x, groups.firsts, axis, 0), axis, length);
  onnx_set_leading_output(op, 1, hlo_convert(b, groups.firsts, HLO_S64), 0, length);
  onnx_set_output(op, 2, hlo_convert(b, groups.numbers, HLO_S64));
  onnx_set_leading_output(op, 3, counts, 0, length);
}

// CHOSEN has a row for each class of each image: the numbers of its boxes, and then -1.
enum { BOXES, SCORES, OVERLAP_LIMIT, SCORE_LIMIT, MOST, CHOSEN, STATE_COUNT };

static void suppress_in_class(HloBuilder *b, Hlo *row, Hlo **state, const void *context) {
  const int64_t *classes = context;
  int64_t count = hlo_dim(state[BOXES], 1);
  Hlo *image = hlo_binary_int(b, HLO_DIVIDE, row, *classes);
  Hlo *boxes =
      hlo_reshape(b, hlo_dynamic_slice_in_dim(b, state[BOXES], 0, image, 1), DIMS(count, 4));
  Hlo *scores = onnx_flattened(b, hlo_matrix_row(b, state[SCORES], row));
  const NnSuppression options = {.most_chosen = hlo_dim(state[CHOSEN], 1),
                                 .overlap_limit = state[OVERLAP_LIMIT],
                                 .score_limit = state[SCORE_LIMIT],
                                 .sigma = hlo_scalar(b, HLO_F32, 0),
                                 .stops_early = true};
  NnChosenBoxes chosen = nn_suppress_sorted_boxes(b, boxes, scores, &options);
  Hlo *is_spare = hlo_compare(b, HLO_GE, hlo_iota(b, HLO_S32, DIMS(1, options.most_chosen), 1),
                              hlo_min(b, chosen.count, state[MOST]));
  state[CHOSEN] = hlo_dynamic_update_in_dim(b, state[CHOSEN],
                                            hlo_except(b, chosen.indices, is_spare, -1), 0, row);
}

static Hlo *corners_of_centred(HloBuilder *b, Hlo *boxes) {
  Hlo *centres = hlo_matrix_columns(b, boxes, 0, 2);
  Hlo *halves = hlo_scale(b, hlo_matrix_columns(b, boxes, 2, 4), 0.5);
  Hlo *low = hlo_sub(b, centres, halves);
  return hlo_concatenate(b, HLO_LIST(low, hlo_add(b, centres, halves)), 2);
}

static Hlo *threshold_input(OnnxOp *op, int index, double fallback) {
  return onnx_has_input(op, index) ? onnx_scalar_input(op, index)
                                   : hlo_scalar(op->builder, HLO_F32, fallback);
}

static void lower_non_max_suppression(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *boxes = onnx_input(op, 0), *scores = onnx_input_in_ranks(op, 1, 3, 3);
  sized_match(b, &boxes, 1, &scores, 2);
  nn_check(b, !sized_along_any(scores, DIMS(0, 1)) && !sized_along_any(boxes, DIMS(0, 2)),
           "only the number of boxes may vary");
  int64_t images = hlo_dim(scores, 0), classes = hlo_dim(scores, 1), count = hlo_dim(scores, 2);
  Hlo *limit = onnx_has_input(op, 2) ? onnx_scalar_input(op, 2) : hlo_scalar_int(b, HLO_S64, 0);
  limit = hlo_binary_int(b, HLO_MINIMUM, hlo_binary_int(b, HLO_MAXIMUM, limit, 0), count);
  const int64_t most = sized_greatest(b, limit);
  nn_check(b, hlo_type(boxes) == HLO_F32 && hlo_type(scores) == HLO_F32,
           "the boxes and scores must be of type float");
  nn_check(b, hlo_element_count(scores) <= INT32_MAX, "there are too many scores");
  if (!nn_check_dims(b, "the boxes", boxes, DIMS(images, count, 4))) return;
  if (most == 0 || images == 0 || classes == 0) {
    onnx_set_output(op, 0, hlo_full(b, HLO_S64, DIMS(0, 3), 0));
    return;
  }
  scores = sized_bare(b, sized_fill_all(b, scores, hlo_lowest(b, HLO_F32)));
  boxes = sized_bare(b, sized_fill_all(b, boxes, hlo_scalar(b, HLO_F32, 0)));
  Hlo *state[STATE_COUNT] = {[MOST] = hlo_convert(b, limit, HLO_S32)};
  state[BOXES] =
      onnx_attr_bool(op, "center_point_box", false) ? corners_of_centred(b, boxes) : boxes;
  state[SCORES] = hlo_reshape(b, scores, DIMS(images * classes, count));
  state[OVERLAP_LIMIT] = threshold_input(op, 3, 0);
  state[SCORE_LIMIT] = threshold_input(op, 4, -INFINITY);
  state[CHOSEN] = hlo_full(b, HLO_S32, DIMS(images * classes, most), 0);
  hlo_for(b, images * classes, state, STATE_COUNT, suppress_in_class, &classes);
  Hlo *chosen = onnx_flattened(b, state[CHOSEN]);
  NnSelection real = select_flagged(op, hlo_compare_to(b, HLO_GE, chosen, 0));
  Hlo *rows = hlo_binary_int(b, HLO_DIVIDE, real.positions, most);
  Hlo *positions = hlo_binary_int(b, HLO_MULTIPLY, rows, count);
  positions = hlo_add(b, positions, take(b, chosen, real.positions));
  onnx_set_leading_output(op, 0, nn_coordinates(b, positions, hlo_dims(scores)), 0, real.length);
}

static const OnnxLowering LOWERINGS[] = {
    {"Compress", lower_compress, .since = 9, .inputs = {2, 2}, .attributes = "axis"},
    {"NonMaxSuppression", lower_non_max_suppression, .since = 10, .inputs = {2, 5},
     .attributes = "center_point_box"},
    {"NonZero", lower_non_zero, .since = 9, .inputs = {1, 1}},
    {"Unique", lower_unique, .since = 11, .inputs = {1, 1}, .attributes = "axis sorted"},
};

const OnnxFamily onnx_data_dependent_family = {"Sizes that depend on data", LOWERINGS,
                                               COUNT_OF(LOWERINGS), NULL};
