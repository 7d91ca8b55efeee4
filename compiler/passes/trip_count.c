#include "compiler/passes/trip_count.h"

#include "compiler/passes/callees.h"
#include "compiler/support/integer.h"

#define UNKNOWN INT64_C(-1)
#define ENDLESS INT64_MAX

enum { MAX_CONJUNCTION_DEPTH = 4 };

// Values stay within 61 bits, so that nothing below overflows.
static bool small_integer(const Hlo *x, int64_t *value) {
  double approximate;
  if (!hlo_type_is(hlo_type(x), HLO_KIND_INTEGER) || !splat_value(x, &approximate)) return false;
  *value = hlo_literal_get_int(splat_literal(x), 0);
  return approximate > -0x1p60 && approximate < 0x1p60;
}

static bool fits(HloType type, int64_t value) {
  int bits = 8 * hlo_type_bytes(type);
  if (hlo_type_is(type, HLO_KIND_UNSIGNED)) return value >= 0 && (bits == 64 || value >> bits == 0);
  return bits == 64 || (value >= -(INT64_C(1) << (bits - 1)) && value < INT64_C(1) << (bits - 1));
}

bool match_counter(const Hlo *loop, const Hlo *x, int64_t *start, int64_t *step) {
  int index = state_index(x);
  if (index < 0 || !small_integer(loop->operands[0]->operands[index], start)) return false;
  const Hlo *next = loop->callees[1]->root->operands[index];
  if ((next->opcode != HLO_ADD && next->opcode != HLO_SUBTRACT) ||
      state_index(next->operands[0]) != index || !small_integer(next->operands[1], step)) {
    return false;
  }
  if (next->opcode == HLO_SUBTRACT) *step = -*step;
  return true;
}

// The least n for which `n * step < distance` is false.
static int64_t steps_below(int64_t distance, int64_t step) {
  if (distance <= 0) return 0;
  return step > 0 ? ceil_div(distance, step) : UNKNOWN;
}

static int64_t steps_while(HloDirection direction, int64_t distance, int64_t step) {
  switch (direction) {
    case HLO_LT:
      return steps_below(distance, step);
    case HLO_LE:
      return steps_below(distance + 1, step);
    case HLO_GT:
      return steps_below(-distance, -step);
    case HLO_GE:
      return steps_below(1 - distance, -step);
    case HLO_NE:
      return step != 0 && distance % step == 0 && distance / step >= 0 ? distance / step : UNKNOWN;
    default:
      return UNKNOWN;
  }
}

static int64_t trips_of_comparison(const Hlo *loop, const Hlo *compare) {
  static const HloDirection mirrored[] = {[HLO_EQ] = HLO_EQ, [HLO_NE] = HLO_NE, [HLO_LT] = HLO_GT,
                                          [HLO_LE] = HLO_GE, [HLO_GT] = HLO_LT, [HLO_GE] = HLO_LE};
  bool is_mirrored = compare->operands[0]->opcode == HLO_CONSTANT;
  const Hlo *counter = compare->operands[is_mirrored], *limit = compare->operands[!is_mirrored];
  HloDirection direction = compare->attributes.comparison.direction;
  int64_t start, step, bound;
  if (!match_counter(loop, counter, &start, &step) || !small_integer(limit, &bound)) return UNKNOWN;
  int64_t trips = steps_while(is_mirrored ? mirrored[direction] : direction, bound - start, step);
  return trips != UNKNOWN && fits(hlo_type(counter), start + trips * step) ? trips : UNKNOWN;
}

// The number of trips after which the predicate is first false.
static int64_t trips_of(const Hlo *loop, const Hlo *predicate, int depth) {
  if (predicate->opcode == HLO_CONSTANT) return is_splat_of(predicate, 0) ? 0 : ENDLESS;
  if (predicate->opcode == HLO_COMPARE) return trips_of_comparison(loop, predicate);
  if (predicate->opcode != HLO_AND || depth == MAX_CONJUNCTION_DEPTH) return UNKNOWN;
  return min_int(trips_of(loop, predicate->operands[0], depth + 1),
                 trips_of(loop, predicate->operands[1], depth + 1));
}

int64_t find_trip_count(const Hlo *loop) {
  int64_t trips = trips_of(loop, loop->callees[0]->root, 0);
  return trips == ENDLESS ? UNKNOWN : trips;
}
