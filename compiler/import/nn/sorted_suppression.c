// Takes the boxes that qualify in order of score, and compares each with those chosen so far. These
// lie in chunks, coordinate by coordinate, so a comparison is in vectors and ends at the first
// chunk that holds too close a box. An empty place holds a box without area, which overlaps
// nothing.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/nn/selection.h"
#include "compiler/import/nn/suppression.h"
#include "compiler/import/sizes/sizes.h"
#include "compiler/support/integer.h"

enum { MOST_IN_A_CHUNK = 128 };
enum { LOW_Y, LOW_X, HIGH_Y, HIGH_X, AREA, FIELD_COUNT };

// What the two loops carry. The candidates are [n, fields], and the kept [chunks, fields, chunk].
enum { KEPT, KEPT_COUNT, LIMIT, NEXT, CANDIDATES, CANDIDATE_COUNT, CHOSEN, OUTER_COUNT };
enum { BOX = NEXT + 1, IS_FREE, INNER_COUNT };

typedef Hlo *Test(HloBuilder *b, Hlo **state);
typedef void Step(HloBuilder *b, Hlo **state);

static void unpack(HloBuilder *b, Hlo *tuple, Hlo **state, int count) {
  for (int i = 0; i < count; i++) state[i] = hlo_get_tuple_element(b, tuple, i);
}

static void repeat_while(HloBuilder *b, Hlo **state, int count, Test *goes_on, Step *step) {
  Hlo *initial = hlo_tuple(b, state, count);
  HloBuilder test = hlo_nested_builder(b, "condition"), body = hlo_nested_builder(b, "body");
  unpack(&test, hlo_parameter(&test, initial->shape), state, count);
  hlo_finish(&test, goes_on(&test, state));
  unpack(&body, hlo_parameter(&body, initial->shape), state, count);
  step(&body, state);
  state[NEXT] = hlo_offset(&body, state[NEXT], 1);
  hlo_finish(&body, hlo_tuple(&body, state, count));
  unpack(b, hlo_while(b, initial, test.computation, body.computation), state, count);
}

static Hlo *field(HloBuilder *b, Hlo *boxes, int index) {
  return hlo_slice_in_dim(b, boxes, 1, index, index + 1);
}

// Either corner may come first.
static Hlo *with_fields(HloBuilder *b, Hlo *boxes) {
  Hlo *first = hlo_matrix_columns(b, boxes, 0, 2), *second = hlo_matrix_columns(b, boxes, 2, 4);
  Hlo *low = hlo_min(b, first, second), *high = hlo_max(b, first, second);
  Hlo *sides = hlo_sub(b, high, low), *height = field(b, sides, 0);
  return hlo_concatenate(b, HLO_LIST(low, high, hlo_mul(b, height, field(b, sides, 1))), 1);
}

static Hlo *shared_side(HloBuilder *b, Hlo *x, Hlo *y, int low, int high) {
  Hlo *fields[] = {field(b, x, high), field(b, y, high), field(b, x, low), field(b, y, low)};
  Hlo *end = hlo_min(b, fields[0], fields[1]);
  Hlo *side = hlo_sub(b, end, hlo_max(b, fields[2], fields[3]));
  return hlo_keep_where(b, hlo_compare_to(b, HLO_GT, side, 0), side);
}

static Hlo *has_chunks_left(HloBuilder *b, Hlo **state) {
  Hlo *seen = hlo_binary_int(b, HLO_MULTIPLY, state[NEXT], hlo_dim(state[KEPT], 2));
  return hlo_and(b, state[IS_FREE], hlo_compare(b, HLO_LT, seen, state[KEPT_COUNT]));
}

static void compare_with_chunk(HloBuilder *b, Hlo **state) {
  Hlo *chunk = hlo_dynamic_slice_in_dim(b, state[KEPT], 0, state[NEXT], 1), *box = state[BOX];
  Hlo *height = shared_side(b, chunk, box, LOW_Y, HIGH_Y);
  Hlo *shared = hlo_mul(b, height, shared_side(b, chunk, box, LOW_X, HIGH_X));
  Hlo *areas = field(b, chunk, AREA);
  Hlo *ratio = hlo_div(b, shared, hlo_sub(b, hlo_add(b, areas, field(b, box, AREA)), shared));
  ratio = hlo_keep_where(b, hlo_compare_to(b, HLO_GT, shared, 0), ratio);
  Hlo *is_close = hlo_convert(b, hlo_compare(b, HLO_GT, ratio, state[LIMIT]), HLO_S32);
  state[IS_FREE] =
      hlo_compare_to(b, HLO_EQ, hlo_reduce_with(b, HLO_OR, is_close, DIMS(0, 1, 2)), 0);
}

static Hlo *has_candidates_and_room(HloBuilder *b, Hlo **state) {
  Hlo *has_room = hlo_compare_to(b, HLO_LT, state[KEPT_COUNT], (double)hlo_dim(state[CHOSEN], 0));
  return hlo_and(b, has_room, hlo_compare(b, HLO_LT, state[NEXT], state[CANDIDATE_COUNT]));
}

static void try_candidate(HloBuilder *b, Hlo **state) {
  Hlo *box =
      hlo_reshape(b, hlo_matrix_row(b, state[CANDIDATES], state[NEXT]), DIMS(1, FIELD_COUNT, 1));
  Hlo *zero = hlo_scalar_int(b, HLO_S32, 0), *count = state[KEPT_COUNT];
  Hlo *inner[INNER_COUNT] = {state[KEPT], count, state[LIMIT],
                             zero,        box,   hlo_scalar(b, HLO_PRED, 1)};
  repeat_while(b, inner, INNER_COUNT, has_chunks_left, compare_with_chunk);
  const int64_t chunk = hlo_dim(state[KEPT], 2);
  Hlo *place[] = {hlo_binary_int(b, HLO_DIVIDE, count, chunk), zero,
                  hlo_binary_int(b, HLO_REMAINDER, count, chunk)};
  state[KEPT] =
      hlo_dynamic_update_slice(b, inner[KEPT], hlo_keep_where(b, inner[IS_FREE], box), place);
  state[CHOSEN] =
      hlo_dynamic_update_in_dim(b, state[CHOSEN], hlo_reshape(b, state[NEXT], DIMS(1)), 0, count);
  state[KEPT_COUNT] = hlo_add(b, count, hlo_convert(b, inner[IS_FREE], HLO_S32));
}

// Zeros follow the first `count`.
static Hlo *take_chosen(HloBuilder *b, Hlo *x, Hlo *chosen, Hlo *count) {
  Hlo *is_chosen = hlo_compare(b, HLO_LT, hlo_iota(b, HLO_S32, hlo_dims(chosen), 0), count);
  return hlo_keep_where(b, is_chosen, nn_gather(b, sized_bare(b, x), chosen, 0, 0));
}

NnChosenBoxes nn_suppress_sorted_boxes(HloBuilder *b, Hlo *boxes, Hlo *scores,
                                       const NnSuppression *options) {
  sized_match(b, &boxes, 0, &scores, 0);
  const int64_t most = options->most_chosen, chunk = min_int(most, MOST_IN_A_CHUNK);
  nn_check_dims(b, "the boxes", boxes, DIMS(hlo_dim(scores, 0), 4));
  if (hlo_failed(b) || most == 0 || hlo_dim(scores, 0) < 2)
    return nn_suppress_boxes(b, boxes, scores, options);
  const NnSelection qualified =
      nn_select_flagged(b, hlo_compare(b, HLO_GT, scores, options->score_limit));
  Hlo *positions = sized_first(b, qualified.positions, 0, qualified.length);
  if (hlo_dim(positions, 0) == 0) return nn_suppress_boxes(b, boxes, scores, options);
  const NnTop ranked =
      nn_top(b, nn_gather(b, scores, positions, 0, 0), hlo_dim(positions, 0), HLO_MAXIMUM);
  positions = nn_gather(b, positions, ranked.positions, 0, 0);
  Hlo *candidates = with_fields(b, nn_gather(b, boxes, positions, 0, 0));
  Hlo *zero = hlo_scalar_int(b, HLO_S32, 0);
  Hlo *state[OUTER_COUNT] = {
      [KEPT] = hlo_full(b, HLO_F32, DIMS(ceil_div(most, chunk), FIELD_COUNT, chunk), 0),
      [KEPT_COUNT] = zero,
      [LIMIT] = options->overlap_limit,
      [NEXT] = zero,
      [CANDIDATE_COUNT] = qualified.length};
  state[CANDIDATES] = sized_bare(b, sized_fill_all(b, candidates, hlo_scalar(b, HLO_F32, 0)));
  state[CHOSEN] = hlo_full(b, HLO_S32, DIMS(most), 0);
  repeat_while(b, state, OUTER_COUNT, has_candidates_and_room, try_candidate);
  Hlo *indices = take_chosen(b, positions, state[CHOSEN], state[KEPT_COUNT]);
  return (NnChosenBoxes){indices, take_chosen(b, ranked.values, state[CHOSEN], state[KEPT_COUNT]),
                         state[KEPT_COUNT]};
}
