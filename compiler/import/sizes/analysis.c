// Each element of a small array is a polynomial in unknowns, with a range. An unknown is an element
// of data, or an operation such as a minimum over two polynomials. The same operation over the same
// polynomials is the same unknown, however often the model spells it out.
//
// An element that might overflow its type, or is a float that might not be whole, is an unknown.
#include "compiler/import/sizes/analysis.h"

#include <math.h>

#include "compiler/hlo/evaluator.h"
#include "compiler/import/sizes/polynomial.h"

enum { MOST_ELEMENTS = 256, MOST_DEPTH = 256, MOST_FOLDED = 16 };
static const double EXACT_IN_F32 = 0x1p24;

typedef struct Element {
  Hlo *array;
  int64_t position;
} Element;

typedef struct Value {
  Polynomial polynomial;
  Interval range;
  bool is_whole;
} Value;

typedef struct Unknown {
  Element origin;  // Its array is null if no instruction holds it.
  Interval range;
} Unknown;

struct SizeAnalysis {
  Arena *arena;
  ImportConstants *constants;
  VECTOR(Unknown) unknowns;
  Map values, operations, canonicals, intervals;
  int depth;
};

SizeAnalysis *analysis_create(Arena *arena, ImportConstants *constants) {
  SizeAnalysis *a = ARENA_NEW(arena, SizeAnalysis);
  *a = (SizeAnalysis){.arena = arena, .constants = constants};
  a->values.arena = a->operations.arena = a->canonicals.arena = a->intervals.arena = arena;
  return a;
}

static Value constant_value(int64_t value) {
  return (Value){polynomial_constant(value), {(double)value, (double)value}, true};
}

static Value new_unknown(SizeAnalysis *a, Element origin, Interval range, bool is_whole) {
  if (is_whole && range.low == range.high && fabs(range.low) < EXACT_IN_F32)
    return constant_value((int64_t)range.low);
  VECTOR_PUSH(a->arena, &a->unknowns, (Unknown){origin, range});
  return (Value){polynomial_unknown(a->unknowns.count), range, is_whole};
}

static Value opaque(SizeAnalysis *a, Element e) {
  return new_unknown(a, e, interval_of_array(&a->intervals, e.array),
                     hlo_type_is(hlo_type(e.array), HLO_KIND_BITS));
}

static Interval range_of_polynomial(const SizeAnalysis *a, const Polynomial *p) {
  Interval sum = {0, 0};
  for (int i = 0; i < p->count; i++) {
    Interval term = {(double)p->at[i].coefficient, (double)p->at[i].coefficient};
    for (int k = 0; k < MOST_FACTORS && p->at[i].factors[k] != 0; k++)
      term = interval_product(term, a->unknowns.at[p->at[i].factors[k] - 1].range);
    sum = (Interval){sum.low + term.low, sum.high + term.high};
  }
  return sum;
}

static Interval intersection(Interval x, Interval y) {
  return (Interval){fmax(x.low, y.low), fmin(x.high, y.high)};
}

static Interval difference(const SizeAnalysis *a, const Value *x, const Value *y) {
  const Interval plain = {x->range.low - y->range.high, x->range.high - y->range.low};
  Polynomial p;
  if (!polynomial_add(&x->polynomial, -1, &y->polynomial, &p)) return plain;
  return intersection(plain, range_of_polynomial(a, &p));
}

static bool fits_exactly(Interval range, HloType type) {
  const bool is_wide_float = type == HLO_F32 || type == HLO_F64;
  const Interval room =
      is_wide_float ? (Interval){-EXACT_IN_F32, EXACT_IN_F32} : interval_of_type(type);
  return (is_wide_float || hlo_type_is(type, HLO_KIND_INTEGER)) && range.low >= room.low &&
         range.high <= room.high;
}

// 1 or 0, or -1 if it depends on the values.
static int decide(HloDirection direction, Interval gap) {
  const bool may_be[] = {gap.low < 0, gap.low <= 0 && gap.high >= 0, gap.high > 0};
  const bool holds[] = {direction == HLO_NE || direction == HLO_LT || direction == HLO_LE,
                        direction == HLO_EQ || direction == HLO_LE || direction == HLO_GE,
                        direction == HLO_NE || direction == HLO_GT || direction == HLO_GE};
  bool outcomes[2] = {false, false};
  for (int i = 0; i < 3; i++) outcomes[holds[i]] |= may_be[i];
  return outcomes[0] == outcomes[1] ? -1 : outcomes[1];
}

typedef struct Operation {
  int64_t opcode, type, direction;
  Polynomial operands[3];
} Operation;

static bool as_polynomial(const Operation *op, Polynomial *p) {
  const Polynomial *x = op->operands, zero = polynomial_constant(0);
  switch ((HloOpcode)op->opcode) {
    case HLO_ADD:
    case HLO_SUBTRACT:
      return polynomial_add(&x[0], op->opcode == HLO_ADD ? 1 : -1, &x[1], p);
    case HLO_NEGATE:
      return polynomial_add(&zero, -1, &x[0], p);
    case HLO_MULTIPLY:
      return polynomial_multiply(&x[0], &x[1], p);
    case HLO_DIVIDE:
      return polynomial_divide(&x[0], &x[1], p);
    case HLO_CEIL:
    case HLO_CONVERT:
    case HLO_FLOOR:
      *p = x[0];
      return true;
    default:
      return false;
  }
}

// Over whole operands. Returns false if the result is a new unknown.
static bool simplify(const SizeAnalysis *a, const Operation *op, const Value *x, Value *result) {
  int64_t chosen;
  if (op->opcode == HLO_SELECT && polynomial_is_constant(&x[0].polynomial, &chosen)) {
    *result = x[chosen ? 1 : 2];
    return true;
  }
  if (op->opcode == HLO_COMPARE) {
    *result = constant_value(decide((HloDirection)op->direction, difference(a, &x[0], &x[1])));
    return result->range.low >= 0;
  }
  if (op->opcode == HLO_MINIMUM || op->opcode == HLO_MAXIMUM) {
    const Interval gap = difference(a, &x[0], &x[1]);
    *result = x[(gap.high <= 0) == (op->opcode == HLO_MAXIMUM)];
    return gap.high <= 0 || gap.low >= 0;
  }
  if (!as_polynomial(op, &result->polynomial)) return false;
  const Interval plain =
      interval_of_operation((HloOpcode)op->opcode, HLO_F64, (Interval[]){x[0].range, x[1].range});
  result->range = range_of_polynomial(a, &result->polynomial);
  if (op->opcode != HLO_DIVIDE) result->range = intersection(result->range, plain);
  result->is_whole = true;
  return fits_exactly(result->range, (HloType)op->type);
}

static Value apply(SizeAnalysis *a, Operation op, const Value *x, int count, Element origin) {
  Interval ranges[3] = {0};
  bool are_whole = true;
  for (int k = 0; k < count; k++) {
    op.operands[k] = x[k].polynomial;
    ranges[k] = x[k].range;
    are_whole &= x[k].is_whole;
  }
  Value result;
  if (are_whole && simplify(a, &op, x, &result)) return result;
  const Value *known = map_get(&a->operations, &op, sizeof op);
  if (known) return *known;
  if (op.opcode == HLO_CONVERT && !are_whole)
    ranges[0] = interval_union(ranges[0], (Interval){0, 0});
  const HloType type = (HloType)op.type;
  result = new_unknown(a, origin, interval_of_operation((HloOpcode)op.opcode, type, ranges),
                       hlo_type_is(type, HLO_KIND_BITS));
  map_put(&a->operations, &op, sizeof op, arena_copy(a->arena, &result, sizeof result));
  return result;
}

static Value value_of(SizeAnalysis *a, Element e);

static Value apply_to_pair(SizeAnalysis *a, HloOpcode opcode, Element e, Value x, Value y,
                           bool is_last) {
  return apply(a, (Operation){.opcode = opcode, .type = hlo_type(e.array)}, (Value[]){x, y}, 2,
               is_last ? e : (Element){0});
}

static Value of_elementwise(SizeAnalysis *a, Element e) {
  const Hlo *x = e.array;
  Value operands[3] = {0};
  for (int k = 0; k < x->operand_count; k++)
    operands[k] = value_of(a, (Element){x->operands[k], e.position});
  if (x->opcode == HLO_CLAMP) {
    const Value raised = apply_to_pair(a, HLO_MAXIMUM, e, operands[1], operands[0], false);
    return apply_to_pair(a, HLO_MINIMUM, e, raised, operands[2], true);
  }
  const Operation op = {
      .opcode = x->opcode,
      .type = hlo_type(x),
      .direction = x->opcode == HLO_COMPARE ? x->attributes.comparison.direction : 0};
  return apply(a, op, operands, x->operand_count, e);
}

static Value of_reduction(SizeAnalysis *a, Element e) {
  const Hlo *x = e.array;
  const int64_t count = hlo_element_count(x->operands[0]);
  HloOpcode opcode;
  if (hlo_element_count(x) != 1 || count > MOST_FOLDED || x->operands[0]->sizes ||
      !hlo_is_simple_reducer(x->callees[0], &opcode))
    return opaque(a, e);
  Value total = value_of(a, (Element){x->operands[1], 0});
  for (int64_t i = 0; i < count; i++)
    total = apply_to_pair(a, opcode, e, total, value_of(a, (Element){x->operands[0], i}),
                          i == count - 1);
  return total;
}

// Runs the instruction on labels, to see where the element comes from. Null if that is unknown.
static Element source_of_moved(SizeAnalysis *a, Element e, int moved_count) {
  const Hlo *x = e.array;
  if (hlo_type_bytes(hlo_type(x)) < 4 || x->operand_count > MOST_ELEMENTS) return (Element){0};
  Arena *scratch = arena_create();
  HloLiteral **operands = ARENA_ARRAY(scratch, HloLiteral *, x->operand_count);
  bool is_known = true;
  for (int k = 0; k < x->operand_count && is_known; k++) {
    const Hlo *operand = x->operands[k];
    const int64_t count = hlo_element_count(operand);
    if (count <= MOST_ELEMENTS && k < moved_count) {
      operands[k] =
          hlo_literal_release_with(scratch, hlo_literal_new(hlo_type(x), hlo_dims(operand)));
      for (int i = 0; i < count; i++) hlo_literal_set_int(operands[k], i, k * MOST_ELEMENTS + i);
    } else if (count <= MOST_ELEMENTS) {
      operands[k] = import_constant_value(a->constants, operand);
    }
    is_known = operands[k] != NULL;
  }
  Element source = {0};
  if (is_known) {
    const int64_t label = hlo_literal_get_int(
        hlo_literal_release_with(scratch, hlo_evaluate_instruction(x, operands)), e.position);
    source = (Element){x->operands[label / MOST_ELEMENTS], label % MOST_ELEMENTS};
  }
  arena_destroy(scratch);
  return source;
}

static Element source_of(SizeAnalysis *a, Element e) {
  const Hlo *x = e.array;
  switch (x->opcode) {
    case HLO_PARAMETER:
      return (Element){import_constants_linked(a->constants, x), e.position};
    case HLO_COPY:
    case HLO_RESHAPE:
      return (Element){x->operands[0], e.position};
    case HLO_BROADCAST:
      if (hlo_element_count(x->operands[0]) == 1) return (Element){x->operands[0], 0};
      return source_of_moved(a, e, 1);
    case HLO_CONCATENATE:
    case HLO_PAD:
      return source_of_moved(a, e, x->operand_count);
    case HLO_DYNAMIC_SLICE:
    case HLO_GATHER:
    case HLO_REVERSE:
    case HLO_SLICE:
    case HLO_TRANSPOSE:
      return source_of_moved(a, e, 1);
    default:
      return (Element){0};
  }
}

static Value of_constant(SizeAnalysis *a, Element e, const HloLiteral *literal) {
  if (hlo_type_is(hlo_type(e.array), HLO_KIND_PRED | HLO_KIND_SIGNED))
    return constant_value(hlo_literal_get_int(literal, e.position));
  const double value = hlo_literal_get_double(literal, e.position);
  if (isnan(value)) return opaque(a, e);
  return new_unknown(a, e, (Interval){value, value}, value == trunc(value) && isfinite(value));
}

static Value compute(SizeAnalysis *a, Element e) {
  const Hlo *x = e.array;
  if (hlo_element_count(x) > MOST_ELEMENTS || a->depth > MOST_DEPTH || x->sizes ||
      !hlo_type_is(hlo_type(x), HLO_KIND_BITS | HLO_KIND_FLOAT))
    return opaque(a, e);
  const HloLiteral *literal = import_constant_value(a->constants, x);
  if (literal) return of_constant(a, e, literal);
  if (hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) return of_elementwise(a, e);
  if (x->opcode == HLO_REDUCE) return of_reduction(a, e);
  if (hlo_is_size_check(x)) {  // It is an unknown, so that whoever needs it keeps the check.
    const Value passed = value_of(a, (Element){x->operands[0], e.position});
    return new_unknown(a, e, passed.range, passed.is_whole);
  }
  const Element source = source_of(a, e);
  return source.array ? value_of(a, source) : opaque(a, e);
}

static void remember(SizeAnalysis *a, Element e, const Value *value) {
  map_put(&a->values, &e, sizeof e, arena_copy(a->arena, value, sizeof *value));
}

static Value value_of(SizeAnalysis *a, Element e) {
  const Value *known = map_get(&a->values, &e, sizeof e);
  if (known) return *known;
  a->depth++;
  const Value value = compute(a, e);
  a->depth--;
  remember(a, e, &value);
  return value;
}

Interval analysis_range(SizeAnalysis *a, const HloBuilder *b, Hlo *size) {
  return hlo_failed(b) ? interval_of_type(HLO_S64) : value_of(a, (Element){size, 0}).range;
}

bool analysis_finds_equal(SizeAnalysis *a, const HloBuilder *b, Hlo *x, Hlo *y) {
  if (hlo_failed(b)) return false;
  const Value first = value_of(a, (Element){x, 0}), second = value_of(a, (Element){y, 0});
  return polynomial_equal(&first.polynomial, &second.polynomial);
}

static Hlo *scalar_at(HloBuilder *b, Element e) {
  Hlo *flat = hlo_reshape(b, e.array, DIMS(hlo_element_count(e.array)));
  Hlo *one = hlo_element_count(flat) == 1
                 ? e.array
                 : hlo_slice_in_dim(b, flat, 0, e.position, e.position + 1);
  return hlo_convert(b, hlo_reshape(b, one, NO_DIMS), HLO_S64);
}

// Null if another computation holds one of its unknowns, or none does.
static Hlo *build_polynomial(const SizeAnalysis *a, HloBuilder *b, const Polynomial *p) {
  Hlo *sum = NULL;
  for (int i = 0; i < p->count; i++) {
    const Monomial *m = &p->at[i];
    const bool has_coefficient = m->coefficient != 1 || m->factors[0] == 0;
    Hlo *term = has_coefficient ? hlo_scalar_int(b, HLO_S64, m->coefficient) : NULL;
    for (int k = 0; k < MOST_FACTORS && m->factors[k] != 0; k++) {
      const Element origin = a->unknowns.at[m->factors[k] - 1].origin;
      if (!origin.array || origin.array->sizes ||
          !hlo_computation_holds(b->computation, origin.array))
        return NULL;
      term = term ? hlo_mul(b, scalar_at(b, origin), term) : scalar_at(b, origin);
    }
    sum = sum ? hlo_add(b, term, sum) : term;
  }
  return sum ? sum : hlo_scalar_int(b, HLO_S64, 0);
}

Hlo *analysis_canonical(SizeAnalysis *a, HloBuilder *b, Hlo *size) {
  if (hlo_failed(b)) return size;
  Value value = value_of(a, (Element){size, 0});
  const struct {
    int64_t computation;
    Polynomial polynomial;
  } key = {(intptr_t)b->computation, value.polynomial};
  Hlo *canonical = map_get(&a->canonicals, &key, sizeof key);
  if (!canonical) canonical = build_polynomial(a, b, &value.polynomial);
  if (!canonical) canonical = scalar_at(b, (Element){size, 0});
  if (hlo_failed(b)) return size;
  map_put(&a->canonicals, &key, sizeof key, canonical);
  value.range = intersection(value.range, value_of(a, (Element){canonical, 0}).range);
  remember(a, (Element){canonical, 0}, &value);
  return canonical;
}
