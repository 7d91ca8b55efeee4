// XLA writes a cumulative operation as a reduce-window as long as its axis, padded on one side.
// Computed so it takes quadratic time. This makes it a reduce-prefix.
#include <math.h>

#include "compiler/hlo/evaluator.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

// Up to this length, suffixes keep the order of their windows if the reducer may not be
// associative.
enum { MOST_KEPT_TAPS = 32 };

// The dimension along which each window is a whole prefix or a whole suffix, or -1.
static int running_dimension(const Hlo *x, bool *takes_suffixes) {
  const HloWindow *window = x->attributes.window;
  const int d = dims_find(window->sizes, dims_product(window->sizes));
  if (d < 0 || hlo_dim(x->operands[0], d) < 2 || window->sizes.at[d] < hlo_dim(x->operands[0], d))
    return -1;
  *takes_suffixes = window->pad_low.at[d] == 0;
  const HloWindow running = hlo_running_window(window->sizes, d, *takes_suffixes);
  Hlo twin = *x;
  twin.attributes.window = &running;
  return hlo_same_operation(&twin, x) ? d : -1;
}

typedef enum Padding {
  PADDING_COUNTS,
  PADDING_IS_IDLE,  // The initial values reduce to themselves, so any amount of them is the same.
  // They reduce to NaN, as those of a complex log-sum-exp do. XLA skips padding, and JAX relies on
  // it.
  PADDING_MUST_BE_SKIPPED,
} Padding;

static Padding effect_of_padding(const Hlo *x, Arena *arena) {
  const int count = x->operand_count / 2;
  HloLiteral **arguments = ARENA_ARRAY(arena, HloLiteral *, 2 * count);
  for (int i = 0; i < count; i++) {
    if (x->operands[count + i]->opcode != HLO_CONSTANT) return PADDING_COUNTS;
    arguments[i] = arguments[count + i] = x->operands[count + i]->attributes.literal;
  }
  HloLiteral *results = hlo_evaluate(x->callees[0], arguments);
  bool is_same = true, has_nan = false;
  for (int i = 0; i < count; i++) {
    const HloLiteral *result = count == 1 ? results : results->elements[i];
    is_same &= hlo_literal_equal(result, arguments[i]);
    has_nan |= isnan(hlo_literal_get_double(result, 0));
  }
  hlo_literal_release(results);
  if (is_same) return PADDING_IS_IDLE;
  return has_nan ? PADDING_MUST_BE_SKIPPED : PADDING_COUNTS;
}

static HloComputation *with_sides_swapped(HloBuilder *parent, const HloComputation *reducer) {
  HloBuilder b = hlo_nested_builder(parent, reducer->name);
  const int count = reducer->parameters.count;
  Hlo **arguments = ARENA_ARRAY(b.arena, Hlo *, count);
  for (int i = 0; i < count; i++) {
    arguments[(i + count / 2) % count] = hlo_parameter(&b, reducer->parameters.at[i]->shape);
  }
  return hlo_finish(&b, hlo_inline(&b, reducer, arguments));
}

static Hlo *reduce_suffixes(HloBuilder *b, const Hlo *x, int dimension) {
  const int count = x->operand_count / 2;
  Hlo **arrays = copy_operands(b, x);
  for (int i = 0; i < count; i++) arrays[i] = hlo_reverse(b, arrays[i], DIMS(dimension));
  Hlo *prefixes = hlo_reduce_prefix(b, arrays, arrays + count, count, dimension,
                                    with_sides_swapped(b, x->callees[0]));
  for (int i = 0; i < count; i++) {
    arrays[i] = hlo_reverse(b, result_at(b, prefixes, i), DIMS(dimension));
  }
  return array_or_tuple(b, arrays, count);
}

static Hlo *find(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_REDUCE_WINDOW) return forward_tuple_element(rewriter, x);
  HloBuilder *b = rewriter->builder;
  HloOpcode opcode;
  bool takes_suffixes = false;
  const int dimension = running_dimension(x, &takes_suffixes), count = x->operand_count / 2;
  if (dimension < 0 || first_non_scalar(x->callees[0]) != NULL) return NULL;
  const Padding padding = effect_of_padding(x, b->arena);
  const bool keeps_order = takes_suffixes && !hlo_is_simple_reducer(x->callees[0], &opcode) &&
                           hlo_dim(x->operands[0], dimension) <= MOST_KEPT_TAPS;
  if (padding == PADDING_COUNTS || (padding == PADDING_IS_IDLE && keeps_order)) return NULL;
  if (takes_suffixes) return reduce_suffixes(b, x, dimension);
  return hlo_reduce_prefix(b, x->operands, x->operands + count, count, dimension, x->callees[0]);
}

bool find_prefix_reductions(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, find, NULL, diagnostics);
}
