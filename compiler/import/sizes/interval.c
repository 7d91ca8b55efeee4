#include "compiler/import/sizes/interval.h"

#include <math.h>

enum { MOST_DEPTH = 48, MOST_SCANNED_ELEMENTS = 1 << 20 };

static const Interval ANY = {-INFINITY, INFINITY};

Interval interval_of_type(HloType type) {
  if (type == HLO_PRED) return (Interval){0, 1};
  if (!hlo_type_is(type, HLO_KIND_INTEGER)) return ANY;
  const double count = ldexp(1, 8 * hlo_type_bytes(type));
  return hlo_type_is(type, HLO_KIND_SIGNED) ? (Interval){-count / 2, count / 2 - 1}
                                            : (Interval){0, count - 1};
}

Interval interval_union(Interval a, Interval b) {
  return (Interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

// fmin and fmax pass over the NaN of 0 times infinity.
Interval interval_product(Interval a, Interval b) {
  const double ends[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
  return (Interval){fmin(fmin(ends[0], ends[1]), fmin(ends[2], ends[3])),
                    fmax(fmax(ends[0], ends[1]), fmax(ends[2], ends[3]))};
}

static Interval quotient(Interval a, Interval b, bool is_integer) {
  if (is_integer && a.low >= 0 && b.low >= 0)  // A division by zero gives -1.
    return (Interval){b.low == 0 ? -1 : trunc(a.low / b.high), trunc(a.high / fmax(b.low, 1))};
  if (b.low <= 0 && b.high >= 0) return ANY;
  const double ends[] = {a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high};
  const Interval exact = {fmin(fmin(ends[0], ends[1]), fmin(ends[2], ends[3])),
                          fmax(fmax(ends[0], ends[1]), fmax(ends[2], ends[3]))};
  return is_integer ? (Interval){trunc(exact.low), trunc(exact.high)} : exact;
}

static Interval exact_interval(HloOpcode opcode, bool is_integer, const Interval *x) {
  switch (opcode) {
    case HLO_ADD:
      return (Interval){x[0].low + x[1].low, x[0].high + x[1].high};
    case HLO_SUBTRACT:
      return (Interval){x[0].low - x[1].high, x[0].high - x[1].low};
    case HLO_NEGATE:
      return (Interval){-x[0].high, -x[0].low};
    case HLO_ABS:
      return (Interval){fmax(0, fmax(x[0].low, -x[0].high)), fmax(-x[0].low, x[0].high)};
    case HLO_MULTIPLY:
      return interval_product(x[0], x[1]);
    case HLO_DIVIDE:
      return quotient(x[0], x[1], is_integer);
    case HLO_REMAINDER:
      if (!is_integer || x[1].low <= 0) return ANY;
      return (Interval){x[0].low < 0 ? 1 - x[1].high : 0, x[1].high - 1};
    case HLO_MINIMUM:
      return (Interval){fmin(x[0].low, x[1].low), fmin(x[0].high, x[1].high)};
    case HLO_MAXIMUM:
      return (Interval){fmax(x[0].low, x[1].low), fmax(x[0].high, x[1].high)};
    case HLO_CLAMP:
      return (Interval){fmin(fmax(x[0].low, x[1].low), x[2].low),
                        fmin(fmax(x[0].high, x[1].high), x[2].high)};
    case HLO_SELECT:
      return interval_union(x[1], x[2]);
    case HLO_FLOOR:
      return (Interval){floor(x[0].low), floor(x[0].high)};
    case HLO_CEIL:
      return (Interval){ceil(x[0].low), ceil(x[0].high)};
    case HLO_ROUND_NEAREST_AFZ:
    case HLO_ROUND_NEAREST_EVEN:
      return (Interval){floor(x[0].low), ceil(x[0].high)};
    case HLO_CONVERT:
      return is_integer ? (Interval){trunc(x[0].low), trunc(x[0].high)} : x[0];
    default:
      return ANY;
  }
}

// Rounding is monotonic, so the rounded ends bound the rounded values.
static Interval in_type(Interval exact, HloType type) {
  const Interval whole = interval_of_type(type);
  if (!(exact.low >= whole.low && exact.high <= whole.high)) return whole;
  if (type == HLO_F32) return (Interval){(float)exact.low, (float)exact.high};
  return type == HLO_F64 || hlo_type_is(type, HLO_KIND_INTEGER) ? exact : whole;
}

Interval interval_of_operation(HloOpcode opcode, HloType type, const Interval *operands) {
  return in_type(exact_interval(opcode, hlo_type_is(type, HLO_KIND_INTEGER), operands), type);
}

static Interval of_literal(const HloLiteral *literal) {
  const int64_t count = dims_product(literal->shape.dims);
  const bool is_ordered = hlo_type_is(literal->shape.type, HLO_KIND_ORDERED);
  if (count == 0 || count > MOST_SCANNED_ELEMENTS || !is_ordered)
    return interval_of_type(literal->shape.type);
  Interval all = {INFINITY, -INFINITY};
  for (int64_t i = 0; i < count; i++) {
    const double value = hlo_literal_get_double(literal, i);
    all = interval_union(all, isnan(value) ? ANY : (Interval){value, value});
  }
  return all;
}

static Interval of_array(Map *known, const Hlo *x, int depth);

static Interval of_reduction(Map *known, const Hlo *x, int depth) {
  HloOpcode opcode;
  if (x->operand_count != 2 || !hlo_is_simple_reducer(x->callees[0], &opcode) ||
      !hlo_type_is(hlo_type(x), HLO_KIND_INTEGER) || opcode == HLO_MULTIPLY)
    return interval_of_type(hlo_type(x));
  Interval both[] = {of_array(known, x->operands[0], depth),
                     of_array(known, x->operands[1], depth)};
  const double terms = (double)dims_product(dims_select(hlo_dims(x->operands[0]), x->dimensions));
  if (terms == 0) return both[1];
  if (opcode == HLO_ADD) both[0] = interval_product(both[0], (Interval){0, terms});
  return interval_of_operation(opcode, hlo_type(x), both);
}

// How many of the first operands have elements that x only moves.
static int moved_operands(const Hlo *x) {
  switch (x->opcode) {
    case HLO_CONCATENATE:
      return x->operand_count;
    case HLO_DYNAMIC_UPDATE_SLICE:
    case HLO_PAD:
      return 2;
    case HLO_BROADCAST:
    case HLO_COPY:
    case HLO_DYNAMIC_SLICE:
    case HLO_GATHER:
    case HLO_RESHAPE:
    case HLO_REVERSE:
    case HLO_SLICE:
    case HLO_TRANSPOSE:
      return 1;
    default:
      return hlo_is_size_check(x);
  }
}

static Interval compute(Map *known, const Hlo *x, int depth) {
  if (x->opcode == HLO_CONSTANT) return of_literal(x->attributes.literal);
  if (x->opcode == HLO_IOTA)
    return in_type((Interval){0, fmax((double)hlo_dim(x, x->dimensions.at[0]) - 1, 0)},
                   hlo_type(x));
  if (x->opcode == HLO_REDUCE || x->opcode == HLO_REDUCE_PREFIX)
    return of_reduction(known, x, depth);
  if (hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) {
    Interval operands[3] = {0};
    for (int k = 0; k < x->operand_count; k++) operands[k] = of_array(known, x->operands[k], depth);
    const bool may_be_nan = hlo_type_is(hlo_type(x->operands[0]), HLO_KIND_INEXACT);
    if (x->opcode == HLO_CONVERT && may_be_nan)
      operands[0] = interval_union(operands[0], (Interval){0, 0});
    return interval_of_operation(x->opcode, hlo_type(x), operands);
  }
  if (moved_operands(x) == 0) return interval_of_type(hlo_type(x));
  Interval all = of_array(known, x->operands[0], depth);
  for (int k = 1; k < moved_operands(x); k++)
    all = interval_union(all, of_array(known, x->operands[k], depth));
  return all;
}

static Interval of_array(Map *known, const Hlo *x, int depth) {
  const Interval *found = map_get_pointer(known, x);
  if (found) return *found;
  if (depth == MOST_DEPTH || hlo_type(x) == HLO_TUPLE) return interval_of_type(hlo_type(x));
  const Interval interval = compute(known, x, depth + 1);
  map_put_pointer(known, x, arena_copy(known->arena, &interval, sizeof interval));
  return interval;
}

Interval interval_of_array(Map *known, const Hlo *x) { return of_array(known, x, 0); }
