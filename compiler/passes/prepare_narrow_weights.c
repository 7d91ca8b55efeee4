// A dot reads its weights either way round, so narrow ones need not be copied for a transpose.
// They then stay in the model's file, and an embedding that shares them stays one array.
#include "compiler/passes/narrow_arrays.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

static bool comes_from_narrow_constant(const Hlo *x) {
  enum { MOST_STEPS = 8 };
  for (int i = 0; i < MOST_STEPS && x->operand_count > 0; i++) {
    if (x->opcode != HLO_RESHAPE && !hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) return false;
    x = x->operands[0];
  }
  return x->opcode == HLO_CONSTANT && is_large_array(x) && hlo_type_bytes(hlo_type(x)) <= 2;
}

static Hlo *prepare(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  // Kernels trust the sums, so those that HLO text came with are dropped.
  if (hlo_is_quantised_input(x)) return hlo_widen_levels(b, x->operands, HLO_SUMS);
  if (x->opcode != HLO_DOT || !hlo_type_is(hlo_type(x), HLO_KIND_FLOAT)) return NULL;
  const Hlo *turned = x->operands[1];
  const HloDotDims *dims = x->attributes.dot;
  if (turned->opcode != HLO_TRANSPOSE || !dims_equal(turned->dimensions, DIMS(1, 0)) ||
      dims->rhs_batch.count > 0 || dims->rhs_contracting.count != 1 ||
      !comes_from_narrow_constant(turned->operands[0])) {
    return NULL;
  }
  return dot_with_turned_weights(b, x, turned->operands[0]);
}

bool prepare_narrow_weights(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, prepare, NULL, diagnostics);
}
