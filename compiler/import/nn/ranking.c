#include "compiler/import/nn/ranking.h"

#include <inttypes.h>
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/support/integer.h"

// Two plain reductions vectorise, which one over pairs of value and position does not.
Hlo *nn_position_of_extreme(HloBuilder *b, HloOpcode extreme, Hlo *x, int axis) {
  HloType type = hlo_dim(x, axis) <= INT32_MAX ? HLO_S32 : HLO_S64;
  Hlo *best = hlo_broadcast(b, hlo_reduce_with(b, extreme, x, DIMS(axis)), hlo_dims(x),
                            dims_complement(hlo_rank(x), DIMS(axis)));
  Hlo *candidates = hlo_select(b, hlo_compare(b, HLO_EQ, x, best),
                               hlo_iota(b, type, hlo_dims(x), axis), hlo_highest(b, type));
  return hlo_reduce_with(b, HLO_MINIMUM, candidates, DIMS(axis));
}

Hlo *nn_arg_extreme(HloBuilder *b, HloOpcode extreme, Hlo *x, int axis) {
  nn_check(b, hlo_dim(x, axis) > 0, "dimension %d is empty", axis);
  if (hlo_type_is(hlo_type(x), HLO_KIND_FLOAT)) {
    x = hlo_select(b, hlo_is_nan(b, x), hlo_identity_of(b, extreme, hlo_type(x)), x);
  }
  return nn_position_of_extreme(b, extreme, x, axis);
}

Hlo *nn_take_in_rows(HloBuilder *b, Hlo *x, Hlo *positions) {
  return nn_gather(b, x, positions, hlo_rank(x) - 1, hlo_rank(x) - 1);
}

// Integers in the order of x, with both zeros alike and NaN above infinity.
static Hlo *ordering_keys(HloBuilder *b, Hlo *x) {
  if (!hlo_type_is(hlo_type(x), HLO_KIND_FLOAT)) return x;
  x = hlo_widen(b, x);
  Hlo *bits = hlo_bits(b, x, HLO_KIND_SIGNED);
  Hlo *highest = hlo_highest(b, hlo_type(bits));
  Hlo *keys = hlo_negate_where(b, hlo_and(b, bits, highest), hlo_compare_to(b, HLO_LT, bits, 0));
  return hlo_select(b, hlo_is_nan(b, x), highest, keys);
}

static Hlo *first_by_sorting(HloBuilder *b, Hlo *keys, int64_t count, HloOpcode extreme) {
  int last = hlo_rank(keys) - 1;
  HloBuilder nested = hlo_nested_builder(b, "comes_before");
  HloShape key = hlo_array_shape(hlo_type(keys), NO_DIMS);
  Hlo *x = hlo_parameter(&nested, key);
  Hlo *y = hlo_parameter(&nested, key);
  for (int i = 0; i < 2; i++) hlo_parameter(&nested, hlo_array_shape(HLO_S32, NO_DIMS));
  Hlo *before = hlo_compare(&nested, extreme == HLO_MAXIMUM ? HLO_GT : HLO_LT, x, y);
  Hlo *positions = hlo_iota(b, HLO_S32, hlo_dims(keys), last);
  Hlo *sorted = hlo_sort(b, HLO_LIST(keys, positions), last, hlo_finish(&nested, before));
  return hlo_slice_in_dim(b, hlo_get_tuple_element(b, sorted, 1), last, 0, count);
}

// Sorts only a part of a long row: the first `count` elements are all in the `count` chunks whose
// own best elements come first.
static Hlo *first_by_chunks(HloBuilder *b, Hlo *keys, int64_t count, HloOpcode extreme) {
  int last = hlo_rank(keys) - 1;
  Dims batch = dims_slice(hlo_dims(keys), 0, last);
  int64_t length = hlo_dim(keys, last);
  int64_t size = (int64_t)sqrt((double)length / (double)count), chunks = ceil_div(length, size);
  keys = hlo_pad_in_dim(b, keys, hlo_identity_of(b, extreme, hlo_type(keys)), last, 0,
                        chunks * size - length);
  keys = hlo_reshape(b, keys, dims_concat(batch, DIMS(chunks, size)));
  Hlo *chosen =
      first_by_sorting(b, hlo_reduce_with(b, extreme, keys, DIMS(last + 1)), count, extreme);
  // Back in their own order, so that ties still go to the first.
  chosen = nn_take_in_rows(b, chosen, first_by_sorting(b, chosen, count, HLO_MINIMUM));
  Hlo *candidates = hlo_reshape(b, nn_gather(b, keys, chosen, last, last),
                                dims_concat(batch, DIMS(count * size)));
  Hlo *best = first_by_sorting(b, candidates, count, extreme);
  Hlo *chunk = nn_take_in_rows(b, chosen, hlo_binary_int(b, HLO_DIVIDE, best, size));
  return hlo_add(b, hlo_binary_int(b, HLO_MULTIPLY, chunk, size),
                 hlo_binary_int(b, HLO_REMAINDER, best, size));
}

// Takes the greatest `count` times, each time replacing it with a key that no element has.
static Hlo *greatest_by_selection(HloBuilder *b, Hlo *keys, int64_t count) {
  int last = hlo_rank(keys) - 1;
  Dims column = hlo_dims(keys);
  column.at[last] = 1;
  Hlo *positions = hlo_iota(b, HLO_S32, hlo_dims(keys), last);
  Hlo **taken = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0; i < count; i++) {
    taken[i] = hlo_reshape(b, nn_position_of_extreme(b, HLO_MAXIMUM, keys, last), column);
    keys = hlo_select(b, hlo_compare(b, HLO_EQ, positions, taken[i]), hlo_lowest(b, hlo_type(keys)),
                      keys);
  }
  return hlo_concatenate(b, taken, (int)count, last);
}

Hlo *nn_top_positions(HloBuilder *b, Hlo *x, int64_t count, HloOpcode extreme) {
  // Up to here, vectorised passes over a row cost less than sorting it.
  enum { MAX_SELECTED = 8 };
  // How much longer than the result a row must be for chunks to pay.
  enum { MIN_CHUNKED_RATIO = 16 };
  if (!nn_check(b, count >= 0 && count <= hlo_dim(x, -1),
                "cannot take %" PRId64 " of %" PRId64 " elements", count, hlo_dim(x, -1))) {
    return x;
  }
  Hlo *keys = ordering_keys(b, x);
  bool has_spare_key = hlo_type_is(hlo_type(x), HLO_KIND_FLOAT);
  if (extreme == HLO_MAXIMUM && count >= 1 && count <= (has_spare_key ? MAX_SELECTED : 1)) {
    return greatest_by_selection(b, keys, count);
  }
  if (count >= 1 && count <= hlo_dim(x, -1) / MIN_CHUNKED_RATIO) {
    return first_by_chunks(b, keys, count, extreme);
  }
  return first_by_sorting(b, keys, count, extreme);
}

Hlo *nn_ascending_order(HloBuilder *b, Hlo *x) {
  return nn_top_positions(b, x, hlo_dim(x, -1), HLO_MINIMUM);
}

// A binary search that halves the same length for every value, so that it needs no branch.
Hlo *nn_search_sorted(HloBuilder *b, Hlo *sorted, Hlo *values, HloDirection comes_before) {
  Hlo *count =
      hlo_full(b, hlo_dim(sorted, -1) <= INT32_MAX ? HLO_S32 : HLO_S64, hlo_dims(values), 0);
  for (int64_t choices = hlo_dim(sorted, -1) + 1; choices > 1; choices -= choices / 2) {
    Hlo *ahead = hlo_binary_int(b, HLO_ADD, count, choices / 2);
    Hlo *element = nn_take_in_rows(b, sorted, hlo_offset(b, ahead, -1));
    // Only `<` is used, so that NaN goes where C++'s lower_bound and upper_bound put it.
    Hlo *advances = comes_before == HLO_LT ? hlo_compare(b, HLO_LT, element, values)
                                           : hlo_not(b, hlo_compare(b, HLO_LT, values, element));
    count = hlo_select(b, advances, ahead, count);
  }
  return count;
}
