#include "compiler/codegen/cpu/word_products.h"

// The same bits, as integers of that width. One lane of words stays a scalar, as Arm's DSP has it.
static Value as_integers(const Ir *ir, Value x, int bits) {
  const int all_bits = ir_lanes(x) * (int)LLVMGetIntTypeWidth(ir_element_type(x));
  return LLVMBuildBitCast(ir->builder, x, ir_vector_type(ir_int_type(ir, bits), all_bits / bits),
                          "");
}

static Value call(const Ir *ir, const char *name, int result_bits, int lanes, Value *arguments,
                  int count) {
  Value function = LLVMGetNamedFunction(ir->module, name);
  if (function == NULL) {
    LLVMTypeRef types[3];
    for (int i = 0; i < count; ++i) types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef result = ir_vector_type(ir_int_type(ir, result_bits), lanes * 32 / result_bits);
    function = LLVMAddFunction(ir->module, name, LLVMFunctionType(result, types, count, false));
  }
  return ir_call(ir, function, arguments, count);
}

static Value widen_to(const Ir *ir, Value x, int lanes) {
  return ir_overlay(ir, LLVMConstNull(ir_vector_type(ir_element_type(x), lanes)), x);
}

static Factor halves_in_one_register(const Ir *ir, Value word, bool is_signed) {
  const char *name = is_signed ? "llvm.arm.sxtb16" : "llvm.arm.uxtb16";
  Value turned = ir_intrinsic(ir, "llvm.fshr", IR_LIST(word, word, ir_int_like(ir, word, 8)));
  return (Factor){{call(ir, name, 32, 1, IR_LIST(word)), call(ir, name, 32, 1, IR_LIST(turned))}};
}

Factor prepare_words(const Ir *ir, const Contraction *c, Value words, HloType bytes) {
  const WordMultiply *multiply = c->multiply;
  const bool is_signed = bytes == HLO_S8;
  if (!multiplies_across_words(c)) words = widen_to(ir, words, multiply->lanes);
  if (!splits_bytes(c)) return (Factor){{as_integers(ir, words, 8)}};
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
    default:
      break;
  }
  if (!splits_bytes(c)) {
    inputs = call(ir, multiply->twin_intrinsic, 16, lanes, IR_LIST(inputs, weights));
    weights = ir_int_like(ir, inputs, 1);
  }
  return ir_binary(ir, LLVMAdd, sum, call(ir, name, 32, lanes, IR_LIST(inputs, weights)));
}

Value add_word_products(const Ir *ir, const Contraction *c, int pass, Factor inputs, Factor weights,
                        Value sum) {
  const int lanes = ir_lanes(sum);
  sum = widen_to(ir, sum, c->multiply->lanes);
  for (int i = pass; i < pass + byte_factor_registers(c); ++i)
    sum = add_part(ir, c, inputs.parts[i], weights.parts[i], sum);
  return ir_pick_lanes(ir, sum, 0, 1, lanes);
}
