// "y > x ? y : x" is one instruction on x86, and gives x for a NaN or for equal operands. That is
// already exact against most constants. The other cases are mended with bitwise operations, which
// cost less than the blends that LLVM makes of its own llvm.maximum there.
#include "compiler/codegen/extremes.h"

#include <math.h>

// Whether all lanes hold one constant other than NaN.
static bool is_number(Value x, double *number) {
  if (!LLVMIsConstant(x)) return false;
  Value first = ir_lanes(x) == 1 ? x : LLVMGetAggregateElement(x, 0);
  if (LLVMIsAConstantFP(first) == NULL) return false;
  for (int lane = 1; lane < ir_lanes(x); ++lane) {
    if (LLVMGetAggregateElement(x, (unsigned)lane) != first) return false;
  }
  *number = LLVMConstRealGetDouble(first, &(LLVMBool){0});
  return !isnan(*number);
}

static bool is_positive_zero(double number) { return number == 0 && !signbit(number); }

static Value y_if(const Ir *ir, Value y, LLVMRealPredicate wins, Value x) {
  return ir_select(ir, ir_compare_float(ir, wins, y, x), y, x);
}

static int bit_count(Value x) {
  return LLVMGetTypeKind(ir_element_type(x)) == LLVMFloatTypeKind ? 32 : 64;
}

static Value bits_of(const Ir *ir, Value x) {
  return ir_cast(ir, LLVMBitCast, x, ir_int_type(ir, bit_count(x)));
}

static Value ones_if_nan(const Ir *ir, Value x, Value y) {
  return ir_cast(ir, LLVMSExt, ir_compare_float(ir, LLVMRealUNO, x, y),
                 ir_int_type(ir, bit_count(x)));
}

// All ones is a NaN, and a maximum is negative only if every operand is.
static Value mend_maximum(const Ir *ir, Value greatest, Value nans, Value signs) {
  Value kept = ir_with_int(ir, LLVMOr, signs, INT64_MAX >> (64 - bit_count(greatest)));
  Value bits = ir_binary(ir, LLVMAnd, ir_binary(ir, LLVMOr, bits_of(ir, greatest), nans), kept);
  return ir_cast(ir, LLVMBitCast, bits, ir_element_type(greatest));
}

// Bitwise work on one lane would go through the integer registers, which is slow in a chain.
static bool is_scalar_in_vector_register(const Ir *ir, Value x) {
  return ir_lanes(x) == 1 && device_lanes(ir->device, sizeof(float)) > 1;
}

// Adding y times zero spreads y's NaN, and turns -0 into +0 unless y is negative.
static Value scalar_maximum(const Ir *ir, Value x, Value y) {
  Value finite = y_if(ir, ir_float_like(ir, y, 1), LLVMRealOLT, y);
  finite = y_if(ir, ir_float_like(ir, y, -1), LLVMRealOGT, finite);
  Value zero = ir_binary(ir, LLVMFMul, finite, ir_float_like(ir, y, 0));
  return ir_binary(ir, LLVMFAdd, y_if(ir, y, LLVMRealOGT, x), zero);
}

static bool is_sum(Value x) {
  return LLVMIsAInstruction(x) != NULL && LLVMGetInstructionOpcode(x) == LLVMFAdd;
}

// The maximum of x and +0. Only an x of -0 needs a second instruction, and a sum is -0 only if both
// its terms are. So zero is added to the second term, which as a bias serves many sums at once.
static Value rectify(const Ir *ir, Value x, Value zero) {
  if (!is_sum(x)) return y_if(ir, zero, LLVMRealOGE, x);
  Value term = ir_binary(ir, LLVMFAdd, LLVMGetOperand(x, 1), zero);
  return y_if(ir, zero, LLVMRealOGT, ir_binary(ir, LLVMFAdd, LLVMGetOperand(x, 0), term));
}

Value emit_maximum(const Ir *ir, Value x, Value y) {
  if (device_has_ieee_extremes(ir->device)) return ir_intrinsic(ir, "llvm.maximum", IR_LIST(x, y));
  if (LLVMIsConstant(x) && !LLVMIsConstant(y)) return emit_maximum(ir, y, x);
  double bound;
  if (is_number(y, &bound)) {
    if (bound == -INFINITY) return x;
    return is_positive_zero(bound) ? rectify(ir, x, y) : y_if(ir, y, LLVMRealOGT, x);
  }
  if (is_scalar_in_vector_register(ir, x)) return scalar_maximum(ir, x, y);
  Value greater = y_if(ir, y, LLVMRealOGT, x), nans = ones_if_nan(ir, y, y);
  return mend_maximum(ir, greater, nans, bits_of(ir, y));
}

Value emit_minimum(const Ir *ir, Value x, Value y) {
  if (device_has_ieee_extremes(ir->device)) return ir_intrinsic(ir, "llvm.minimum", IR_LIST(x, y));
  if (LLVMIsConstant(x) && !LLVMIsConstant(y)) return emit_minimum(ir, y, x);
  double bound;
  if (is_number(y, &bound)) {
    if (bound == INFINITY) return x;
    return y_if(ir, y, is_positive_zero(-bound) ? LLVMRealOLE : LLVMRealOLT, x);
  }
  // The two orders differ only for zeros or with a NaN, where their bits together are -0 or a NaN.
  Value bits = bits_of(ir, y_if(ir, y, LLVMRealOLT, x));
  bits = ir_binary(ir, LLVMOr, bits, bits_of(ir, y_if(ir, x, LLVMRealOLT, y)));
  return ir_cast(ir, LLVMBitCast, bits, ir_element_type(x));
}

Value emit_clamp(const Ir *ir, Value low, Value x, Value high) {
  double least, most;
  // In this order, ReLU6 is a comparison and one masked instruction where there are masks.
  if (!device_has_ieee_extremes(ir->device) && is_number(low, &least) && is_positive_zero(least) &&
      is_number(high, &most) && most > 0 && !is_sum(x)) {
    return ir_select(ir, ir_compare_float(ir, LLVMRealOLE, x, low), low, emit_minimum(ir, x, high));
  }
  return emit_minimum(ir, emit_maximum(ir, x, low), high);
}

RunningMaximum running_maximum_begin(const Ir *ir, HloType type, Value accumulator) {
  Value first = ir_get(ir, accumulator);
  if (device_has_ieee_extremes(ir->device) || (type != HLO_F32 && type != HLO_F64) ||
      is_scalar_in_vector_register(ir, first)) {
    return (RunningMaximum){0};
  }
  Value signs = bits_of(ir, first);
  Value nans = ir_variable(ir, LLVMConstNull(LLVMTypeOf(signs)));
  return (RunningMaximum){accumulator, nans, ir_variable(ir, signs)};
}

void running_maximum_add(const Ir *ir, const RunningMaximum *maximum, Value x) {
  ir_set(ir, maximum->greatest, y_if(ir, x, LLVMRealOGT, ir_get(ir, maximum->greatest)));
  Value nans = ir_get(ir, maximum->nans), signs = ir_get(ir, maximum->signs);
  // Once it is all ones it is a NaN itself, so one comparison both tests x and remembers.
  ir_set(ir, maximum->nans, ones_if_nan(ir, x, ir_cast(ir, LLVMBitCast, nans, ir_element_type(x))));
  ir_set(ir, maximum->signs, ir_binary(ir, LLVMAnd, signs, bits_of(ir, x)));
}

void running_maximum_end(const Ir *ir, const RunningMaximum *maximum) {
  if (maximum->greatest == NULL) return;
  Value greatest = ir_get(ir, maximum->greatest), nans = ir_get(ir, maximum->nans);
  ir_set(ir, maximum->greatest, mend_maximum(ir, greatest, nans, ir_get(ir, maximum->signs)));
}
