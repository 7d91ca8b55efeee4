#include "compiler/import/nn/suppression.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/sizes/sizes.h"
#include "compiler/support/integer.h"

// A box that is out of the running has a score of -inf.
enum {
  BOXES,
  SCORES,
  OVERLAP_LIMIT,
  SCORE_LIMIT,
  SIGMA,
  CHOSEN,
  CHOSEN_SCORES,
  CHOSEN_COUNT,
  STATE_COUNT
};

// The side of the intersection of x and y along one axis. Either corner may come first.
static Hlo *shared_side(HloBuilder *b, Hlo *x, Hlo *y, int axis) {
  Hlo *low[2], *high[2], *both[] = {x, y};
  for (int i = 0; i < 2; i++) {
    Hlo *first = hlo_matrix_columns(b, both[i], axis, axis + 1);
    Hlo *second = hlo_matrix_columns(b, both[i], axis + 2, axis + 3);
    low[i] = hlo_min(b, first, second);
    high[i] = hlo_max(b, first, second);
  }
  Hlo *end = hlo_min(b, high[0], high[1]), *side = hlo_sub(b, end, hlo_max(b, low[0], low[1]));
  return hlo_max(b, side, hlo_like(b, side, 0));
}

static Hlo *shared_area(HloBuilder *b, Hlo *x, Hlo *y) {
  Hlo *height = shared_side(b, x, y, 0);
  return hlo_mul(b, height, shared_side(b, x, y, 1));
}

static Hlo *intersection_over_union(HloBuilder *b, Hlo *boxes, Hlo *box) {
  Hlo *shared = shared_area(b, boxes, box), *areas = shared_area(b, boxes, boxes);
  Hlo *ratio = hlo_div(b, shared, hlo_sub(b, hlo_add(b, areas, shared_area(b, box, box)), shared));
  ratio = hlo_keep_where(b, hlo_compare_to(b, HLO_GT, shared, 0), ratio);
  return hlo_reshape(b, ratio, DIMS(hlo_dim(boxes, 0)));
}

static Hlo *eliminate_unless(HloBuilder *b, Hlo *stays, Hlo *scores) {
  return hlo_select(b, stays, scores, hlo_lowest(b, hlo_type(scores)));
}

// With a positive sigma, an overlap lowers a score. Otherwise too much of it removes the box.
static Hlo *suppress(HloBuilder *b, Hlo *const *state, Hlo *scores, Hlo *best, bool has_overlaps) {
  Hlo *overlaps =
      has_overlaps
          ? hlo_reshape(b, hlo_matrix_column(b, state[BOXES], best), hlo_dims(scores))
          : intersection_over_union(b, state[BOXES], hlo_matrix_row(b, state[BOXES], best));
  Hlo *decay = hlo_exp(b, hlo_div(b, hlo_scale(b, hlo_square(b, overlaps), -0.5), state[SIGMA]));
  Hlo *hard = eliminate_unless(b, hlo_compare(b, HLO_LE, overlaps, state[OVERLAP_LIMIT]), scores);
  Hlo *soft = hlo_mul(b, scores, decay);
  scores = hlo_select(b, hlo_compare_to(b, HLO_GT, state[SIGMA], 0), soft, hard);
  Hlo *is_other = hlo_compare(b, HLO_NE, hlo_iota(b, HLO_S32, hlo_dims(scores), 0), best);
  return eliminate_unless(b, is_other, scores);
}

static Hlo *record(HloBuilder *b, Hlo *list, Hlo *step, Hlo *is_found, Hlo *value) {
  value = hlo_reshape(b, hlo_keep_where(b, is_found, value), DIMS(1));
  return hlo_dynamic_update_in_dim(b, list, value, 0, step);
}

static void choose_box(HloBuilder *b, Hlo *step, Hlo **state, const void *context) {
  const bool *has_overlaps = context;
  Hlo *qualifies = hlo_compare(b, HLO_GT, state[SCORES], state[SCORE_LIMIT]);
  Hlo *scores = eliminate_unless(b, qualifies, state[SCORES]);
  Hlo *best = hlo_convert(b, nn_position_of_extreme(b, HLO_MAXIMUM, scores, 0), HLO_S32);
  Hlo *score = hlo_reshape(b, hlo_dynamic_slice_in_dim(b, scores, 0, best, 1), NO_DIMS);
  Hlo *is_found = hlo_compare_to(b, HLO_GT, score, -INFINITY);
  state[CHOSEN] = record(b, state[CHOSEN], step, is_found, best);
  state[CHOSEN_SCORES] = record(b, state[CHOSEN_SCORES], step, is_found, score);
  state[CHOSEN_COUNT] = hlo_add(b, state[CHOSEN_COUNT], hlo_convert(b, is_found, HLO_S32));
  state[SCORES] = suppress(b, state, scores, best, *has_overlaps);
}

static void unpack(HloBuilder *b, Hlo *tuple, Hlo **state) {
  for (int i = 0; i < STATE_COUNT; i++) state[i] = hlo_get_tuple_element(b, tuple, i);
}

static void choose_while_any_qualifies(HloBuilder *b, int64_t steps, Hlo **state,
                                       bool has_overlaps) {
  Hlo *initial = hlo_tuple(b, state, STATE_COUNT);
  HloBuilder test = hlo_nested_builder(b, "condition");
  unpack(&test, hlo_parameter(&test, initial->shape), state);
  Hlo *qualifies = hlo_compare(&test, HLO_GT, state[SCORES], state[SCORE_LIMIT]);
  Hlo *has_room = hlo_compare_to(&test, HLO_LT, state[CHOSEN_COUNT], (double)steps);
  hlo_finish(&test, hlo_and(&test, has_room, hlo_reduce_with(&test, HLO_OR, qualifies, DIMS(0))));
  HloBuilder body = hlo_nested_builder(b, "body");
  unpack(&body, hlo_parameter(&body, initial->shape), state);
  choose_box(&body, state[CHOSEN_COUNT], state, &has_overlaps);
  hlo_finish(&body, hlo_tuple(&body, state, STATE_COUNT));
  unpack(b, hlo_while(b, initial, test.computation, body.computation), state);
}

// In place of the boxes there may be their overlaps.
static NnChosenBoxes choose_boxes(HloBuilder *b, Hlo *boxes, Hlo *scores,
                                  const NnSuppression *options, bool has_overlaps) {
  for (int d = 0; d <= has_overlaps; d++) sized_match(b, &boxes, d, &scores, 0);
  int64_t box_count = hlo_dim(scores, 0), steps = min_int(box_count, options->most_chosen);
  nn_check_dims(b, "the boxes", boxes, DIMS(box_count, has_overlaps ? box_count : 4));
  if (scores->sizes) scores = sized_bare(b, sized_fill_all(b, scores, hlo_lowest(b, HLO_F32)));
  boxes = sized_bare(b, boxes);
  Hlo *state[STATE_COUNT] = {[BOXES] = boxes,
                             [SCORES] = scores,
                             [OVERLAP_LIMIT] = options->overlap_limit,
                             [SCORE_LIMIT] = options->score_limit,
                             [SIGMA] = options->sigma};
  state[CHOSEN] = hlo_full(b, HLO_S32, DIMS(options->most_chosen), 0);
  state[CHOSEN_SCORES] = hlo_full(b, HLO_F32, hlo_dims(state[CHOSEN]), 0);
  state[CHOSEN_COUNT] = hlo_scalar(b, HLO_S32, 0);
  if (steps > 0 && options->stops_early) {
    choose_while_any_qualifies(b, steps, state, has_overlaps);
  } else {
    hlo_for(b, steps, state, STATE_COUNT, choose_box, &has_overlaps);
  }
  return (NnChosenBoxes){state[CHOSEN], state[CHOSEN_SCORES], state[CHOSEN_COUNT]};
}

NnChosenBoxes nn_suppress_boxes(HloBuilder *b, Hlo *boxes, Hlo *scores,
                                const NnSuppression *options) {
  return choose_boxes(b, boxes, scores, options, false);
}

NnChosenBoxes nn_suppress_by_overlaps(HloBuilder *b, Hlo *overlaps, Hlo *scores,
                                      const NnSuppression *options) {
  return choose_boxes(b, overlaps, scores, options, true);
}
