// All classes are suppressed in one loop. Each trip takes the best box that is left in any class,
// and visits only that class. So the work grows with the results, and hardly with the classes.
#include "compiler/import/nn/detection.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/ranking.h"

Hlo *nn_decode_boxes(HloBuilder *b, Hlo *offsets, Hlo *anchors) {
  Hlo *sizes = hlo_matrix_columns(b, anchors, 2, 4);
  Hlo *moves = hlo_mul(b, hlo_matrix_columns(b, offsets, 0, 2), sizes);
  Hlo *centres = hlo_add(b, moves, hlo_matrix_columns(b, anchors, 0, 2));
  Hlo *factors = hlo_exp(b, hlo_matrix_columns(b, offsets, 2, 4));
  Hlo *reaches = hlo_scale(b, hlo_mul(b, factors, sizes), 0.5);
  Hlo *low = hlo_sub(b, centres, reaches), *high = hlo_add(b, centres, reaches);
  return hlo_concatenate(b, HLO_LIST(low, high), 1);
}

// A box or a class that is out of the running has a score of -inf.
enum {
  CORNERS,      // [classes or 1, 4, n], so that vectors run along the boxes.
  SCORES,       // [classes, n]
  BEST_SCORES,  // Of each class.
  CLASS_COUNTS,
  OVERLAP_LIMIT,
  CHOSEN_SCORES,
  CHOSEN_CLASSES,
  CHOSEN_POSITIONS,
  CHOSEN_COUNT,
  STATE_COUNT
};

// Along the first dimension, which the entry lacks.
static Hlo *entry_at(HloBuilder *b, Hlo *list, Hlo *index) {
  Dims dims = dims_slice(hlo_dims(list), 1, hlo_rank(list));
  return hlo_reshape(b, hlo_dynamic_slice_in_dim(b, list, 0, index, 1), dims);
}

static Hlo *with_entry(HloBuilder *b, Hlo *list, Hlo *index, Hlo *entry) {
  entry = hlo_reshape(b, entry, dims_concat(DIMS(1), hlo_dims(entry)));
  return hlo_dynamic_update_in_dim(b, list, entry, 0, index);
}

typedef struct Extent {
  Hlo *low, *high;
} Extent;

// Either corner may come first.
static Extent extent_of(HloBuilder *b, Hlo *corners, int axis) {
  Hlo *first = hlo_slice_in_dim(b, corners, 0, axis, axis + 1);
  Hlo *second = hlo_slice_in_dim(b, corners, 0, axis + 2, axis + 3);
  Hlo *low = hlo_min(b, first, second);
  return (Extent){low, hlo_max(b, first, second)};
}

// The intersection over union of each box with one of them. It is NaN if both are empty.
static Hlo *overlaps_with(HloBuilder *b, Hlo *corners, Hlo *position) {
  Hlo *chosen = hlo_matrix_column(b, corners, position);
  Hlo *areas = hlo_scalar(b, HLO_F32, 1), *chosen_area = areas, *shared = areas;
  for (int axis = 0; axis < 2; axis++) {
    Extent each = extent_of(b, corners, axis), one = extent_of(b, chosen, axis);
    Hlo *end = hlo_min(b, each.high, one.high);
    Hlo *side = hlo_sub(b, end, hlo_max(b, each.low, one.low));
    shared = hlo_mul(b, shared, hlo_max(b, side, hlo_scalar(b, HLO_F32, 0)));
    areas = hlo_mul(b, areas, hlo_sub(b, each.high, each.low));
    chosen_area = hlo_mul(b, chosen_area, hlo_sub(b, one.high, one.low));
  }
  Hlo *ratios = hlo_div(b, shared, hlo_sub(b, hlo_add(b, areas, chosen_area), shared));
  return hlo_reshape(b, ratios, DIMS(hlo_dim(corners, 1)));
}

static Hlo *position_of_best(HloBuilder *b, Hlo *scores) {
  return hlo_convert(b, nn_position_of_extreme(b, HLO_MAXIMUM, scores, 0), HLO_S32);
}

static Hlo *best_of(HloBuilder *b, Hlo *scores) {
  return hlo_reduce_with(b, HLO_MAXIMUM, scores, DIMS(hlo_rank(scores) - 1));
}

static void choose_box(HloBuilder *b, Hlo **state, int64_t most_in_class) {
  Hlo *label = position_of_best(b, state[BEST_SCORES]), *step = state[CHOSEN_COUNT];
  Hlo *scores = entry_at(b, state[SCORES], label), *position = position_of_best(b, scores);
  state[CHOSEN_SCORES] = with_entry(b, state[CHOSEN_SCORES], step, best_of(b, state[BEST_SCORES]));
  state[CHOSEN_CLASSES] = with_entry(b, state[CHOSEN_CLASSES], step, label);
  state[CHOSEN_POSITIONS] = with_entry(b, state[CHOSEN_POSITIONS], step, position);
  state[CHOSEN_COUNT] = hlo_offset(b, step, 1);

  // The index is clamped, so shared boxes need no case of their own.
  Hlo *overlaps = overlaps_with(b, entry_at(b, state[CORNERS], label), position);
  Hlo *is_chosen = hlo_compare(b, HLO_EQ, hlo_iota(b, HLO_S32, hlo_dims(scores), 0), position);
  Hlo *is_covered = hlo_compare(b, HLO_GT, overlaps, state[OVERLAP_LIMIT]);
  scores = hlo_except(b, scores, hlo_or(b, is_chosen, is_covered), -INFINITY);
  state[SCORES] = with_entry(b, state[SCORES], label, scores);

  Hlo *count = hlo_offset(b, entry_at(b, state[CLASS_COUNTS], label), 1);
  Hlo *is_full = hlo_compare_to(b, HLO_GE, count, (double)most_in_class);
  Hlo *next_best = hlo_except(b, best_of(b, scores), is_full, -INFINITY);
  state[CLASS_COUNTS] = with_entry(b, state[CLASS_COUNTS], label, count);
  state[BEST_SCORES] = with_entry(b, state[BEST_SCORES], label, next_best);
}

static void unpack(HloBuilder *b, Hlo *tuple, Hlo **state) {
  for (int i = 0; i < STATE_COUNT; i++) state[i] = hlo_get_tuple_element(b, tuple, i);
}

static void choose_boxes(HloBuilder *b, Hlo **state, const NnDetector *options) {
  Hlo *initial = hlo_tuple(b, state, STATE_COUNT);
  HloBuilder test = hlo_nested_builder(b, "condition");
  unpack(&test, hlo_parameter(&test, initial->shape), state);
  Hlo *has_box = hlo_compare_to(&test, HLO_GT, best_of(&test, state[BEST_SCORES]), -INFINITY);
  Hlo *has_room = hlo_compare_to(&test, HLO_LT, state[CHOSEN_COUNT], (double)options->most_in_all);
  hlo_finish(&test, hlo_and(&test, has_box, has_room));
  HloBuilder body = hlo_nested_builder(b, "body");
  unpack(&body, hlo_parameter(&body, initial->shape), state);
  choose_box(&body, state, options->most_in_class);
  hlo_finish(&body, hlo_tuple(&body, state, STATE_COUNT));
  unpack(b, hlo_while(b, initial, test.computation, body.computation), state);
}

Hlo *nn_keep_detected(HloBuilder *b, Hlo *list, Hlo *count) {
  Hlo *is_detected = hlo_compare(b, HLO_LT, hlo_iota(b, HLO_S32, hlo_dims(list), 0), count);
  return hlo_keep_where(b, is_detected, list);
}

static NnDetections no_detections(HloBuilder *b, Dims batch, int64_t length) {
  Dims list = dims_concat(batch, DIMS(length));
  NnDetections none = {.boxes = hlo_full(b, HLO_F32, dims_concat(list, DIMS(4)), 0)};
  none.scores = hlo_full(b, HLO_F32, list, 0);
  none.classes = none.positions = hlo_full(b, HLO_S32, list, 0);
  none.count = hlo_full(b, HLO_S32, batch, 0);
  return none;
}

static bool check_operands(HloBuilder *b, const Hlo *boxes, const Hlo *scores, int rank) {
  if (!nn_check(b, hlo_rank(scores) == rank, "the scores must have %d dimensions", rank))
    return false;
  nn_check(b, hlo_type(boxes) == HLO_F32 && hlo_type(scores) == HLO_F32,
           "the boxes and the scores must be f32");
  Dims dims = hlo_dims(scores);
  if (hlo_dim(boxes, rank - 1) == 1) dims.at[rank - 1] = 1;
  return nn_check_dims(b, "the boxes", boxes, dims_concat(dims, DIMS(4)));
}

static Hlo *chosen_boxes(HloBuilder *b, Hlo *boxes, const NnDetections *found) {
  int64_t sets = hlo_dim(boxes, 1);
  Hlo *rows = hlo_binary_int(b, HLO_MULTIPLY, hlo_convert(b, found->positions, HLO_S64), sets);
  if (sets > 1) rows = hlo_add(b, rows, hlo_convert(b, found->classes, HLO_S64));
  boxes = hlo_reshape(b, boxes, DIMS(hlo_dim(boxes, 0) * sets, 4));
  return nn_keep_detected(b, hlo_take(b, boxes, rows, 0), found->count);
}

NnDetections nn_detect(HloBuilder *b, Hlo *boxes, Hlo *scores, const NnDetector *options) {
  NnDetections found = no_detections(b, NO_DIMS, options->most_in_all);
  if (!check_operands(b, boxes, scores, 2)) return found;
  if (hlo_element_count(scores) == 0 || options->most_in_all == 0 || options->most_in_class == 0)
    return found;
  Hlo *qualifies = hlo_compare(b, options->qualifies, scores, options->score_limit);
  scores = hlo_select(b, qualifies, scores, hlo_lowest(b, HLO_F32));
  Hlo *state[STATE_COUNT] = {[OVERLAP_LIMIT] = options->overlap_limit,
                             [CHOSEN_SCORES] = found.scores,
                             [CHOSEN_CLASSES] = found.classes,
                             [CHOSEN_POSITIONS] = found.positions,
                             [CHOSEN_COUNT] = found.count};
  state[CORNERS] = hlo_transpose(b, boxes, DIMS(1, 2, 0));
  state[SCORES] = hlo_matrix_transpose(b, scores);
  state[BEST_SCORES] = best_of(b, state[SCORES]);
  state[CLASS_COUNTS] = hlo_full(b, HLO_S32, DIMS(hlo_dim(scores, 1)), 0);
  choose_boxes(b, state, options);
  found = (NnDetections){.scores = state[CHOSEN_SCORES],
                         .classes = state[CHOSEN_CLASSES],
                         .positions = state[CHOSEN_POSITIONS],
                         .count = state[CHOSEN_COUNT]};
  found.boxes = chosen_boxes(b, boxes, &found);
  return found;
}

// The state of the loop over a batch. The fields of NnDetections follow it, in order.
enum { BATCH_BOXES, BATCH_SCORES, BATCH_OVERLAP_LIMIT, BATCH_SCORE_LIMIT, BATCH_RESULTS };

static void detect_in_image(HloBuilder *b, Hlo *image, Hlo **state, const void *context) {
  NnDetector options = *(const NnDetector *)context;
  options.overlap_limit = state[BATCH_OVERLAP_LIMIT];
  options.score_limit = state[BATCH_SCORE_LIMIT];
  Hlo *boxes = entry_at(b, state[BATCH_BOXES], image);
  NnDetections found = nn_detect(b, boxes, entry_at(b, state[BATCH_SCORES], image), &options);
  Hlo *results[] = {found.boxes, found.scores, found.classes, found.positions, found.count};
  for (int i = 0; i < COUNT_OF(results); i++) {
    state[BATCH_RESULTS + i] = with_entry(b, state[BATCH_RESULTS + i], image, results[i]);
  }
}

NnDetections nn_detect_in_batch(HloBuilder *b, Hlo *boxes, Hlo *scores, const NnDetector *options) {
  int64_t images = hlo_dim(scores, 0);
  NnDetections none = no_detections(b, DIMS(images), options->most_in_all);
  if (!check_operands(b, boxes, scores, 3) || images == 0) return none;
  Hlo *state[] = {boxes,      scores,      options->overlap_limit, options->score_limit,
                  none.boxes, none.scores, none.classes,           none.positions,
                  none.count};
  hlo_for(b, images, state, COUNT_OF(state), detect_in_image, options);
  Hlo **results = state + BATCH_RESULTS;
  return (NnDetections){results[0], results[1], results[2], results[3], results[4]};
}
