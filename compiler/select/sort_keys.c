#include "compiler/select/sort_keys.h"

enum { MOST_INSTRUCTIONS = 512 };  // It bounds the recursion.

typedef struct Finder {
  const Hlo **mirrors;  // By position, where one has been found.
  SortKeys keys;
} Finder;

// Whether y computes of the second element what x computes of the first.
static bool mirrors(const Finder *f, const Hlo *x, const Hlo *y) {
  if (f->mirrors[x->position] == y) return true;
  if (x->opcode == HLO_PARAMETER) {
    return y->opcode == HLO_PARAMETER && x->attributes.number % 2 == 0 &&
           y->attributes.number == x->attributes.number + 1;
  }
  if (x->operand_count != y->operand_count || !hlo_same_operation(x, y)) return false;
  for (int k = 0; k < x->operand_count; ++k) {
    if (!mirrors(f, x->operands[k], y->operands[k])) return false;
  }
  f->mirrors[x->position] = y;
  return true;
}

// The side that reads the first element, if x compares the keys of the two. Otherwise it is -1.
// A plain comparison of floats is no order, since NaN is neither less nor greater than any number.
static int first_side(const Finder *f, const Hlo *x) {
  if (x->opcode != HLO_COMPARE) return -1;
  const HloKind kinds = x->attributes.comparison.total_order ? HLO_KIND_ORDERED : HLO_KIND_BITS;
  for (int side = 0; side < 2 && hlo_type_is(hlo_type(x->operands[0]), kinds); ++side) {
    if (mirrors(f, x->operands[side], x->operands[1 - side])) return side;
  }
  return -1;
}

static bool add_key(Finder *f, const Hlo *x) {
  const int side = first_side(f, x);
  if (side < 0 || f->keys.count == MOST_SORT_KEYS) return false;
  const HloDirection direction = x->attributes.comparison.direction;
  if (direction != HLO_LT && direction != HLO_GT) return false;
  f->keys.at[f->keys.count++] = (SortKey){x->operands[side], (direction == HLO_GT) == (side == 0)};
  return true;
}

static bool is_tie_of_last_key(const Finder *f, const Hlo *x) {
  const int side = first_side(f, x);
  return side >= 0 && x->attributes.comparison.direction == HLO_EQ &&
         x->operands[side] == f->keys.at[f->keys.count - 1].value;
}

// Adds the key of `before || (tie && more)`, and returns `more`. It is null for any other form.
static const Hlo *add_leading_key(Finder *f, const Hlo *x) {
  const int side = x->operands[0]->opcode == HLO_AND;
  const Hlo *both = x->operands[1 - side];
  if (both->opcode != HLO_AND || !add_key(f, x->operands[side])) return NULL;
  if (is_tie_of_last_key(f, both->operands[0])) return both->operands[1];
  return is_tie_of_last_key(f, both->operands[1]) ? both->operands[0] : NULL;
}

SortKeys find_sort_keys(const HloComputation *comparator, Arena *arena) {
  if (comparator->instructions.count > MOST_INSTRUCTIONS) return (SortKeys){0};
  Finder f = {.mirrors = ARENA_ARRAY(arena, const Hlo *, comparator->instructions.count)};
  const Hlo *x = comparator->root;
  while (x != NULL && x->opcode == HLO_OR) x = add_leading_key(&f, x);
  return x != NULL && add_key(&f, x) ? f.keys : (SortKeys){0};
}
