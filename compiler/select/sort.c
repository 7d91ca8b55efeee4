#include "compiler/select/sort.h"

#include "compiler/support/integer.h"

enum {
  RANKED_PER_LANE = 32,
  MOST_RANKED = 512,  // Their two tables are as large as those of narrow digits.
  LEAST_ELEMENTS_IN_A_GROUP = 3,
  LEAST_SHARED_ELEMENTS = 1 << 14,
  MOST_TASKS = 16,
  MOST_SHARED_SCRATCH_BYTES = 16 << 20,
  CACHE_LINE_BYTES = 64,
};

static int64_t reserve(Sort *s, int64_t bytes) {
  const int64_t offset = s->task_bytes;
  s->task_bytes += round_up(bytes, CACHE_LINE_BYTES);
  return offset;
}

// A short run has two tables with an entry for each item. A longer one has one for each digit.
static int64_t count_entries(int64_t capacity, const Device *device) {
  if (capacity <= sort_most_ranked(device)) return 2 * round_up(capacity, SORT_MOST_LANES);
  const int bits =
      capacity >= SORT_LEAST_FOR_WIDE_DIGITS ? SORT_WIDE_DIGIT_BITS : SORT_NARROW_DIGIT_BITS;
  return ceil_div(32, bits) << bits;
}

int64_t sort_most_ranked(const Device *device) {
  return min_int(RANKED_PER_LANE * device_lanes(device, sizeof(int32_t)), MOST_RANKED);
}

static void lay_out_scratch(Sort *s, const Device *device) {
  if (s->method == SORT_BY_MERGING) {
    s->task_bytes = 2 * s->length * device->pointer_bytes;  // The two orders that it goes between.
    return;
  }
  s->capacity = s->method == SORT_BY_DIGITS ? s->length : s->groups + SORT_MOST_LANES;
  reserve(s, (s->capacity + SORT_MOST_LANES) * SORT_ITEM_BYTES);
  s->spare_items = reserve(s, s->capacity * SORT_ITEM_BYTES);
  s->counts = reserve(s, count_entries(s->capacity, device) * (int64_t)sizeof(uint32_t));
  s->group_keys = reserve(s, s->groups * (int64_t)sizeof(int64_t));
}

static void choose_method(Sort *s, const Device *device) {
  if (s->keys.count == 0 || s->length > INT32_MAX) return;
  // With twice as many groups as it wants elements, about 1.4 times as many pass the bound.
  const int64_t groups = 2 * s->count <= 16 ? 16 : round_up(2 * s->count, SORT_MOST_LANES);
  if (s->length >= LEAST_ELEMENTS_IN_A_GROUP * groups) {
    s->method = SORT_BY_SELECTION;
    s->groups = groups;
  } else if (!device_is_microcontroller(device)) {
    s->method = SORT_BY_DIGITS;
  }
}

const Sort *select_cpu_sort(const HloComputation *body, const Hlo *sort, const Device *device,
                            Arena *arena) {
  const HloShape *result = &body->root->shape;
  if (result->type == HLO_TUPLE) result = result->elements;
  const int dimension = (int)sort->dimensions.at[0];
  const int64_t elements = hlo_element_count(sort->operands[0]);
  Sort *s = ARENA_NEW(arena, Sort);
  *s = (Sort){.instruction = sort,
              .method = SORT_BY_MERGING,
              .keys = find_sort_keys(sort->callees[0], arena),
              .dimension = dimension,
              .length = hlo_dim(sort->operands[0], dimension),
              .count = result->dims.at[dimension],
              .tasks = 1};
  if (elements == 0) return s;
  s->rows = elements / s->length;
  choose_method(s, device);
  lay_out_scratch(s, device);
  if (elements >= LEAST_SHARED_ELEMENTS && !device_is_microcontroller(device)) {
    const int64_t most = clamp_int(MOST_SHARED_SCRATCH_BYTES / s->task_bytes, 1, MOST_TASKS);
    s->tasks = ceil_div(s->rows, ceil_div(s->rows, most));
  }
  return s;
}
