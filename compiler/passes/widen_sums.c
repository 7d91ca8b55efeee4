// A sum stalls once its total is so large that a term rounds away: after 256 ones in bf16, 2,048 in
// f16 and 2^24 in f32, and it drifts long before that. These passes take such sums in a wider type,
// and round each result once.
#include "compiler/hlo/view.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

enum {
  // Below these, f32 is enough. A reduce is summed in runs, but a prefix is one chain.
  MOST_TERMS_IN_F32 = 16384,
  MOST_PREFIX_TERMS_IN_F32 = 16,
  // A scatter is widened by converting all of its array, which must not cost far more than it does.
  FEW_SCATTERED_WINDOWS = 8,
  MOST_CONVERTED_PER_UPDATE = 64,
  LEAST_UPDATES_PER_ELEMENT_IN_F64 = 64,
};

typedef HloType Widening(HloType type);

static HloType f64_for_f32(HloType type) { return type == HLO_F32 ? HLO_F64 : type; }

// Whether it adds or multiplies in a type that widens, and means the same in the wider one.
static bool gains_from(Widening *widened, const HloComputation *reducer) {
  bool accumulates = false, has_narrow_argument = false;
  for (int i = 0; i < reducer->instructions.count; i++) {
    const Hlo *x = reducer->instructions.at[i];
    if (x->opcode == HLO_BITCAST_CONVERT) return false;
    const bool rounds = x->opcode == HLO_ADD || x->opcode == HLO_SUBTRACT ||
                        x->opcode == HLO_MULTIPLY || x->opcode == HLO_CONVERT;
    const bool is_narrow = widened(hlo_type(x)) != hlo_type(x);
    accumulates |= is_narrow && rounds;
    has_narrow_argument |= is_narrow && x->opcode == HLO_PARAMETER;
  }
  return accumulates && has_narrow_argument && first_non_scalar(reducer) == NULL;
}

static HloComputation *widen_reducer(HloBuilder *parent, Widening *widened,
                                     const HloComputation *reducer) {
  HloBuilder nested = hlo_nested_builder(parent, reducer->name), *b = &nested;
  Hlo **values = ARENA_ARRAY(b->arena, Hlo *, reducer->instructions.count);
  for (int i = 0; i < reducer->parameters.count; i++) {
    const Hlo *x = reducer->parameters.at[i];
    values[x->position] = hlo_parameter(b, hlo_array_shape(widened(hlo_type(x)), NO_DIMS));
  }
  for (int i = 0; i < reducer->instructions.count; i++) {
    const Hlo *x = reducer->instructions.at[i];
    if (x->opcode == HLO_PARAMETER) continue;
    Hlo **operands = copy_operands(b, x);
    for (int k = 0; k < x->operand_count; k++) operands[k] = values[x->operands[k]->position];
    Hlo *value = x->opcode == HLO_CONVERT ? operands[0] : hlo_clone(b, x, operands);
    values[i] = x->opcode == HLO_TUPLE_OP ? value : hlo_convert(b, value, widened(hlo_type(x)));
  }
  return hlo_finish(b, values[reducer->root->position]);
}

static Hlo *widen(HloBuilder *b, Widening *widened, const Hlo *x) {
  if (!gains_from(widened, x->callees[0])) return NULL;
  Hlo **arrays = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++) {
    arrays[k] = hlo_convert(b, arrays[k], widened(hlo_type(arrays[k])));
  }
  Hlo *wide = hlo_clone_with_callee(b, x, arrays, x->operand_count,
                                    widen_reducer(b, widened, x->callees[0]));
  const int count = x->callees[0]->parameters.count / 2;
  for (int i = 0; i < count; i++) {
    arrays[i] = hlo_convert(b, result_at(b, wide, i), hlo_type(x->operands[i]));
  }
  return array_or_tuple(b, arrays, count);
}

// The most updates that can meet in one element.
static int64_t scattered_windows(const Hlo *scatter) {
  const Hlo *updates = scatter->operands[2];
  const Dims batch = dims_complement(hlo_rank(updates), scatter->attributes.indexing->window_dims);
  return dims_product(dims_select(hlo_dims(updates), batch));
}

static bool is_worth_widening_to_f32(const Hlo *x) {
  if (x->opcode != HLO_SCATTER) return hlo_is_reduction(x);
  return scattered_windows(x) > FEW_SCATTERED_WINDOWS ||
         (scattered_windows(x) > 1 &&
          hlo_element_count(x) <= MOST_CONVERTED_PER_UPDATE * hlo_element_count(x->operands[2]));
}

static Hlo *widen_narrow(HloRewriter *rewriter, Hlo *x) {
  return is_worth_widening_to_f32(x) ? widen(rewriter->builder, hlo_type_widened, x) : NULL;
}

static bool is_long(const Hlo *x) {
  if (x->opcode == HLO_SCATTER) {
    return scattered_windows(x) > MOST_TERMS_IN_F32 &&
           hlo_element_count(x->operands[2]) >=
               LEAST_UPDATES_PER_ELEMENT_IN_F64 * hlo_element_count(x);
  }
  if (x->opcode != HLO_REDUCE && x->opcode != HLO_REDUCE_PREFIX) return false;
  const int64_t terms = dims_product(dims_select(hlo_dims(x->operands[0]), x->dimensions));
  return terms > (x->opcode == HLO_REDUCE ? MOST_TERMS_IN_F32 : MOST_PREFIX_TERMS_IN_F32);
}

// A product does not stall, and it overflows where its own type does.
static Hlo *widen_long(HloRewriter *rewriter, Hlo *x) {
  if (!is_long(x) || hlo_multiplies_floats(x->callees[0])) return NULL;
  return widen(rewriter->builder, f64_for_f32, x);
}

bool widen_narrow_sums(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, widen_narrow, NULL, diagnostics);
}

bool widen_long_sums(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, widen_long, NULL, diagnostics);
}
