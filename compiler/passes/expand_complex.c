// Leaves complex values only to be moved, made by `complex`, and taken apart by `real` and `imag`.
#include "compiler/hlo/formula.h"
#include "compiler/hlo/rewrite.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/complex_math.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

static bool is_complex(const Hlo *x) { return hlo_type_is(hlo_type(x), HLO_KIND_COMPLEX); }

static bool involves_complex(const Hlo *x) {
  for (int i = 0; i < x->operand_count; i++) {
    if (is_complex(x->operands[i])) return true;
  }
  return is_complex(x);
}

static Complex split(HloBuilder *b, Hlo *x) {
  Hlo *real = hlo_real(b, x);
  return (Complex){real, hlo_imag(b, x)};
}

static Hlo *join(HloBuilder *b, Complex z) { return hlo_binary(b, HLO_COMPLEX, z.real, z.imag); }

// The same operation, with real operands and a real result.
static Hlo *rebuild(HloBuilder *b, const Hlo *x, Hlo **operands, HloComputation *callee) {
  Hlo prototype = *x;
  prototype.name = NULL;
  prototype.shape.type = hlo_type_component(hlo_type(x));
  prototype.operands = operands;
  if (callee) prototype.callees = &callee;
  return hlo_build(b, &prototype);
}

// A combiner that treats real and imaginary parts alike and apart, for one part. Otherwise null.
static HloComputation *combiner_of_parts(HloBuilder *b, const HloComputation *combiner) {
  HloOpcode opcode;
  if (combiner->parameters.count != 2) return NULL;
  HloType type = hlo_type_component(hlo_type(combiner->root));
  if (hlo_is_simple_reducer(combiner, &opcode)) {
    return opcode == HLO_ADD ? hlo_reducer(b, HLO_ADD, type) : NULL;
  }
  HloBuilder nested = hlo_nested_builder(b, "combine_parts");
  Hlo *old = hlo_parameter(&nested, hlo_array_shape(type, NO_DIMS));
  Hlo *update = hlo_parameter(&nested, old->shape), *root = combiner->root;
  if (root == combiner->parameters.at[1]) return hlo_finish(&nested, update);
  bool subtracts = root->opcode == HLO_SUBTRACT &&
                   root->operands[0] == combiner->parameters.at[0] &&
                   root->operands[1] == combiner->parameters.at[1];
  return subtracts ? hlo_finish(&nested, hlo_sub(&nested, old, update)) : NULL;
}

// For a reduction of one array, or a scatter.
static Hlo *combine_parts(HloBuilder *b, const Hlo *x, HloComputation *combiner) {
  Hlo *real[3], *imag[3];
  for (int i = 0; i < x->operand_count; i++) {
    real[i] = hlo_real(b, x->operands[i]);
    imag[i] = is_complex(x->operands[i]) ? hlo_imag(b, x->operands[i]) : real[i];
  }
  Hlo *real_result = rebuild(b, x, real, combiner);
  return join(b, (Complex){real_result, rebuild(b, x, imag, combiner)});
}

static void push_parts(HloBuilder *b, HloVector *parts, Hlo *x) {
  VECTOR_PUSH(b->arena, parts, hlo_real(b, x));
  if (is_complex(x)) VECTOR_PUSH(b->arena, parts, hlo_imag(b, x));
}

static HloComputation *reducer_of_parts(HloBuilder *parent, const HloComputation *reducer) {
  HloBuilder nested = hlo_nested_builder(parent, "reduce_parts"), *b = &nested;
  int count = reducer->parameters.count;
  Hlo **arguments = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0; i < count; i++) {
    const Hlo *whole = reducer->parameters.at[i];
    Hlo *real = hlo_parameter(b, hlo_array_shape(hlo_type_component(hlo_type(whole)), NO_DIMS));
    arguments[i] =
        is_complex(whole) ? join(b, (Complex){real, hlo_parameter(b, real->shape)}) : real;
  }
  Hlo *results = hlo_inline(b, reducer, arguments);
  HloVector parts = {0};
  for (int i = 0; i < count / 2; i++) push_parts(b, &parts, result_at(b, results, i));
  return hlo_finish(b, hlo_tuple(b, parts.at, parts.count));
}

// Each complex array of the reduction becomes two.
static Hlo *reduce_parts_together(HloBuilder *b, const Hlo *x) {
  HloVector parts = {0}, results = {0};
  for (int i = 0; i < x->operand_count; i++) push_parts(b, &parts, x->operands[i]);
  int count = parts.count / 2;
  HloComputation *reducer = reducer_of_parts(b, x->callees[0]);
  Hlo *reduced = hlo_clone_with_callee(b, x, parts.at, parts.count, reducer);
  for (int i = 0, part = 0; part < count; i++) {
    Hlo *result = hlo_get_tuple_element(b, reduced, part++);
    if (is_complex(x->operands[i])) {
      result = join(b, (Complex){result, hlo_get_tuple_element(b, reduced, part++)});
    }
    VECTOR_PUSH(b->arena, &results, result);
  }
  return array_or_tuple(b, results.at, results.count);
}

// Taking such an array apart would copy all of it, perhaps in each trip of a loop.
static bool updates_little_of_whole_array(const Hlo *x) {
  enum { LEAST_RATIO = 16 };
  if (x->opcode != HLO_SCATTER) return false;
  const HloOpcode source = x->operands[0]->opcode;
  return source != HLO_COMPLEX && source != HLO_BROADCAST &&
         LEAST_RATIO * hlo_element_count(x->operands[2]) <= hlo_element_count(x);
}

static Hlo *expand_combination(HloRewriter *rewriter, Hlo *x) {
  bool combines = hlo_is_reduction(x) || x->opcode == HLO_SCATTER;
  if (!combines || !involves_complex(x) || updates_little_of_whole_array(x)) return NULL;
  HloBuilder *b = rewriter->builder;
  HloComputation *combiner = combiner_of_parts(b, x->callees[0]);
  if (combiner) return combine_parts(b, x, combiner);
  // Any other scatter moves whole numbers, and its combiner takes them apart.
  return x->opcode == HLO_SCATTER ? NULL : reduce_parts_together(b, x);
}

// For dot and convolution.
static Hlo *expand_product(HloBuilder *b, const Hlo *x) {
  Complex z = split(b, x->operands[0]), w = split(b, x->operands[1]);
  Hlo *real = rebuild(b, x, (Hlo *[]){z.real, w.real}, NULL);
  real = hlo_sub(b, real, rebuild(b, x, (Hlo *[]){z.imag, w.imag}, NULL));
  Hlo *imag = rebuild(b, x, (Hlo *[]){z.real, w.imag}, NULL);
  return join(b, (Complex){real, hlo_add(b, imag, rebuild(b, x, (Hlo *[]){z.imag, w.real}, NULL))});
}

// The order is that of the real parts, and of the imaginary parts where those are equal.
static Hlo *expand_compare(HloBuilder *b, const Hlo *x) {
  Complex z = split(b, x->operands[0]), w = split(b, x->operands[1]);
  HloDirection direction = x->attributes.comparison.direction;
  Hlo *by_real = hlo_compare(b, direction, z.real, w.real);
  Hlo *by_imag = hlo_compare(b, direction, z.imag, w.imag);
  return hlo_select(b, hlo_compare(b, HLO_EQ, z.real, w.real), by_imag, by_real);
}

static Hlo *expand_convert(HloBuilder *b, const Hlo *x) {
  Complex z = split(b, x->operands[0]);
  HloType type = hlo_type_component(hlo_type(x));
  z.real = hlo_convert(b, z.real, type);
  if (!is_complex(x)) return z.real;
  z.imag = hlo_convert(b, z.imag, type);
  return join(b, z);
}

// The bits of a complex array are those of a real one with a last dimension of 2.
static Hlo *expand_bitcast(HloBuilder *b, const Hlo *x) {
  Hlo *bits = x->operands[0];
  if (is_complex(bits)) {
    Complex z = split(b, bits);
    Dims single = dims_concat(hlo_dims(bits), DIMS(1));
    z.real = hlo_reshape(b, z.real, single);
    z.imag = hlo_reshape(b, z.imag, single);
    bits = hlo_concatenate(b, HLO_LIST(z.real, z.imag), single.count - 1);
  }
  HloType type = hlo_type_component(hlo_type(x));
  int ratio = hlo_type_bytes(type) / hlo_type_bytes(hlo_type(bits));
  if (ratio > 1) bits = hlo_reshape(b, bits, DIMS(hlo_element_count(bits) / ratio, ratio));
  bits = hlo_bitcast_convert(b, bits, type);
  if (!is_complex(x)) return hlo_reshape(b, bits, hlo_dims(x));
  bits = hlo_reshape(b, bits, DIMS(hlo_element_count(x), 2));
  Hlo *real = hlo_matrix_columns(b, bits, 0, 1);
  return hlo_reshape(b, join(b, (Complex){real, hlo_matrix_columns(b, bits, 1, 2)}), hlo_dims(x));
}

static Hlo *expand_elementwise(HloBuilder *b, const Hlo *x) {
  Complex z = split(b, x->operands[0]);
  if (x->opcode == HLO_ABS) return complex_abs(b, z);
  if (x->operand_count == 1) return join(b, complex_unary(b, x->opcode, z));
  return join(b, complex_binary(b, x->opcode, z, split(b, x->operands[1])));
}

static Hlo *expand_part(HloBuilder *b, const Hlo *x) {
  Hlo *whole = x->operands[0];
  if (is_complex(whole) && whole->opcode != HLO_COMPLEX) return NULL;
  return x->opcode == HLO_REAL ? hlo_real(b, whole) : hlo_imag(b, whole);
}

static Hlo *expand_arithmetic(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  if (x->opcode == HLO_REAL || x->opcode == HLO_IMAG) return expand_part(b, x);
  if (!involves_complex(x)) return NULL;
  switch (x->opcode) {
    case HLO_COMPLEX:
    case HLO_SELECT:
      return NULL;
    case HLO_DOT:
    case HLO_CONVOLUTION:
      return expand_product(b, x);
    case HLO_COMPARE:
      return expand_compare(b, x);
    case HLO_CONVERT:
      return expand_convert(b, x);
    case HLO_BITCAST_CONVERT:
      return expand_bitcast(b, x);
    case HLO_IOTA:
      return join(b, split(b, rebuild(b, x, NULL, NULL)));
    case HLO_SELECT_AND_SCATTER:
      return hlo_fail(b, "select-and-scatter is not supported on complex numbers");
    default:
      return hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) ? expand_elementwise(b, x) : NULL;
  }
}

// Reductions go first, while their reducers can still be recognised.
bool expand_complex(HloModule *module, Diagnostics *diagnostics) {
  int errors = diagnostics->errors.count;
  bool changed = hlo_rewrite_module(module, expand_combination, NULL, diagnostics);
  if (diagnostics->errors.count > errors) return changed;
  return hlo_rewrite_module(module, expand_arithmetic, NULL, diagnostics) || changed;
}
