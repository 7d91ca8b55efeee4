// XLA writes a cumulative operation as a reduce-window as long as its axis, padded on one side.
// Computed so it takes quadratic time. This makes it a reduce-prefix.
#include "compiler/hlo/evaluator.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

// Up to this length, a reducer that may not be associative keeps the order of its window.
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

// If so, it does not matter how much padding a window holds.
static bool initial_values_reduce_to_themselves(const Hlo *x, Arena *arena) {
  const int count = x->operand_count / 2;
  HloLiteral **arguments = ARENA_ARRAY(arena, HloLiteral *, 2 * count);
  for (int i = 0; i < count; i++) {
    if (x->operands[count + i]->opcode != HLO_CONSTANT) return false;
    arguments[i] = arguments[count + i] = x->operands[count + i]->attributes.literal;
  }
  HloLiteral *result = hlo_evaluate(x->callees[0], arguments);
  bool is_same = true;
  for (int i = 0; i < count; i++) {
    is_same &= hlo_literal_equal(count == 1 ? result : result->elements[i], arguments[i]);
  }
  hlo_literal_release(result);
  return is_same;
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
  if (dimension < 0 || first_non_scalar(x->callees[0]) != NULL ||
      (!hlo_is_simple_reducer(x->callees[0], &opcode) &&
       hlo_dim(x->operands[0], dimension) <= MOST_KEPT_TAPS) ||
      !initial_values_reduce_to_themselves(x, b->arena)) {
    return NULL;
  }
  if (takes_suffixes) return reduce_suffixes(b, x, dimension);
  return hlo_reduce_prefix(b, x->operands, x->operands + count, count, dimension, x->callees[0]);
}

bool find_prefix_reductions(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, find, NULL, diagnostics);
}
