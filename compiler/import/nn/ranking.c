#include "compiler/import/nn/ranking.h"

#include <inttypes.h>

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

// A pass finds a quicker way than sorting, where the device has one.
static Hlo *sort_by_first(HloBuilder *b, Hlo *const *arrays, int count, HloOpcode extreme) {
  HloBuilder nested = hlo_nested_builder(b, "comes_before");
  Hlo *keys[2] = {0};
  for (int i = 0; i < 2 * count; i++) {
    Hlo *x = hlo_parameter(&nested, hlo_array_shape(hlo_type(arrays[i / 2]), NO_DIMS));
    if (i < 2) keys[i] = x;
  }
  Hlo *before = hlo_compare(&nested, extreme == HLO_MAXIMUM ? HLO_GT : HLO_LT, keys[0], keys[1]);
  return hlo_sort(b, arrays, count, hlo_rank(arrays[0]) - 1, hlo_finish(&nested, before));
}

static Hlo *first_of(HloBuilder *b, Hlo *sorted, int array, int64_t count) {
  Hlo *x = hlo_get_tuple_element(b, sorted, array);
  if (sized_dimension(x, -1) && count == hlo_dim(x, -1)) return x;
  return hlo_slice_in_dim(b, sized_forget(b, x, hlo_rank(x) - 1), hlo_rank(x) - 1, 0, count);
}

static bool has_as_many(HloBuilder *b, const Hlo *x, int64_t count) {
  return nn_check(b, count >= 0 && count <= hlo_dim(x, -1),
                  "cannot take %" PRId64 " of %" PRId64 " elements", count, hlo_dim(x, -1));
}

static Hlo *positions_in_rows(HloBuilder *b, const Hlo *x) {
  return hlo_iota(b, HLO_S32, hlo_dims(x), hlo_rank(x) - 1);
}

Hlo *nn_top_positions(HloBuilder *b, Hlo *x, int64_t count, HloOpcode extreme) {
  if (!has_as_many(b, x, count)) return x;
  Hlo *keys = ordering_keys(b, x);
  return first_of(b, sort_by_first(b, HLO_LIST(keys, positions_in_rows(b, x)), extreme), 1, count);
}

NnTop nn_top(HloBuilder *b, Hlo *x, int64_t count, HloOpcode extreme) {
  if (!has_as_many(b, x, count)) return (NnTop){x, x};
  Hlo *keys = ordering_keys(b, x);
  Hlo *sorted = sort_by_first(b, HLO_LIST(keys, positions_in_rows(b, x), x), extreme);
  Hlo *positions = first_of(b, sorted, 1, count);
  return (NnTop){first_of(b, sorted, 2, count), positions};
}

NnTop nn_top_of_length(HloBuilder *b, Hlo *x, SizedLength length, HloOpcode extreme) {
  if (!length.size && !length.fault && !sized_dimension(x, -1))
    return nn_top(b, x, length.capacity, extreme);
  const int last = hlo_rank(x) - 1;
  x = sized_require_at_least(b, x, last, length);
  const NnTop top = nn_top(b, x, min_int(length.capacity, hlo_dim(x, last)), extreme);
  return (NnTop){sized_cut(b, top.values, last, length), sized_cut(b, top.positions, last, length)};
}

Hlo *nn_ascending_order(HloBuilder *b, Hlo *x) {
  return nn_top_positions(b, x, hlo_dim(x, -1), HLO_MINIMUM);
}

// A binary search that halves the same length for every value, so that it needs no branch.
Hlo *nn_search_sorted(HloBuilder *b, Hlo *sorted, Hlo *values, HloDirection comes_before) {
  Hlo *count =
      hlo_full(b, hlo_dim(sorted, -1) <= INT32_MAX ? HLO_S32 : HLO_S64, hlo_dims(values), 0);
  count = sized_like(b, count, values);
  Hlo *size = sized_dimension(sorted, -1);
  for (int64_t choices = hlo_dim(sorted, -1) + 1; choices > 1; choices -= choices / 2) {
    Hlo *ahead = hlo_binary_int(b, HLO_ADD, count, choices / 2);
    Hlo *element = nn_take_in_rows(b, sorted, hlo_offset(b, ahead, -1));
    // Only `<` is used, so that NaN goes where C++'s lower_bound and upper_bound put it.
    Hlo *advances = comes_before == HLO_LT ? hlo_compare(b, HLO_LT, element, values)
                                           : hlo_not(b, hlo_compare(b, HLO_LT, values, element));
    if (size)
      advances = hlo_and(b, advances,
                         hlo_compare(b, HLO_LE, ahead, hlo_convert(b, size, hlo_type(ahead))));
    count = hlo_select(b, advances, ahead, count);
  }
  return count;
}
