#include "compiler/codegen/affine.h"

#include <stdlib.h>

#include "compiler/support/integer.h"

typedef struct Range {
  int64_t least, most;
} Range;

Affine affine_constant(int64_t value) { return (Affine){.constant = value}; }

static Affine from_term(Value value, Range range) {
  if (range.least == range.most) return affine_constant(range.least);
  return (Affine){.term_count = 1, .terms = {{value, range.least, range.most, 1}}};
}

Affine affine_variable(Value value, int64_t limit) {
  if (LLVMIsAConstantInt(value) != NULL) return affine_constant(LLVMConstIntGetSExtValue(value));
  return from_term(value, (Range){0, limit - 1});
}

Affine affine_lanes(int lanes) { return (Affine){.lane_pitch = lanes > 1, .lane_count = lanes}; }

static void extend(Range *range, int64_t a, int64_t b) {
  range->least += min_int(a, b);
  range->most += max_int(a, b);
}

static Range range_of(const Affine *a) {
  Range range = {a->constant, a->constant};
  extend(&range, 0, a->lane_pitch * (a->lane_count - 1));
  for (int i = 0; i < a->term_count; ++i) {
    extend(&range, a->terms[i].factor * a->terms[i].least, a->terms[i].factor * a->terms[i].most);
  }
  return range;
}

int64_t affine_most(const Affine *a) { return range_of(a).most; }

static void add_term(const Ir *ir, Affine *a, AffineTerm term) {
  for (int i = 0; i < a->term_count; ++i) {
    if (a->terms[i].value != term.value) continue;
    a->terms[i].factor += term.factor;
    if (a->terms[i].factor == 0) a->terms[i] = a->terms[--a->term_count];
    return;
  }
  if (a->term_count == AFFINE_MAX_TERMS) {
    Affine terms = *a;
    terms.constant = terms.lane_pitch = 0;
    const Range range = range_of(&terms);
    a->terms[0] = (AffineTerm){affine_value(ir, &terms), range.least, range.most, 1};
    a->term_count = 1;
  }
  a->terms[a->term_count++] = term;
}

Affine affine_add(const Ir *ir, Affine a, int64_t factor, Affine b) {
  if (factor == 0) return a;
  a.constant += factor * b.constant;
  a.lane_pitch += factor * b.lane_pitch;
  if (b.lane_pitch != 0) a.lane_count = b.lane_count;
  for (int i = 0; i < b.term_count; ++i) {
    b.terms[i].factor *= factor;
    add_term(ir, &a, b.terms[i]);
  }
  return a;
}

Affine affine_scale(const Ir *ir, Affine a, int64_t factor, int64_t constant) {
  return affine_add(ir, affine_constant(constant), factor, a);
}

// The sum as `unit` times the result, plus a rest.
static Affine take_multiples(const Ir *ir, Affine a, int64_t unit, Affine *rest) {
  Affine quotient = {.lane_count = a.lane_count};
  *rest = (Affine){.constant = a.constant, .lane_count = a.lane_count};
  if (a.lane_pitch % unit == 0) {
    quotient.lane_pitch = a.lane_pitch / unit;
  } else {
    rest->lane_pitch = a.lane_pitch;
  }
  for (int i = 0; i < a.term_count; ++i) {
    AffineTerm term = a.terms[i];
    const bool divides = term.factor % unit == 0;
    if (divides) term.factor /= unit;
    add_term(ir, divides ? &quotient : rest, term);
  }
  quotient.constant = floor_div(range_of(rest).least, unit);
  rest->constant -= quotient.constant * unit;
  return quotient;
}

// Of a sum that is never negative.
static Affine emit_division(const Ir *ir, Affine a, int64_t divisor) {
  const Range range = {0, range_of(&a).most / divisor};
  if (range.most == 0) return affine_constant(0);
  // Terms too small to matter are left out, so that the division can move out of their loops.
  for (int i = 0; i <= a.term_count; ++i) {
    const int64_t factor = i < a.term_count ? a.terms[i].factor : a.lane_pitch;
    const int64_t common = greatest_common_divisor(divisor, factor);
    if (common == 1 || factor == 0) continue;
    Affine rest;
    const Affine multiples = take_multiples(ir, a, common, &rest);
    if (range_of(&rest).most < common) return emit_division(ir, multiples, divisor / common);
  }
  // Lanes that stay between two multiples of a common factor all have the same quotient.
  int64_t unit = divisor;
  for (int i = 0; i < a.term_count; ++i) unit = greatest_common_divisor(unit, a.terms[i].factor);
  const int64_t last_lane = a.constant + a.lane_pitch * (a.lane_count - 1);
  if (floor_div(a.constant, unit) == floor_div(last_lane, unit)) a.lane_pitch = 0;
  return from_term(ir_with_int(ir, LLVMUDiv, affine_value(ir, &a), divisor), range);
}

Affine affine_divide(const Ir *ir, Affine a, int64_t divisor) {
  Affine rest;
  const Affine quotient = take_multiples(ir, a, divisor, &rest);
  return affine_add(ir, quotient, 1, emit_division(ir, rest, divisor));
}

Affine affine_take_digit(const Ir *ir, Value *number, int64_t size) {
  Value digit = ir_with_int(ir, LLVMURem, *number, size);
  *number = ir_with_int(ir, LLVMUDiv, *number, size);
  return affine_variable(digit, size);
}

int64_t affine_alignment(const Affine *a, int64_t most) {
  int64_t bits = a->constant | most;
  for (int i = 0; i < a->term_count; ++i) bits |= a->terms[i].factor;
  return bits & -bits;
}

int affine_lane_count(const Affine *a) {
  int64_t lanes = a->lane_pitch != 0 ? a->lane_count : 1;
  for (int i = 0; i < a->term_count; ++i) lanes = max_int(lanes, ir_lanes(a->terms[i].value));
  return (int)lanes;
}

bool affine_is_irregular(const Affine *a) {
  for (int i = 0; i < a->term_count; ++i) {
    if (ir_lanes(a->terms[i].value) > 1) return true;
  }
  return false;
}

static Value add_values(const Ir *ir, Value a, Value b) {
  if (a == NULL) return b;
  const int lanes = (int)max_int(ir_lanes(a), ir_lanes(b));
  return ir_binary(ir, LLVMAdd, ir_splat(ir, a, lanes), ir_splat(ir, b, lanes));
}

Value affine_value(const Ir *ir, const Affine *a) {
  Value sum = NULL;
  for (int i = 0; i < a->term_count; ++i) {
    const AffineTerm term = a->terms[i];
    sum = add_values(
        ir, sum, term.factor == 1 ? term.value : ir_with_int(ir, LLVMMul, term.value, term.factor));
  }
  if (a->lane_pitch == 0) {
    return sum != NULL && a->constant == 0 ? sum : add_values(ir, sum, ir_index(ir, a->constant));
  }
  Value *lanes = ARENA_ARRAY(ir->arena, Value, a->lane_count);
  for (int i = 0; i < a->lane_count; ++i) lanes[i] = ir_index(ir, a->constant + i * a->lane_pitch);
  return add_values(ir, sum, LLVMConstVector(lanes, (unsigned)a->lane_count));
}

Value affine_first_lane(const Ir *ir, Affine a) {
  a.lane_pitch = 0;
  return affine_value(ir, &a);
}
