#include "compiler/import/constants.h"

#include <math.h>

#include "compiler/hlo/evaluator.h"
#include "compiler/import/draws.h"

enum { MAX_TRACKED_ELEMENTS = 256, MAX_WORK = 200000000, WORK_PER_INPUT_ELEMENT = 16 };

typedef struct Fact {
  const Hlo *obstacle;  // Null for a constant.
  bool is_settled;      // Whether `value` and `known` are final.
  HloLiteral *value;    // Null if nothing is known. Unknown elements hold anything.
  HloLiteral *known;    // Of the same shape: non-zero where `value` is right. Null if everywhere.
} Fact;

struct ImportConstants {
  Arena *arena;
  Map facts;
  Map links;
  VECTOR(const Hlo *) stack;
};

ImportConstants *import_constants_create(Arena *arena) {
  ImportConstants *constants = ARENA_NEW(arena, ImportConstants);
  *constants = (ImportConstants){.arena = arena, .facts.arena = arena, .links.arena = arena};
  return constants;
}

void import_constants_link(ImportConstants *constants, const Hlo *parameter, Hlo *outer) {
  map_put_pointer(&constants->links, parameter, outer);
}

Hlo *import_constants_linked(const ImportConstants *constants, const Hlo *parameter) {
  return map_get_pointer(&constants->links, parameter);
}

static Fact *fact_of(const ImportConstants *constants, const Hlo *x) {
  return map_get_pointer(&constants->facts, x);
}

static bool is_stand_in(const ImportConstants *constants, const Hlo *x) {
  return x->opcode == HLO_PARAMETER ||
         (x->opcode == HLO_GET_TUPLE_ELEMENT && import_constants_linked(constants, x));
}

// An operand, or what it is linked to. Null past the last.
static const Hlo *input_of(const ImportConstants *constants, const Hlo *x, int i) {
  if (is_stand_in(constants, x)) return i == 0 ? import_constants_linked(constants, x) : NULL;
  return i < x->operand_count ? x->operands[i] : NULL;
}

typedef bool IsDone(const ImportConstants *constants, const Hlo *x);
typedef void Visit(ImportConstants *constants, const Hlo *x);

static void visit_inputs_first(ImportConstants *constants, const Hlo *root, IsDone *is_done,
                               Visit *visit) {
  VECTOR_PUSH(constants->arena, &constants->stack, root);
  while (constants->stack.count > 0) {
    int depth = constants->stack.count;
    const Hlo *x = constants->stack.at[depth - 1], *input;
    if (!is_done(constants, x)) {
      for (int i = 0; (input = input_of(constants, x, i)); i++) {
        if (!is_done(constants, input)) VECTOR_PUSH(constants->arena, &constants->stack, input);
      }
      if (constants->stack.count > depth) continue;
      visit(constants, x);
    }
    constants->stack.count--;
  }
}

typedef enum OperandUse { UNTRACKED, COMBINED, MOVED, INDEX } OperandUse;

static OperandUse operand_use(const Hlo *x, int operand) {
  switch (x->opcode) {
    case HLO_PARAMETER:
    case HLO_BROADCAST:
    case HLO_CONCATENATE:
    case HLO_PAD:
    case HLO_RESHAPE:
    case HLO_REVERSE:
    case HLO_SLICE:
    case HLO_TRANSPOSE:
      return MOVED;
    case HLO_DYNAMIC_SLICE:
    case HLO_GATHER:
      return operand == 0 ? MOVED : INDEX;
    case HLO_DYNAMIC_UPDATE_SLICE:
      return operand < 2 ? MOVED : INDEX;
    case HLO_SELECT:
      return operand == 0 ? INDEX : MOVED;
    default:
      return hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) ? COMBINED : UNTRACKED;
  }
}

static bool is_small_integer(const Hlo *x) {
  return !x->sizes && hlo_type_is(hlo_type(x), HLO_KIND_BITS) &&
         hlo_element_count(x) <= MAX_TRACKED_ELEMENTS;
}

static bool may_be_partly_known(const ImportConstants *constants, const Hlo *x) {
  const Hlo *input;
  for (int i = 0; (input = input_of(constants, x, i)); i++) {
    if (!is_small_integer(input)) return false;
  }
  return input_of(constants, x, 0) && is_small_integer(x) && operand_use(x, 0) != UNTRACKED;
}

static HloLiteral *zeros_like(const ImportConstants *constants, const Hlo *x) {
  return hlo_literal_release_with(constants->arena, hlo_literal_new(hlo_type(x), hlo_dims(x)));
}

static bool is_classified(const ImportConstants *constants, const Hlo *x) {
  return fact_of(constants, x) != NULL;
}

bool import_is_too_costly_to_fold(const Hlo *x) {
  if (x->opcode == HLO_CONSTANT || x->opcode == HLO_PARAMETER) return false;
  double input = 0;
  for (int i = 0; i < x->operand_count; i++)
    input = fmax(input, hlo_shape_elements(&x->operands[i]->shape));
  double output = x->opcode == HLO_TUPLE_OP ? 0 : hlo_shape_elements(&x->shape);
  return output > fmax(HLO_MOST_GROWN_ELEMENTS, input) ||
         hlo_evaluation_work(x) > MAX_WORK + WORK_PER_INPUT_ELEMENT * input;
}

// Evaluates nothing, so that asking about data does not fold all the weights before it.
static void classify(ImportConstants *constants, const Hlo *x) {
  Fact *fact = ARENA_NEW(constants->arena, Fact);
  map_put_pointer(&constants->facts, x, fact);
  if (hlo_type(x) != HLO_TUPLE && hlo_element_count(x) == 0 && !x->sizes) {
    *fact = (Fact){.is_settled = true, .value = zeros_like(constants, x)};
    return;
  }
  const Hlo *input;
  for (int i = 0; !fact->obstacle && (input = input_of(constants, x, i)); i++) {
    fact->obstacle = fact_of(constants, input)->obstacle;
  }
  bool is_data = (x->opcode == HLO_PARAMETER && !input_of(constants, x, 0)) || import_is_draw(x);
  bool may_never_end = x->opcode == HLO_WHILE && x->attributes.number < 0;
  if (is_data || may_never_end || hlo_is_given_size(x) || (x->sizes && !fact->obstacle) ||
      (!fact->obstacle && (!hlo_can_evaluate(x) || import_is_too_costly_to_fold(x))))
    fact->obstacle = x;
  fact->is_settled = fact->obstacle && !may_be_partly_known(constants, x);
}

static HloLiteral *apply(const ImportConstants *constants, const Hlo *x,
                         HloLiteral *const *operands) {
  if (is_stand_in(constants, x)) return operands[0];
  return hlo_literal_release_with(constants->arena, hlo_evaluate_instruction(x, operands));
}

static bool is_known_at(const Fact *fact, int64_t position) {
  if (!fact->value || !fact->known) return fact->value != NULL;
  return hlo_literal_get_int(fact->known, position % dims_product(fact->known->shape.dims)) != 0;
}

static bool is_fully_known(const Fact *fact) { return fact->value && !fact->known; }

static HloLiteral *combined_mask(const ImportConstants *constants, const Hlo *x) {
  HloLiteral *mask = zeros_like(constants, x);
  for (int64_t position = 0; position < hlo_element_count(x); position++) {
    bool is_known = true;
    for (int i = 0; i < x->operand_count; i++) {
      is_known &= is_known_at(fact_of(constants, x->operands[i]), position);
    }
    hlo_literal_set_int(mask, position, is_known);
  }
  return mask;
}

// The masks move as the values do. Null if an index is unknown.
static HloLiteral *moved_mask(const ImportConstants *constants, const Hlo *x) {
  HloLiteral **masks = ARENA_ARRAY(constants->arena, HloLiteral *, x->operand_count + 1);
  const Hlo *input;
  for (int i = 0; (input = input_of(constants, x, i)); i++) {
    const Fact *fact = fact_of(constants, input);
    if (operand_use(x, i) == INDEX) {
      if (!is_fully_known(fact)) return NULL;
      masks[i] = fact->value;
      continue;
    }
    masks[i] = zeros_like(constants, input);
    for (int64_t position = 0; position < hlo_element_count(input); position++) {
      hlo_literal_set_int(masks[i], position, is_known_at(fact, position));
    }
  }
  return apply(constants, x, masks);
}

static bool is_settled(const ImportConstants *constants, const Hlo *x) {
  return fact_of(constants, x)->is_settled;
}

// If x is that operation and one operand is known, returns its value and sets the other operand.
static HloLiteral *known_bound(const ImportConstants *constants, const Hlo *x, HloOpcode opcode,
                               const Hlo **other) {
  for (int i = 0; x->opcode == opcode && i < 2; i++) {
    const Fact *fact = fact_of(constants, x->operands[i]);
    *other = x->operands[1 - i];
    if (is_fully_known(fact)) return fact->value;
  }
  return NULL;
}

// min(n, max(n, data)) is n. That is how tf.math.bincount, and so Keras, asks for a fixed width.
static HloLiteral *pinned_value(const ImportConstants *constants, const Hlo *x) {
  const Hlo *inner = NULL;
  HloLiteral *high = known_bound(constants, x, HLO_MINIMUM, &inner);
  const HloLiteral *low = high ? known_bound(constants, inner, HLO_MAXIMUM, &inner) : NULL;
  return low && hlo_literal_equal(low, high) ? high : NULL;
}

static void settle(ImportConstants *constants, const Hlo *x) {
  Fact *fact = fact_of(constants, x);
  fact->is_settled = true;
  fact->value = fact->obstacle ? pinned_value(constants, x) : NULL;
  if (fact->value) return;
  if (fact->obstacle) {
    HloLiteral *mask =
        operand_use(x, 0) == COMBINED ? combined_mask(constants, x) : moved_mask(constants, x);
    bool is_uniform = mask && hlo_literal_is_uniform(mask);
    if (!mask || (is_uniform && !hlo_literal_get_int(mask, 0))) return;
    fact->known = is_uniform ? NULL : mask;
  }
  HloLiteral **operands = ARENA_ARRAY(constants->arena, HloLiteral *, x->operand_count + 1);
  const Hlo *input;
  for (int i = 0; (input = input_of(constants, x, i)); i++) {
    operands[i] = fact_of(constants, input)->value;
    if (!operands[i]) operands[i] = zeros_like(constants, input);
  }
  fact->value = apply(constants, x, operands);
}

const Hlo *import_constant_obstacle(ImportConstants *constants, const Hlo *x) {
  visit_inputs_first(constants, x, is_classified, classify);
  return fact_of(constants, x)->obstacle;
}

HloLiteral *import_constant_value(ImportConstants *constants, const Hlo *x) {
  visit_inputs_first(constants, x, is_classified, classify);
  visit_inputs_first(constants, x, is_settled, settle);
  const Fact *fact = fact_of(constants, x);
  return is_fully_known(fact) ? fact->value : NULL;
}
