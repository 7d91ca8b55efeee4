// Follows all that depends on a dot, in order, and gives each instruction its role in attention.
// One that has no role ends the search, so in a match nothing else needs the scores.
#include "compiler/passes/attention_pattern.h"

#include <math.h>

#include "compiler/passes/patterns.h"

enum { MOST_MEMBERS = 64 };

// Those from GREATEST to GUARDED_INVERSE have one value for each query, which may be repeated.
// The guarded ones are what recognise_layers makes of PyTorch's where(isnan(p), 0, p).
typedef enum Role {
  NO_ROLE,
  ZERO,  // Not a member, but a constant.
  ONE,
  LOGITS,
  GREATEST,
  SEES,
  TOTAL,
  INVERSE,
  GUARDED_TOTAL,
  UNGUARDED_INVERSE,
  GUARDED_INVERSE,
  SHIFTED,
  TERMS,
  GUARDED_TERMS,
  WEIGHTS,
  PADDED,  // Any of the last three, filled up to an even length for a multiply of pairs.
  SUMS,
  GUARDED_SUMS,
  RESULT,
} Role;

static const struct {
  HloOpcode opcode;
  Role operands[3], result;
} STEPS[] = {
    {HLO_SUBTRACT, {LOGITS, GREATEST}, SHIFTED},
    {HLO_EXP, {SHIFTED}, TERMS},
    {HLO_DIVIDE, {TERMS, TOTAL}, WEIGHTS},
    {HLO_DIVIDE, {ONE, TOTAL}, INVERSE},
    {HLO_MULTIPLY, {TERMS, INVERSE}, WEIGHTS},
    {HLO_MULTIPLY, {SUMS, INVERSE}, RESULT},
    {HLO_DIVIDE, {SUMS, TOTAL}, RESULT},
    {HLO_IS_FINITE, {GREATEST}, SEES},
    {HLO_SELECT, {SEES, TERMS, ZERO}, GUARDED_TERMS},
    {HLO_DIVIDE, {ONE, GUARDED_TOTAL}, UNGUARDED_INVERSE},
    {HLO_SELECT, {SEES, UNGUARDED_INVERSE, ZERO}, GUARDED_INVERSE},
    {HLO_MULTIPLY, {GUARDED_SUMS, GUARDED_INVERSE}, RESULT},
};

typedef struct Member {
  Hlo *x;
  Role role;
  ElementOrder order;
} Member;

typedef struct Search {
  AttentionPattern *pattern;
  Member members[MOST_MEMBERS];  // By position. Those without a role are still to be visited.
  int count;
} Search;

static const Member *member_of(const Search *s, const Hlo *x) {
  for (int i = 0; i < s->count; ++i) {
    if (s->members[i].x == x) return &s->members[i];
  }
  return NULL;
}

static Role role_of(const Search *s, const Hlo *x) {
  const Member *member = member_of(s, x);
  if (member != NULL) return member->role;
  return is_splat_of(x, 0) ? ZERO : is_splat_of(x, 1) ? ONE : NO_ROLE;
}

static bool add_member(Search *s, Hlo *x) {
  if (member_of(s, x) != NULL) return true;
  if (s->count == MOST_MEMBERS) return false;
  int i = s->count++;
  for (; i > 0 && s->members[i - 1].x->position > x->position; --i)
    s->members[i] = s->members[i - 1];
  s->members[i] = (Member){.x = x};
  return true;
}

static bool fits_f32(const Hlo *x) { return hlo_type_widened(hlo_type(x)) == HLO_F32; }

// Of a canonical dot's result: the left operand's rows, or the right one's columns.
static ElementOrder order_of_side(const Hlo *dot, int side) {
  return order_of_run(hlo_dim(dot, side - 2), side == 0 ? hlo_dim(dot, -1) : 1);
}

static bool reduces_last(const Hlo *x, HloOpcode opcode, double initial) {
  HloOpcode actual = HLO_OPCODE_COUNT;
  double first = 0;
  const Dims dims = hlo_dims(x->operands[0]);
  return x->operand_count == 2 && x->dimensions.count == 1 &&
         dims_product(dims_slice(dims, (int)x->dimensions.at[0] + 1, dims.count)) == 1 &&
         hlo_is_simple_reducer(x->callees[0], &actual) && actual == opcode &&
         splat_value(x->operands[1], &first) && first == initial;
}

// The maximum shows which side of the dot has the keys.
static Role begin_softmax(const Search *s, const Hlo *reduce, const Member *logits) {
  AttentionPattern *p = s->pattern;
  ElementOrder parts[2];
  if (p->logits != NULL || !fits_f32(reduce) || !reduces_last(reduce, HLO_MAXIMUM, -INFINITY)) {
    return NO_ROLE;
  }
  p->keys = hlo_dim(logits->x, reduce->dimensions.at[0]);
  if (!order_split(logits->order, DIMS(hlo_element_count(reduce), p->keys), parts)) return NO_ROLE;
  for (int side = 0; side < 2; ++side) {
    const ElementOrder keys = order_of_side(p->scores, side);
    if (!orders_equal(&parts[1], &keys)) continue;
    p->key_side = side;
    p->queries = hlo_dim(p->scores, -1 - side);
    p->logits = logits->x;
    p->logit_order = logits->order;
    return GREATEST;
  }
  return NO_ROLE;
}

static Role role_of_reduce(const Search *s, const Hlo *x, const Member *operand) {
  if (operand->x != x->operands[0]) return NO_ROLE;
  if (operand->role == LOGITS) return begin_softmax(s, x, operand);
  if (!reduces_last(x, HLO_ADD, 0) ||
      hlo_dim(operand->x, x->dimensions.at[0]) != s->pattern->keys) {
    return NO_ROLE;
  }
  return operand->role == TERMS ? TOTAL : operand->role == GUARDED_TERMS ? GUARDED_TOTAL : NO_ROLE;
}

// Whether x is its operand with one more 0 at the end of that dimension.
static bool appends_zero(const Hlo *x, int64_t dimension) {
  if (x->opcode != HLO_PAD || !is_splat_of(x->operands[1], 0)) return false;
  const HloPadding *padding = x->attributes.padding;
  return dims_all_equal(padding->low, 0) && dims_all_equal(padding->interior, 0) &&
         dims_all_equal(dims_erase(padding->high, (int)dimension), 0) &&
         padding->high.at[dimension] == 1;
}

int64_t contracted_dimension(const Hlo *dot, int side) {
  const HloDotDims *dims = dot->attributes.dot;
  return (side == 0 ? dims->lhs_contracting : dims->rhs_contracting).at[0];
}

static Role role_of_mix(const Search *s, Hlo *dot, const Member *weights) {
  AttentionPattern *p = s->pattern;
  const int side = dot->operands[1] == weights->x;
  p->values = dot->operands[1 - side];
  if (weights->role == PADDED) {
    if (!appends_zero(weights->x, contracted_dimension(dot, side)) ||
        !appends_zero(p->values, contracted_dimension(dot, 1 - side))) {
      return NO_ROLE;
    }
    weights = member_of(s, weights->x->operands[0]);
    p->values = p->values->operands[0];
  }
  const Role role = weights->role == WEIGHTS         ? RESULT
                    : weights->role == TERMS         ? SUMS
                    : weights->role == GUARDED_TERMS ? GUARDED_SUMS
                                                     : NO_ROLE;
  // Totals that are applied afterwards are in the order of the logits, and repeat along a row.
  if (role == NO_ROLE || (role != RESULT && side != 0) || p->mix != NULL ||
      hlo_type(dot) != HLO_F32 || member_of(s, dot->operands[1 - side]) != NULL) {
    return NO_ROLE;
  }
  const int is_last = contracted_dimension(dot, side) == hlo_rank(weights->x) - 1;
  const Dims sizes =
      DIMS(hlo_dim(weights->x, -3), hlo_dim(weights->x, -2), hlo_dim(weights->x, -1));
  const ElementOrder heads = order_of_run(p->heads, p->queries * p->keys);
  const ElementOrder keys = order_of_side(p->scores, p->key_side);
  ElementOrder parts[3];
  if (!order_split(weights->order, sizes, parts) || !orders_equal(&parts[0], &heads) ||
      !orders_equal(&parts[1 + is_last], &keys) || (role != RESULT && !is_last)) {
    return NO_ROLE;
  }
  p->mix = dot;
  p->value_side = 1 - side;
  p->mixed_rows = parts[2 - is_last];
  p->width = hlo_dim(dot, -1 - side);
  p->zeroes_blind_rows = role == GUARDED_SUMS;
  return role;
}

static bool only_repeats_each_element(const Hlo *broadcast) {
  const Dims varying = non_unit_dimensions(hlo_dims(broadcast->operands[0]));
  const int end =
      varying.count > 0 ? (int)broadcast->dimensions.at[varying.at[varying.count - 1]] + 1 : 0;
  return dims_product(dims_slice(hlo_dims(broadcast), 0, end)) ==
         hlo_element_count(broadcast->operands[0]);
}

static bool only_combines_logits(const Search *s, const Hlo *x, const Member *first) {
  for (int k = 0; k < x->operand_count; ++k) {
    const Member *operand = member_of(s, x->operands[k]);
    if (operand != NULL &&
        (operand->role != LOGITS || !orders_equal(&operand->order, &first->order))) {
      return false;
    }
  }
  return true;
}

static Role role_of_elementwise(const Search *s, const Hlo *x, const Member *first) {
  if (only_combines_logits(s, x, first)) return LOGITS;
  if (x->opcode == HLO_CONVERT) {
    // A long total is taken in f64.
    const bool is_summed = first->role == TERMS || first->role == GUARDED_TERMS;
    if (first->role == PADDED) return NO_ROLE;
    return fits_f32(x) || (is_summed && hlo_type(x) == HLO_F64) ? first->role : NO_ROLE;
  }
  Role roles[3] = {0};
  for (int k = 0; k < x->operand_count; ++k) roles[k] = role_of(s, x->operands[k]);
  for (int i = 0; i < COUNT_OF(STEPS); ++i) {
    const Role *wanted = STEPS[i].operands;
    if (STEPS[i].opcode != x->opcode || roles[2] != wanted[2]) continue;
    if (!(roles[0] == wanted[0] && roles[1] == wanted[1]) &&
        !(x->opcode == HLO_MULTIPLY && roles[0] == wanted[1] && roles[1] == wanted[0])) {
      continue;
    }
    const bool has_other_logits =
        roles[0] == LOGITS && without_reshapes(first->x) != without_reshapes(s->pattern->logits);
    return has_other_logits ? NO_ROLE : STEPS[i].result;
  }
  return NO_ROLE;
}

static Role find_role(const Search *s, Member *member) {
  Hlo *x = member->x;
  const Member *first = NULL;
  for (int k = 0; first == NULL; ++k) first = member_of(s, x->operands[k]);
  member->order = first->role >= GREATEST && first->role <= GUARDED_INVERSE
                      ? s->pattern->logit_order
                      : first->order;
  switch (x->opcode) {
    case HLO_RESHAPE:
      return first->role == PADDED ? NO_ROLE : first->role;
    case HLO_TRANSPOSE:
      return (first->role == LOGITS || first->role == WEIGHTS) && order_transpose(&member->order, x)
                 ? first->role
                 : NO_ROLE;
    case HLO_BROADCAST:
      return first->role >= GREATEST && first->role <= GUARDED_INVERSE &&
                     only_repeats_each_element(x)
                 ? first->role
                 : NO_ROLE;
    case HLO_PAD:
      return first->x == x->operands[0] ? PADDED : NO_ROLE;
    case HLO_REDUCE:
      return role_of_reduce(s, x, first);
    case HLO_DOT:
      return role_of_mix(s, x, first);
    default:
      return hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) ? role_of_elementwise(s, x, first) : NO_ROLE;
  }
}

bool match_attention(Hlo *dot, const HloVector *users, Arena *arena, AttentionPattern *pattern) {
  if (dot->opcode != HLO_DOT || hlo_type(dot) != HLO_F32) return false;
  *pattern = (AttentionPattern){.scores = dot,
                                .heads = hlo_dim(dot, -3),
                                .depth = hlo_dim(dot->operands[0], contracted_dimension(dot, 0))};
  Search s = {pattern, {{dot, LOGITS, order_of_run(hlo_element_count(dot), 1)}}, 1};
  for (int i = 0; i < s.count; ++i) {
    Member *member = &s.members[i];
    if (i > 0) member->role = find_role(&s, member);
    if (member->role == NO_ROLE) return false;
    if (member->role == RESULT) {
      pattern->result = member->x;
      for (int k = 0; k <= i; ++k) VECTOR_PUSH(arena, &pattern->members, s.members[k].x);
      return i == s.count - 1;
    }
    const HloVector readers = users[member->x->position];
    for (int k = 0; k < readers.count; ++k) {
      if (!add_member(&s, readers.at[k])) return false;
    }
  }
  return false;
}
