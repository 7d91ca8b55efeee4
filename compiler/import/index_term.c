#include "compiler/import/index_term.h"

static bool known_element(ImportConstants *constants, Hlo *array, int64_t position,
                          int64_t *value) {
  const HloLiteral *literal = import_constant_value(constants, array);
  if (literal) *value = hlo_literal_get_int(literal, position);
  return literal != NULL;
}

static int64_t wrapping_add(int64_t a, int64_t b) { return (int64_t)((uint64_t)a + (uint64_t)b); }
static int64_t wrapping_sub(int64_t a, int64_t b) { return (int64_t)((uint64_t)a - (uint64_t)b); }

static bool step_into_concatenation(IndexTerm *term) {
  if (hlo_rank(term->array) != 1) return false;
  Hlo **part = term->array->operands;
  for (; term->position >= hlo_element_count(*part); part++) {
    term->position -= hlo_element_count(*part);
  }
  term->array = *part;
  return true;
}

static bool step_into_sum(ImportConstants *constants, IndexTerm *term) {
  Hlo *sum = term->array;
  bool subtracts = sum->opcode == HLO_SUBTRACT;
  for (int side = 1; side >= (subtracts ? 1 : 0); side--) {
    int64_t value;
    if (!known_element(constants, sum->operands[side], term->position, &value)) continue;
    term->offset = (subtracts ? wrapping_sub : wrapping_add)(term->offset, value);
    term->array = sum->operands[1 - side];
    return true;
  }
  return false;
}

// Restates the term over an operand of its array, if the operation allows it.
static bool step_back(ImportConstants *constants, IndexTerm *term) {
  Hlo *x = term->array;
  switch (x->opcode) {
    case HLO_CONCATENATE:
      return step_into_concatenation(term);
    case HLO_ADD:
    case HLO_SUBTRACT:
      return step_into_sum(constants, term);
    case HLO_RESHAPE:
      break;
    case HLO_CONVERT:
      if (hlo_type(x->operands[0]) != HLO_S32 || hlo_type(x) != HLO_S64) return false;
      break;
    case HLO_BROADCAST:
      if (hlo_element_count(x->operands[0]) != 1) return false;
      term->position = 0;
      break;
    case HLO_SLICE:
      if (hlo_rank(x) != 1) return false;
      term->position *= x->attributes.slice->strides.at[0];
      term->position += x->attributes.slice->starts.at[0];
      break;
    default:
      return false;
  }
  term->array = x->operands[0];
  return true;
}

IndexTerm index_term(ImportConstants *constants, Hlo *array, int64_t position) {
  // Bounds the walk, which would otherwise be quadratic in an unrolled chain of i + 1.
  enum { MAX_STEPS = 256 };
  IndexTerm term = {.array = array, .position = position};
  for (int step = 0; step < MAX_STEPS; step++) {
    int64_t value;
    if (known_element(constants, term.array, term.position, &value)) {
      return (IndexTerm){.offset = wrapping_add(term.offset, value)};
    }
    if (!step_back(constants, &term)) break;
  }
  return term;
}

bool index_term_distance(IndexTerm from, IndexTerm to, int64_t *distance) {
  return from.array == to.array && from.position == to.position &&
         !__builtin_sub_overflow(to.offset, from.offset, distance);
}

Hlo *index_term_value(HloBuilder *b, IndexTerm term) {
  Hlo *offset = hlo_scalar_int(b, HLO_S64, term.offset);
  if (!term.array) return offset;
  Hlo *flat = hlo_reshape(b, term.array, DIMS(hlo_element_count(term.array)));
  Hlo *element = hlo_slice_in_dim(b, flat, 0, term.position, term.position + 1);
  return hlo_add(b, hlo_convert(b, hlo_reshape(b, element, NO_DIMS), HLO_S64), offset);
}
