// A key is hidden from a query if a score of 0 would give a logit of at most HLO_HIDING_LOGIT. That
// needs no knowledge of how a model spells its mask, but the mask must not look at the scores.
//
// The logits have an element for each head, query and key, but a mask is mostly a broadcast of far
// fewer. So the walk goes down from the logits for as long as only one operand varies, and applies
// the arithmetic that it passed to the small array at which it stops. If that array compares the
// key's number with a bound, the count follows from the bound, in a time that ignores the keys.
#include "compiler/passes/shown_keys.h"

#include "compiler/hlo/formula.h"
#include "compiler/hlo/limits.h"
#include "compiler/passes/caches.h"
#include "compiler/passes/patterns.h"

enum { MOST_DEPTH = 48 };

typedef struct Descent {
  HloBuilder *b;
  const AttentionPattern *pattern;
  Map scalars, rebuilt;
  const Hlo *passed[MOST_DEPTH];  // The elementwise instructions above the mask, the last first.
  int passed_count;
  Hlo *mask;
  ElementRun keys;  // In the mask.
} Descent;

// The one value that x has where all scores are 0, or null.
static Hlo *as_scalar(Descent *d, Hlo *x, int depth) {
  if (x == d->pattern->scores) return hlo_scalar_like(d->b, x, 0);
  if (hlo_element_count(x) == 1) return hlo_reshape(d->b, x, NO_DIMS);
  if (depth == MOST_DEPTH) return NULL;
  if (is_rearranged(x)) return as_scalar(d, x->operands[0], depth + 1);
  if (!hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) return NULL;
  Hlo *known = map_get_pointer(&d->scalars, x);
  if (known != NULL) return known != x ? known : NULL;
  map_put_pointer(&d->scalars, x, x);
  Hlo **operands = copy_operands(d->b, x);
  for (int k = 0; k < x->operand_count; ++k) {
    operands[k] = as_scalar(d, operands[k], depth + 1);
    if (operands[k] == NULL) return NULL;
  }
  known = hlo_clone(d->b, x, operands);
  map_put_pointer(&d->scalars, x, known);
  return known;
}

static Hlo *only_varying_operand(Descent *d, const Hlo *x) {
  Hlo *varying = NULL;
  for (int k = 0; k < x->operand_count; ++k) {
    if (as_scalar(d, x->operands[k], 0) != NULL) continue;
    if (varying != NULL && varying != x->operands[k]) return NULL;
    varying = x->operands[k];
  }
  return varying;
}

static bool compares_indices(const Hlo *x) {
  return x->opcode == HLO_COMPARE &&
         (hlo_type(x->operands[0]) == HLO_S32 || hlo_type(x->operands[0]) == HLO_S64);
}

static void descend(Descent *d) {
  for (int i = 0; i < MOST_DEPTH && d->keys.stride != REPEATED_RUN && !compares_indices(d->mask);
       ++i) {
    const ElementRun keys = run_in_operand(d->mask, d->keys);
    Hlo *next = keys.stride != BROKEN_RUN ? only_varying_operand(d, d->mask) : NULL;
    if (next == NULL) return;
    if (!is_rearranged(d->mask)) d->passed[d->passed_count++] = d->mask;
    d->mask = next;
    d->keys = keys;
  }
}

static Hlo *with_scores_of_zero(Descent *d, Hlo *x) {
  const HloVector members = d->pattern->members;
  map_put_pointer(&d->rebuilt, members.at[0], hlo_like(d->b, members.at[0], 0));
  for (int i = 1; i < members.count && members.at[i]->position <= x->position; ++i) {
    Hlo **operands = copy_operands(d->b, members.at[i]);
    for (int k = 0; k < members.at[i]->operand_count; ++k) {
      Hlo *rebuilt = map_get_pointer(&d->rebuilt, operands[k]);
      if (rebuilt != NULL) operands[k] = rebuilt;
    }
    map_put_pointer(&d->rebuilt, members.at[i], hlo_clone(d->b, members.at[i], operands));
  }
  Hlo *rebuilt = map_get_pointer(&d->rebuilt, x);
  return rebuilt != NULL ? rebuilt : x;
}

// Of keys at which the mask has those values.
static Hlo *is_hidden(Descent *d, Hlo *x) {
  for (int i = d->passed_count - 1; i >= 0; --i) {
    Hlo **operands = copy_operands(d->b, d->passed[i]);
    for (int k = 0; k < d->passed[i]->operand_count; ++k) {
      Hlo *scalar = as_scalar(d, operands[k], 0);
      operands[k] = scalar != NULL ? hlo_broadcast_to(d->b, scalar, hlo_dims(x)) : x;
    }
    x = hlo_clone(d->b, d->passed[i], operands);
  }
  return hlo_compare_to(d->b, HLO_LE, hlo_convert(d->b, x, HLO_F32), HLO_HIDING_LOGIT);
}

// As three dimensions, of which the second has the keys.
static Hlo *around_keys(const Descent *d, Hlo *x) {
  const int64_t outer = hlo_element_count(x) / (d->keys.length * d->keys.stride);
  return hlo_reshape(d->b, x, DIMS(outer, d->keys.length, d->keys.stride));
}

typedef enum Course { CONSTANT, COUNTS_KEYS, UNKNOWN } Course;

// How x changes from key to key.
static Course course_of(const Hlo *x, ElementRun keys) {
  for (int i = 0; i < MOST_DEPTH && keys.stride > 0; ++i, x = x->operands[0]) {
    if (x->opcode == HLO_IOTA) {
      const ElementRun own = run_along(x, x->dimensions.at[0]);
      return own.stride == keys.stride && own.length == keys.length ? COUNTS_KEYS : UNKNOWN;
    }
    if (!is_rearranged(x)) return UNKNOWN;
    keys = run_in_operand(x, keys);
  }
  return keys.stride == REPEATED_RUN ? CONSTANT : UNKNOWN;
}

// Null unless the mask compares the keys' numbers with a bound.
static Hlo *count_from_bound(Descent *d) {
  HloBuilder *b = d->b;
  const Hlo *x = d->mask;
  if (!compares_indices(x)) return NULL;
  const HloDirection direction = x->attributes.comparison.direction;
  const int key_side = course_of(x->operands[1], d->keys) == COUNTS_KEYS;
  if (direction == HLO_EQ || direction == HLO_NE ||
      course_of(x->operands[key_side], d->keys) != COUNTS_KEYS ||
      course_of(x->operands[1 - key_side], d->keys) != CONSTANT) {
    return NULL;
  }
  const bool holds_for_late_keys = (direction == HLO_GT || direction == HLO_GE) == (key_side == 0);
  const bool holds_at_bound = direction == HLO_LE || direction == HLO_GE;
  const int64_t more = holds_at_bound != holds_for_late_keys;  // The bound is an early key.
  Hlo *bounds = hlo_slice_in_dim(b, around_keys(d, x->operands[1 - key_side]), 1, 0, 1);
  Hlo *last = hlo_element_count(bounds) > 1 ? hlo_reduce_with(b, HLO_MAXIMUM, bounds, DIMS(0, 1, 2))
                                            : hlo_reshape(b, bounds, NO_DIMS);
  last = hlo_binary_int(b, HLO_MINIMUM, hlo_binary_int(b, HLO_MAXIMUM, last, -more),
                        d->keys.length - more);
  return hlo_select(b, is_hidden(d, hlo_scalar_int(b, HLO_PRED, holds_for_late_keys)),
                    hlo_binary_int(b, HLO_ADD, hlo_convert(b, last, HLO_S32), more),
                    hlo_scalar_int(b, HLO_S32, d->keys.length));
}

static Hlo *count_from_elements(Descent *d) {
  HloBuilder *b = d->b;
  Hlo *hidden = is_hidden(d, around_keys(d, with_scores_of_zero(d, d->mask)));
  Hlo *counts = hlo_binary_int(b, HLO_ADD, hlo_iota(b, HLO_S32, hlo_dims(hidden), 1), 1);
  return hlo_reduce_with(b, HLO_MAXIMUM, hlo_except(b, counts, hidden, 0), DIMS(0, 1, 2));
}

// Whether what x does to the scores in those operands leaves a hidden key hidden.
static bool keeps_hiding(const Hlo *x, const bool *has_scores) {
  switch (x->opcode) {
    case HLO_ADD:
    case HLO_CLAMP:
    case HLO_CONVERT:
    case HLO_MAXIMUM:
    case HLO_MINIMUM:
    case HLO_NEGATE:
    case HLO_SELECT:
    case HLO_SUBTRACT:
    case HLO_TANH:
      return hlo_type_is(hlo_type(x), HLO_KIND_FLOAT);
    case HLO_MULTIPLY:
      return !has_scores[0] || !has_scores[1];
    case HLO_DIVIDE:
      return !has_scores[1];
    default:
      return is_rearranged(x);
  }
}

static bool mask_ignores_scores(const AttentionPattern *pattern, Arena *arena) {
  Map from_scores = {.arena = arena};
  map_put_pointer(&from_scores, pattern->scores, pattern->scores);
  for (int i = 1; i < pattern->members.count; ++i) {
    Hlo *x = pattern->members.at[i];
    if (x->position > pattern->logits->position) break;
    bool *has_scores = ARENA_ARRAY(arena, bool, x->operand_count);
    for (int k = 0; k < x->operand_count; ++k) {
      has_scores[k] = map_get_pointer(&from_scores, x->operands[k]) != NULL;
      if (has_scores[k]) map_put_pointer(&from_scores, x, x);
    }
    if (map_get_pointer(&from_scores, x) != NULL && !keeps_hiding(x, has_scores)) return false;
  }
  return true;
}

Hlo *count_shown_keys(HloBuilder *b, const AttentionPattern *pattern, Arena *arena) {
  Descent d = {.b = b,
               .pattern = pattern,
               .scalars.arena = arena,
               .rebuilt.arena = arena,
               .mask = pattern->logits,
               .keys = {1, pattern->keys}};
  if (pattern->keys == 1 || pattern->keys > INT32_MAX || !mask_ignores_scores(pattern, arena) ||
      as_scalar(&d, d.mask, 0) != NULL) {
    return NULL;
  }
  descend(&d);
  if (d.keys.stride == REPEATED_RUN) return NULL;
  Hlo *count = count_from_bound(&d);
  return count != NULL ? count : count_from_elements(&d);
}
