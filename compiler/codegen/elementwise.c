#include "compiler/codegen/elementwise.h"

#include <assert.h>
#include <string.h>

#include "compiler/codegen/convert.h"
#include "compiler/codegen/extremes.h"
#include "compiler/codegen/libm.h"
#include "compiler/codegen/requantise.h"
#include "compiler/codegen/vector_math.h"

static Value copy_sign(const Ir *ir, Value x, Value sign) {
  return ir_intrinsic(ir, "llvm.copysign", IR_LIST(x, sign));
}

// Adds `step` to x where the condition holds.
static Value step_if(const Ir *ir, Value condition, Value x, double step) {
  return ir_select(ir, condition, ir_binary(ir, LLVMFAdd, x, ir_float_like(ir, x, step)), x);
}

static Value round_to_even(const Ir *ir, HloType type, Value x) {
  if (device_has_rounding_instructions(ir->device))
    return ir_intrinsic(ir, "llvm.rint", IR_LIST(x));
  // From here on every number is an integer, so adding it rounds.
  Value limit = ir_float_like(ir, x, type == HLO_F32 ? 0x1p23 : 0x1p52);
  Value size = ir_intrinsic(ir, "llvm.fabs", IR_LIST(x));
  Value rounded = ir_binary(ir, LLVMFSub, ir_binary(ir, LLVMFAdd, size, limit), limit);
  return ir_select(ir, ir_compare_float(ir, LLVMRealOLT, size, limit), copy_sign(ir, rounded, x),
                   x);
}

static Value round_down(const Ir *ir, HloType type, Value x) {
  if (device_has_rounding_instructions(ir->device))
    return ir_intrinsic(ir, "llvm.floor", IR_LIST(x));
  Value nearest = round_to_even(ir, type, x);
  return step_if(ir, ir_compare_float(ir, LLVMRealOGT, nearest, x), nearest, -1);
}

static Value round_half_away(const Ir *ir, HloType type, Value x) {
  Value size = ir_intrinsic(ir, "llvm.fabs", IR_LIST(x));
  Value whole = round_down(ir, type, size);
  Value fraction = ir_binary(ir, LLVMFSub, size, whole);
  Value goes_up = ir_compare_float(ir, LLVMRealOGE, fraction, ir_float_like(ir, x, 0.5));
  return copy_sign(ir, step_if(ir, goes_up, whole, 1), x);
}

static Value emit_float(const Ir *ir, HloOpcode opcode, HloType type, Value x, Value y) {
  switch (opcode) {
    case HLO_ADD:
      return ir_binary(ir, LLVMFAdd, x, y);
    case HLO_SUBTRACT:
      return ir_binary(ir, LLVMFSub, x, y);
    case HLO_MULTIPLY:
      return ir_binary(ir, LLVMFMul, x, y);
    case HLO_DIVIDE:
      return ir_binary(ir, LLVMFDiv, x, y);
    case HLO_MAXIMUM:
      return emit_maximum(ir, x, y);
    case HLO_MINIMUM:
      return emit_minimum(ir, x, y);
    case HLO_NEGATE:
      return LLVMBuildFNeg(ir->builder, x, "");
    case HLO_ABS:
      return ir_intrinsic(ir, "llvm.fabs", IR_LIST(x));
    case HLO_SIGN:
      return ir_select(ir, ir_compare_float(ir, LLVMRealONE, x, ir_float_like(ir, x, 0)),
                       copy_sign(ir, ir_float_like(ir, x, 1), x), x);
    case HLO_SQRT:
      return ir_intrinsic(ir, "llvm.sqrt", IR_LIST(x));
    case HLO_RSQRT:
      return ir_binary(ir, LLVMFDiv, ir_float_like(ir, x, 1), emit_float(ir, HLO_SQRT, type, x, y));
    case HLO_FLOOR:
      return round_down(ir, type, x);
    case HLO_CEIL:
      return LLVMBuildFNeg(ir->builder, round_down(ir, type, LLVMBuildFNeg(ir->builder, x, "")),
                           "");
    case HLO_ROUND_NEAREST_EVEN:
      return round_to_even(ir, type, x);
    case HLO_ROUND_NEAREST_AFZ:
      return round_half_away(ir, type, x);
    default:
      return emit_transcendental(ir, opcode, x, y);
  }
}

static Value equals(const Ir *ir, Value x, int64_t value) {
  return ir_compare_int(ir, LLVMIntEQ, x, ir_int_like(ir, x, value));
}

static Value integer_division(const Ir *ir, HloOpcode opcode, bool is_signed, Value x, Value y) {
  Value by_zero = equals(ir, y, 0);
  Value would_trap = by_zero;
  if (is_signed) {
    const unsigned bits = LLVMGetIntTypeWidth(ir_element_type(x));
    Value is_lowest = equals(ir, x, (int64_t)((uint64_t)1 << (bits - 1)));
    would_trap =
        ir_binary(ir, LLVMOr, by_zero, ir_binary(ir, LLVMAnd, is_lowest, equals(ir, y, -1)));
  }
  y = ir_select(ir, would_trap, ir_int_like(ir, y, 1), y);
  if (opcode == HLO_REMAINDER) {
    return ir_select(ir, by_zero, x, ir_binary(ir, is_signed ? LLVMSRem : LLVMURem, x, y));
  }
  return ir_select(ir, by_zero, ir_int_like(ir, x, -1),
                   ir_binary(ir, is_signed ? LLVMSDiv : LLVMUDiv, x, y));
}

static Value integer_power(const Ir *ir, bool is_signed, Value x, Value y) {
  Value one = ir_int_like(ir, x, 1);
  Value product = ir_variable(ir, one);
  Value square = ir_variable(ir, x);
  Value bits_left = ir_variable(ir, y);
  const Loop loop = ir_begin_count(ir, LLVMGetIntTypeWidth(ir_element_type(x)));
  Value is_set = ir_cast(ir, LLVMTrunc, ir_get(ir, bits_left), ir_int_type(ir, 1));
  Value factor = ir_get(ir, square);
  ir_set(ir, product,
         ir_binary(ir, LLVMMul, ir_get(ir, product), ir_select(ir, is_set, factor, one)));
  ir_set(ir, square, ir_binary(ir, LLVMMul, factor, factor));
  ir_set(ir, bits_left, ir_with_int(ir, LLVMLShr, ir_get(ir, bits_left), 1));
  ir_end_loop(ir, loop);
  if (!is_signed) return ir_get(ir, product);
  Value zero = ir_int_like(ir, x, 0);
  Value is_whole = ir_binary(ir, LLVMOr, ir_compare_int(ir, LLVMIntSGE, y, zero),
                             ir_binary(ir, LLVMOr, equals(ir, x, 1), equals(ir, x, -1)));
  return ir_select(ir, is_whole, ir_get(ir, product), zero);
}

static Value shift(const Ir *ir, LLVMOpcode opcode, Value x, Value y) {
  Value most = ir_int_like(ir, y, LLVMGetIntTypeWidth(ir_element_type(x)) - 1);
  Value shifted = ir_binary(ir, opcode, x, ir_intrinsic(ir, "llvm.umin", IR_LIST(y, most)));
  if (opcode == LLVMAShr) return shifted;
  return ir_select(ir, ir_compare_int(ir, LLVMIntULE, y, most), shifted, ir_int_like(ir, x, 0));
}

static Value emit_integer(const Ir *ir, HloOpcode opcode, HloType type, Value x, Value y) {
  const bool is_signed = hlo_type_is(type, HLO_KIND_SIGNED);
  Value never_poison = LLVMConstNull(ir_int_type(ir, 1));
  switch (opcode) {
    case HLO_ADD:
      return ir_binary(ir, type == HLO_PRED ? LLVMOr : LLVMAdd, x, y);
    case HLO_SUBTRACT:
      return ir_binary(ir, LLVMSub, x, y);
    case HLO_MULTIPLY:
      return ir_binary(ir, LLVMMul, x, y);
    case HLO_DIVIDE:
    case HLO_REMAINDER:
      return integer_division(ir, opcode, is_signed, x, y);
    case HLO_POWER:
      return integer_power(ir, is_signed, x, y);
    case HLO_MAXIMUM:
      return ir_intrinsic(ir, is_signed ? "llvm.smax" : "llvm.umax", IR_LIST(x, y));
    case HLO_MINIMUM:
      return ir_intrinsic(ir, is_signed ? "llvm.smin" : "llvm.umin", IR_LIST(x, y));
    case HLO_NEGATE:
      return LLVMBuildNeg(ir->builder, x, "");
    case HLO_ABS:
      return is_signed ? ir_intrinsic(ir, "llvm.abs", IR_LIST(x, never_poison)) : x;
    case HLO_SIGN:
      x = emit_integer(ir, HLO_MINIMUM, type, x, ir_int_like(ir, x, 1));
      return is_signed ? emit_integer(ir, HLO_MAXIMUM, type, x, ir_int_like(ir, x, -1)) : x;
    case HLO_AND:
      return ir_binary(ir, LLVMAnd, x, y);
    case HLO_OR:
      return ir_binary(ir, LLVMOr, x, y);
    case HLO_XOR:
      return ir_binary(ir, LLVMXor, x, y);
    case HLO_NOT:
      return LLVMBuildNot(ir->builder, x, "");
    case HLO_SHIFT_LEFT:
      return shift(ir, LLVMShl, x, y);
    case HLO_SHIFT_RIGHT_LOGICAL:
      return shift(ir, LLVMLShr, x, y);
    case HLO_SHIFT_RIGHT_ARITHMETIC:
      return shift(ir, LLVMAShr, x, y);
    case HLO_POPCNT:
      return ir_intrinsic(ir, "llvm.ctpop", IR_LIST(x));
    default:
      assert(opcode == HLO_COUNT_LEADING_ZEROS);
      return ir_intrinsic(ir, "llvm.ctlz", IR_LIST(x, never_poison));
  }
}

Value emit_arithmetic(const Ir *ir, HloOpcode opcode, HloType type, Value x, Value y) {
  assert(!hlo_type_is(type, HLO_KIND_COMPLEX));
  if (!hlo_type_is(type, HLO_KIND_FLOAT)) return emit_integer(ir, opcode, type, x, y);
  const HloType wide = hlo_type_widened(type);
  x = emit_convert(ir, x, type, wide);
  if (y != NULL) y = emit_convert(ir, y, type, wide);
  return emit_convert(ir, emit_float(ir, opcode, wide, x, y), wide, type);
}

Value emit_multiply_add(const Ir *ir, HloType type, Value x, Value y, Value sum) {
  if (sum != NULL && hlo_type_is(type, HLO_KIND_FLOAT))
    return ir_intrinsic(ir, "llvm.fmuladd", IR_LIST(x, y, sum));
  Value product = emit_arithmetic(ir, HLO_MULTIPLY, type, x, y);
  return sum == NULL ? product : emit_arithmetic(ir, HLO_ADD, type, sum, product);
}

// The product is exact in f64. Where the sum is not, it moves to its neighbour with an odd last
// bit, after which rounding to f32 gives what one rounding would.
static Value emulate_f32_fma(const Ir *ir, const Value *operands) {
  Value wide[3];
  for (int i = 0; i < 3; ++i) wide[i] = emit_convert(ir, operands[i], HLO_F32, HLO_F64);
  Value product = ir_binary(ir, LLVMFMul, wide[0], wide[1]);
  Value sum = ir_binary(ir, LLVMFAdd, product, wide[2]);
  Value added = ir_binary(ir, LLVMFSub, sum, product);
  Value lost =
      ir_binary(ir, LLVMFAdd, ir_binary(ir, LLVMFSub, product, ir_binary(ir, LLVMFSub, sum, added)),
                ir_binary(ir, LLVMFSub, wide[2], added));
  Value bits = ir_cast(ir, LLVMBitCast, sum, ir_int_type(ir, 64));
  Value is_too_large = ir_with_int(
      ir, LLVMLShr,
      ir_binary(ir, LLVMXor, bits, ir_cast(ir, LLVMBitCast, lost, ir_int_type(ir, 64))), 63);
  Value odd = ir_with_int(ir, LLVMOr, ir_binary(ir, LLVMSub, bits, is_too_large), 1);
  sum = ir_select(ir, ir_compare_float(ir, LLVMRealONE, lost, ir_float_like(ir, lost, 0)),
                  ir_cast(ir, LLVMBitCast, odd, ir_element_type(sum)), sum);
  return emit_convert(ir, sum, HLO_F64, HLO_F32);
}

// Programs rely on the single rounding to find a product's error, so every CPU gives it.
static Value emit_fma(const Ir *ir, HloType type, Value *operands) {
  if (device_has_fma(ir->device)) return ir_intrinsic(ir, "llvm.fma", operands, 3);
  return type == HLO_F32 ? emulate_f32_fma(ir, operands) : emit_libm_call(ir, "fma", operands, 3);
}

static Value emit_ternary(const Ir *ir, HloOpcode opcode, HloType type, const Value *operands) {
  if (!hlo_type_is(type, HLO_KIND_FLOAT)) {
    Value raised = emit_integer(ir, HLO_MAXIMUM, type, operands[1], operands[0]);
    return emit_integer(ir, HLO_MINIMUM, type, raised, operands[2]);
  }
  const HloType wide = hlo_type_widened(type);
  Value x[3];
  for (int i = 0; i < 3; ++i) x[i] = emit_convert(ir, operands[i], type, wide);
  Value result = opcode == HLO_FMA ? emit_fma(ir, wide, x) : emit_clamp(ir, x[0], x[1], x[2]);
  return emit_convert(ir, result, wide, type);
}

Value emit_total_order_key(const Ir *ir, Value x, HloType type) {
  const int bits = 8 * hlo_type_bytes(type);
  x = ir_cast(ir, LLVMBitCast, x, ir_int_type(ir, bits));
  Value flip = ir_with_int(ir, LLVMLShr, ir_with_int(ir, LLVMAShr, x, bits - 1), 1);
  return ir_binary(ir, LLVMXor, x, flip);
}

static Value emit_compare(const Ir *ir, HloComparison comparison, HloType type, Value x, Value y) {
  static const struct {
    LLVMRealPredicate real;
    LLVMIntPredicate with_sign, without_sign;
  } PREDICATES[] = {[HLO_EQ] = {LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ},
                    [HLO_NE] = {LLVMRealUNE, LLVMIntNE, LLVMIntNE},
                    [HLO_LT] = {LLVMRealOLT, LLVMIntSLT, LLVMIntULT},
                    [HLO_LE] = {LLVMRealOLE, LLVMIntSLE, LLVMIntULE},
                    [HLO_GT] = {LLVMRealOGT, LLVMIntSGT, LLVMIntUGT},
                    [HLO_GE] = {LLVMRealOGE, LLVMIntSGE, LLVMIntUGE}};
  const HloDirection direction = comparison.direction;
  if (hlo_type_is(type, HLO_KIND_PRED | HLO_KIND_UNSIGNED)) {
    return ir_compare_int(ir, PREDICATES[direction].without_sign, x, y);
  }
  if (hlo_type_is(type, HLO_KIND_SIGNED)) {
    return ir_compare_int(ir, PREDICATES[direction].with_sign, x, y);
  }
  if (comparison.total_order) {
    return ir_compare_int(ir, PREDICATES[direction].with_sign, emit_total_order_key(ir, x, type),
                          emit_total_order_key(ir, y, type));
  }
  return ir_compare_float(ir, PREDICATES[direction].real,
                          emit_convert(ir, x, type, hlo_type_widened(type)),
                          emit_convert(ir, y, type, hlo_type_widened(type)));
}

static Value emit_complex_part(const Ir *ir, HloOpcode opcode, HloType type, Value x) {
  if (!hlo_type_is(type, HLO_KIND_COMPLEX)) {
    return opcode == HLO_REAL ? x : LLVMConstNull(LLVMTypeOf(x));
  }
  const int lanes = ir_lanes(x);
  LLVMTypeRef parts = ir_vector_type(ir_register_type(ir, hlo_type_component(type)), 2 * lanes);
  return ir_pick_lanes(ir, LLVMBuildBitCast(ir->builder, x, parts, ""), opcode == HLO_IMAG, 2,
                       lanes);
}

static Value emit_complex(const Ir *ir, HloType type, const Value *parts) {
  const int lanes = ir_lanes(parts[0]);
  Value *mask = ARENA_ARRAY(ir->arena, Value, 2 * lanes);
  for (int i = 0; i < 2 * lanes; ++i)
    mask[i] = LLVMConstInt(ir_int_type(ir, 32), (unsigned)(i % 2 * lanes + i / 2), false);
  Value both = ir_concatenate(ir, parts, 2);
  both = LLVMBuildShuffleVector(ir->builder, both, both,
                                LLVMConstVector(mask, (unsigned)(2 * lanes)), "");
  return LLVMBuildBitCast(ir->builder, both, ir_vector_type(ir_register_type(ir, type), lanes), "");
}

// The scalars of a reducer may stand for many lanes.
static Value emit_own_arithmetic(const Ir *ir, const Hlo *x, const Value *operands) {
  enum { FEW_ELEMENTS = 3 };
  Ir own = *ir;
  own.has_few_elements |=
      hlo_element_count(x) <= FEW_ELEMENTS && ir_lanes(operands[0]) <= FEW_ELEMENTS;
  return emit_arithmetic(&own, x->opcode, hlo_type(x->operands[0]), operands[0],
                         x->operand_count > 1 ? operands[1] : NULL);
}

Value emit_elementwise(const Ir *ir, const Hlo *instruction, const Value *operands) {
  const HloType type = hlo_type(instruction->operands[0]);
  Value x = operands[0];
  switch (instruction->opcode) {
    case HLO_SELECT:
      return ir_select(ir, x, operands[1], operands[2]);
    case HLO_CLAMP:
    case HLO_FMA:
      return emit_ternary(ir, instruction->opcode, type, operands);
    case HLO_RESCALE:
    case HLO_RESCALE_ONCE:
    case HLO_ROUND_INTO:
      return emit_requantisation(ir, instruction->opcode, operands);
    case HLO_COMPARE:
      return emit_compare(ir, instruction->attributes.comparison, type, x, operands[1]);
    case HLO_CONVERT:
      return emit_convert(ir, x, type, hlo_type(instruction));
    case HLO_BITCAST_CONVERT:
      return ir_cast(ir, LLVMBitCast, x, ir_register_type(ir, hlo_type(instruction)));
    case HLO_IS_FINITE:
      x = emit_convert(ir, x, type, hlo_type_widened(type));
      x = ir_binary(ir, LLVMFSub, x, x);
      return ir_compare_float(ir, LLVMRealORD, x, x);
    case HLO_REAL:
    case HLO_IMAG:
      return emit_complex_part(ir, instruction->opcode, type, x);
    case HLO_COMPLEX:
      return emit_complex(ir, hlo_type(instruction), operands);
    default:
      return emit_own_arithmetic(ir, instruction, operands);
  }
}

Value emit_scalar_constant(const Ir *ir, const HloLiteral *literal) {
  const HloType type = literal->shape.type;
  uint64_t words[2] = {0};
  memcpy(words, literal->data, (size_t)hlo_type_bytes(type));
  if (type == HLO_PRED) return LLVMConstInt(ir_int_type(ir, 1), words[0] != 0, false);
  Value bits =
      LLVMConstIntOfArbitraryPrecision(ir_int_type(ir, 8 * hlo_type_bytes(type)), 2, words);
  return ir_cast(ir, LLVMBitCast, bits, ir_register_type(ir, type));
}

void emit_scalar_computation(const Ir *ir, const HloComputation *computation,
                             const Value *arguments, Value *results) {
  Value *values = ARENA_ARRAY(ir->arena, Value, computation->instructions.count);
  for (int i = 0; i < computation->instructions.count; ++i) {
    const Hlo *x = computation->instructions.at[i];
    if (x->opcode == HLO_PARAMETER) {
      values[i] = arguments[x->attributes.number];
    } else if (x->opcode == HLO_CONSTANT) {
      values[i] =
          ir_splat(ir, emit_scalar_constant(ir, x->attributes.literal), ir_lanes(arguments[0]));
    } else if (x->opcode != HLO_TUPLE_OP) {
      Value operands[3] = {0};
      for (int k = 0; k < x->operand_count; ++k) operands[k] = values[x->operands[k]->position];
      values[i] = emit_elementwise(ir, x, operands);
    }
  }
  const Hlo *root = computation->root;
  if (root->opcode != HLO_TUPLE_OP) {
    results[0] = values[root->position];
    return;
  }
  for (int k = 0; k < root->operand_count; ++k) results[k] = values[root->operands[k]->position];
}
