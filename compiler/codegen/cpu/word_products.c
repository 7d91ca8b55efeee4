#include "compiler/codegen/cpu/word_products.h"

#include <string.h>
#include "compiler/codegen/elementwise.h"

// The same bits, as integers of that width. One lane of words stays a scalar, as Arm's DSP has it.
static Value as_integers(const Ir *ir, Value x, int bits) {
  const int all_bits = ir_lanes(x) * (int)LLVMGetIntTypeWidth(ir_element_type(x));
  return LLVMBuildBitCast(ir->builder, x, ir_vector_type(ir_int_type(ir, bits), all_bits / bits),
                          "");
}

static Value call_giving(const Ir *ir, const char *name, LLVMTypeRef result, Value *arguments,
                         int count) {
  Value function = LLVMGetNamedFunction(ir->module, name);
  if (function == NULL) {
    LLVMTypeRef types[3];
    for (int i = 0; i < count; ++i) types[i] = LLVMTypeOf(arguments[i]);
    function = LLVMAddFunction(ir->module, name, LLVMFunctionType(result, types, count, false));
  }
  return ir_call(ir, function, arguments, count);
}

static Value call(const Ir *ir, const char *name, int result_bits, int lanes, Value *arguments,
                  int count) {
  LLVMTypeRef result = ir_vector_type(ir_int_type(ir, result_bits), lanes * 32 / result_bits);
  return call_giving(ir, name, result, arguments, count);
}

static Value widen_to(const Ir *ir, Value x, int lanes) {
  return ir_overlay(ir, LLVMConstNull(ir_vector_type(ir_element_type(x), lanes)), x);
}

static Factor halves_in_one_register(const Ir *ir, Value word, bool is_signed) {
  const char *name = is_signed ? "llvm.arm.sxtb16" : "llvm.arm.uxtb16";
  Value turned = ir_intrinsic(ir, "llvm.fshr", IR_LIST(word, word, ir_int_like(ir, word, 8)));
  return (Factor){{call(ir, name, 32, 1, IR_LIST(word)), call(ir, name, 32, 1, IR_LIST(turned))}};
}

static Value as_pairs_of(const Ir *ir, Value words, LLVMTypeRef type) {
  return LLVMBuildBitCast(ir->builder, words, ir_vector_type(type, 2 * ir_lanes(words)), "");
}

// The first floats of all words go to the low half and the second ones to the high half. For
// inputs that takes no work, since the instruction can repeat one lane of a register.
static Factor low_and_high(const Ir *ir, Value words, FactorSide side) {
  Value pairs = as_pairs_of(ir, words, LLVMHalfTypeInContext(ir->context));
  const int lanes = ir_lanes(words);
  if (side == INPUTS) {
    return (Factor){{ir_splat(ir, ir_lane(ir, pairs, 0), 2 * lanes),
                     ir_splat(ir, ir_lane(ir, pairs, 1), 2 * lanes)}};
  }
  // As one shuffle, which LLVM does not turn into a load of two registers.
  Value *order = ARENA_ARRAY(ir->arena, Value, 2 * lanes);
  for (int i = 0; i < 2 * lanes; ++i)
    order[i] = LLVMConstInt(ir_int_type(ir, 32), (unsigned)(i % lanes * 2 + i / lanes), false);
  Value sorted = LLVMBuildShuffleVector(ir->builder, pairs, pairs,
                                        LLVMConstVector(order, 2 * (unsigned)lanes), "");
  return (Factor){{sorted, sorted}};
}

static Factor prepare_floats(const Ir *ir, const WordMultiply *multiply, Value words,
                             FactorSide side) {
  if (multiply->operation == ADDS_WIDE_HALVES) {
    LLVMTypeRef wide = ir_register_type(ir, HLO_F32);
    return (Factor){{ir_cast(ir, LLVMBitCast, ir_with_int(ir, LLVMShl, words, 16), wide),
                     ir_cast(ir, LLVMBitCast, ir_with_int(ir, LLVMAnd, words, -0x10000), wide)}};
  }
  words = widen_to(ir, words, multiply->lanes);
  if (multiply->operation == ADDS_LOW_AND_HIGH) return low_and_high(ir, words, side);
  return (Factor){{as_pairs_of(ir, words, LLVMBFloatTypeInContext(ir->context))}};
}

Factor prepare_words(const Ir *ir, const Contraction *c, Value words, FactorSide side) {
  const WordMultiply *multiply = c->multiply;
  if (c->sum_type == HLO_F32) return prepare_floats(ir, multiply, words, side);
  const bool is_signed = side == WEIGHTS || c->input_type == HLO_S8;
  if (!multiplies_across_words(c)) words = widen_to(ir, words, multiply->lanes);
  if (!splits_words(c)) return (Factor){{as_integers(ir, words, 8)}};
  if (multiply->operation == ADDS_HALVES) return halves_in_one_register(ir, words, is_signed);
  Value pairs = as_integers(ir, words, 16);
  const LLVMOpcode right = is_signed ? LLVMAShr : LLVMLShr;
  return (Factor){{ir_with_int(ir, right, ir_with_int(ir, LLVMShl, pairs, 8), 8),
                   ir_with_int(ir, right, pairs, 8)}};
}

static Value add_part(const Ir *ir, const Contraction *c, Value inputs, Value weights, Value sum) {
  const WordMultiply *multiply = c->multiply;
  const int lanes = multiply->lanes;
  const char *name = multiply->intrinsic;
  switch (multiply->operation) {
    case ADDS_FOUR_PRODUCTS:
      return call(ir, name, 32, lanes, IR_LIST(sum, inputs, weights));
    case ADDS_TWO_PRODUCTS:
    case ADDS_LOW_AND_HIGH:
      return call_giving(ir, name, LLVMTypeOf(sum), IR_LIST(sum, weights, inputs));
    case ADDS_WIDE_HALVES:
      return emit_multiply_add(ir, HLO_F32, inputs, weights, sum);
    case ADDS_HALVES:
      return call(ir, name, 32, lanes, IR_LIST(inputs, weights, sum));
    case WIDENS_PAIRS:
      return ir_binary(ir, LLVMAdd, sum,
                       call(ir, name, 32, lanes, IR_LIST(ir_binary(ir, LLVMMul, inputs, weights))));
    case ADDS_WIDENED_PAIRS:
      return call(ir, name, 32, lanes, IR_LIST(sum, ir_binary(ir, LLVMMul, inputs, weights)));
    case ADDS_ACROSS_WORDS: {
      Value products = ir_binary(ir, LLVMMul, ir_cast(ir, LLVMSExt, inputs, LLVMTypeOf(sum)),
                                 ir_cast(ir, LLVMSExt, weights, LLVMTypeOf(sum)));
      return ir_binary(ir, LLVMAdd, sum, ir_intrinsic(ir, name, IR_LIST(products)));
    }
    case SUMS_HALVES:
      break;
  }
  if (!splits_words(c)) {
    inputs = call(ir, multiply->twin_intrinsic, 16, lanes, IR_LIST(inputs, weights));
    weights = ir_int_like(ir, inputs, 1);
  }
  return ir_binary(ir, LLVMAdd, sum, call(ir, name, 32, lanes, IR_LIST(inputs, weights)));
}

Value add_word_products(const Ir *ir, const Contraction *c, int pass, Factor inputs, Factor weights,
                        Value sum) {
  const int lanes = ir_lanes(sum);
  if (c->multiply->lanes > 0) sum = widen_to(ir, sum, c->multiply->lanes);
  for (int i = pass; i < pass + factor_registers(c); ++i)
    sum = add_part(ir, c, inputs.parts[i], weights.parts[i], sum);
  if (c->multiply->operation == ADDS_LOW_AND_HIGH) {
    sum = call_giving(ir, c->multiply->twin_intrinsic, LLVMTypeOf(sum),
                      IR_LIST(sum, weights.parts[1], inputs.parts[1]));
  }
  return ir_pick_lanes(ir, sum, 0, 1, lanes);
}

// Given several additions to one sum, LLVM would add their products first and run out of registers.
// An empty instruction that changes the sum keeps them in order.
static Value pinned(const Ir *ir, Value sum) {
  static const char CONSTRAINTS[] = "=v,0";
  LLVMTypeRef vector = LLVMTypeOf(sum), type = LLVMFunctionType(vector, &vector, 1, false);
  Value nothing = LLVMGetInlineAsm(type, "", 0, CONSTRAINTS, strlen(CONSTRAINTS), true, false,
                                   LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(ir->builder, type, nothing, &sum, 1, "");
}

Value add_pair_sums(const Ir *ir, const WordMultiply *multiply, Value unsigned_words,
                    Value signed_words, Value sum) {
  const int lanes = multiply->lanes;
  Value products = call(ir, multiply->twin_intrinsic, 16, lanes,
                        IR_LIST(as_integers(ir, widen_to(ir, unsigned_words, lanes), 8),
                                as_integers(ir, widen_to(ir, signed_words, lanes), 8)));
  return pinned(ir, sum != NULL ? ir_binary(ir, LLVMAdd, sum, products) : products);
}

Value widen_pair_sums(const Ir *ir, const WordMultiply *multiply, Value pair_sums, Value sum) {
  Value wide = call(ir, multiply->intrinsic, 32, multiply->lanes,
                    IR_LIST(pair_sums, ir_int_like(ir, pair_sums, 1)));
  wide = pinned(ir, ir_binary(ir, LLVMAdd, widen_to(ir, sum, multiply->lanes), wide));
  return ir_pick_lanes(ir, wide, 0, 1, ir_lanes(sum));
}
