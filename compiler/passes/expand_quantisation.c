// Turns quantise and dequantise into arithmetic.
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

static Hlo *expand_quantise(HloBuilder *b, const Hlo *x) {
  const HloType type = hlo_type(x);
  Hlo *zero_point = x->operands[2];
  Hlo *low = hlo_sub(b, hlo_convert(b, hlo_lowest(b, type), HLO_F32), zero_point);
  Hlo *high = hlo_sub(b, hlo_convert(b, hlo_highest(b, type), HLO_F32), zero_point);
  Hlo *steps =
      hlo_ternary(b, HLO_ROUND_INTO, hlo_div(b, x->operands[0], x->operands[1]), low, high);
  return hlo_convert(b, hlo_add(b, steps, hlo_convert(b, zero_point, HLO_S32)), type);
}

static Hlo *expand(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  if (x->opcode == HLO_QUANTISE) return expand_quantise(b, x);
  if (x->opcode != HLO_DEQUANTISE) return NULL;
  Hlo *steps = hlo_sub(b, hlo_convert(b, x->operands[0], HLO_F32), x->operands[2]);
  return hlo_mul(b, steps, x->operands[1]);
}

bool expand_quantisation(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, expand, NULL, diagnostics);
}
