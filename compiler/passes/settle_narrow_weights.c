// Leaves a widen of constants only where a kernel reads it as it is stored:
//
// - as a table that is looked up or sliced;
// - as the weights of a contraction. On a CPU each column then has scales of its own, and zeros
//   for the same blocks, and only a dot has several blocks in a column.
//
// Any other reader gets a convert, or the values in f32, so that no run widens a whole array.
#include "compiler/hlo/library_call.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/narrow_arrays.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/passes/spread.h"
#include "compiler/support/integer.h"

static Hlo *in_narrowest_types(HloBuilder *b, const Hlo *widen) {
  Hlo **operands = copy_operands(b, widen);
  bool changed = false;
  for (int k = 0; k < widen->operand_count; k++) {
    operands[k] = in_narrowest_type(b, operands[k]);
    changed |= operands[k] != widen->operands[k];
  }
  return changed ? hlo_widen_levels(b, operands, widen->operand_count) : NULL;
}

// How many blocks each dimension needs, or nothing if the register tile cannot take them.
static Dims blocks_for_tile(const Hlo *x) {
  const Hlo *widen = x->operands[1];
  const int rank = hlo_rank(widen);
  const bool is_dot = x->opcode == HLO_DOT;
  Dims counts = hlo_dims(widen);
  for (int d = 0; d < rank; d++) {
    if (is_dot ? d != x->attributes.dot->rhs_contracting.at[0] : d == rank - 1) continue;
    counts.at[d] = 1;
    for (int k = HLO_SCALES; k < widen->operand_count; k++)
      counts.at[d] = max_int(counts.at[d], hlo_dim(widen->operands[k], d));
    for (int k = HLO_SCALES; k < widen->operand_count; k++) {
      if (counts.at[d] % hlo_dim(widen->operands[k], d) != 0) return NO_DIMS;
    }
    if (!is_dot && counts.at[d] > 1) return NO_DIMS;
  }
  return counts;
}

static Hlo *weights_for_tile(HloBuilder *b, const Hlo *x) {
  Hlo *widen = x->operands[1];
  const Dims counts = blocks_for_tile(x);
  const bool is_depthwise = x->opcode == HLO_CONVOLUTION && hlo_is_depthwise(x);
  if (counts.count == 0 || is_depthwise || hlo_type_bytes(hlo_type(hlo_stored_array(widen))) > 2)
    return evaluated(b, widen);
  Hlo **operands = copy_operands(b, widen);
  for (int k = HLO_SCALES; k < widen->operand_count; k++)
    operands[k] = refined_blocks(b, operands[k], counts);
  return hlo_widen_levels(b, operands, widen->operand_count);
}

// A GPU's other contractions may be a library's, or part of a loop that is one kernel.
static bool stays_narrow_on_gpu(const HloBuilder *b, const Hlo *x) {
  return x->opcode == HLO_DOT && b->computation == b->computation->module->entry;
}

static Hlo *settled_operand(HloBuilder *b, const Device *device, const Hlo *x, int k) {
  Hlo *widen = x->operands[k];
  if (k == 0 && (x->opcode == HLO_GATHER || x->opcode == HLO_DYNAMIC_SLICE)) return widen;
  if (k == 1 && hlo_is_contraction(x)) {
    if (device->kind == DEVICE_CPU) return weights_for_tile(b, x);
    if (stays_narrow_on_gpu(b, x)) return widen;
  }
  if (widen->operand_count == 1 && hlo_keeps_positions(x))
    return hlo_convert(b, hlo_stored_array(widen), HLO_F32);
  return evaluated(b, widen);
}

static Hlo *settle(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  if (hlo_is_narrow_weights(x)) return in_narrowest_types(b, x);
  Hlo **operands = NULL;
  for (int k = 0; k < x->operand_count; k++) {
    if (!hlo_is_narrow_weights(x->operands[k])) continue;
    if (operands == NULL) operands = copy_operands(b, x);
    operands[k] = settled_operand(b, rewriter->context, x, k);
  }
  return operands != NULL ? hlo_clone(b, x, operands) : NULL;
}

bool settle_narrow_weights(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  Device copy = *device;
  return hlo_rewrite_module(module, settle, &copy, diagnostics);
}
