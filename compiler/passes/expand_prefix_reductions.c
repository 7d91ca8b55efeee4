// A reduce-prefix is a chain in which each term waits for the one before. Where that would leave
// the device idle, this writes it as a tree instead: twice the work, but all of it in parallel.
//
//   x0  x1  x2  x3  x4  x5
//     \  |    \  |    \  |    Pairs are reduced, and the prefixes of that half
//       p1      p3      p5    give the odd places.
//   x0    \ p2    \ p4        Each even place is one term on from the odd one before it.
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

enum {
  MOST_CHAINED_TERMS = 32,
  ROWS_TO_FILL_A_GPU = 1024,
};

// Arrays of [outer, length, inner], which are reduced together along their middle dimension.
typedef struct Tree {
  HloBuilder *b;
  HloComputation *reducer;
  int count;
} Tree;

static Hlo **combine(const Tree *t, Hlo *const *left, Hlo *const *right) {
  Hlo **arrays = ARENA_ARRAY(t->b->arena, Hlo *, 2 * t->count);
  for (int i = 0; i < t->count; i++) {
    arrays[i] = left[i];
    arrays[t->count + i] = right[i];
  }
  Hlo *results = apply_to_arrays(t->b, t->reducer, arrays, hlo_dims(right[0]));
  for (int i = 0; i < t->count; i++) arrays[i] = result_at(t->b, results, i);
  return arrays;
}

static Hlo *interleave(HloBuilder *b, Hlo *even, Hlo *odd, int64_t length) {
  const int64_t outer = hlo_dim(even, 0), pairs = hlo_dim(even, 1), inner = hlo_dim(even, 2);
  const Dims column = DIMS(outer, pairs, 1, inner);
  Hlo *both =
      hlo_concatenate(b, HLO_LIST(hlo_reshape(b, even, column), hlo_reshape(b, odd, column)), 2);
  return hlo_slice_in_dim(b, hlo_reshape(b, both, DIMS(outer, 2 * pairs, inner)), 1, 0, length);
}

// Replaces each array by its prefixes.
static void reduce_prefixes(const Tree *t, Hlo **arrays, Hlo *const *initial) {
  HloBuilder *b = t->b;
  const int64_t length = hlo_dim(arrays[0], 1);
  if (length <= MOST_CHAINED_TERMS) {
    Hlo *chain = hlo_reduce_prefix(b, arrays, initial, t->count, 1, t->reducer);
    for (int i = 0; i < t->count; i++) arrays[i] = result_at(b, chain, i);
    return;
  }
  Hlo **even = ARENA_ARRAY(b->arena, Hlo *, t->count),
      **odd = ARENA_ARRAY(b->arena, Hlo *, t->count);
  for (int i = 0; i < t->count; i++) {
    Hlo *whole = hlo_pad_in_dim(b, arrays[i], initial[i], 1, 0, length % 2);
    even[i] = hlo_slice(b, whole, DIMS(0, 0, 0), hlo_dims(whole), DIMS(1, 2, 1));
    odd[i] = hlo_slice(b, whole, DIMS(0, 1, 0), hlo_dims(whole), DIMS(1, 2, 1));
  }
  odd = combine(t, even, odd);
  reduce_prefixes(t, odd, initial);
  for (int i = 0; i < t->count; i++) arrays[i] = hlo_pad_in_dim(b, odd[i], initial[i], 1, 1, -1);
  even = combine(t, arrays, even);
  for (int i = 0; i < t->count; i++) arrays[i] = interleave(b, even[i], odd[i], length);
}

static Hlo *as_tree(HloBuilder *b, const Hlo *x) {
  const Tree tree = {b, x->callees[0], x->operand_count / 2};
  const Dims dims = hlo_dims(x->operands[0]);
  const int axis = (int)x->dimensions.at[0];
  const Dims around_axis = DIMS(dims_product(dims_slice(dims, 0, axis)), dims.at[axis],
                                dims_product(dims_slice(dims, axis + 1, dims.count)));
  Hlo **arrays = copy_operands(b, x);
  for (int i = 0; i < tree.count; i++) arrays[i] = hlo_reshape(b, arrays[i], around_axis);
  reduce_prefixes(&tree, arrays, x->operands + tree.count);
  for (int i = 0; i < tree.count; i++) arrays[i] = hlo_reshape(b, arrays[i], dims);
  return array_or_tuple(b, arrays, tree.count);
}

static bool is_long_chain(const Hlo *x) {
  return x->opcode == HLO_REDUCE_PREFIX && first_non_scalar(x->callees[0]) == NULL &&
         hlo_dim(x->operands[0], x->dimensions.at[0]) > MOST_CHAINED_TERMS;
}

// Such as a running log-sum-exp, which also drifts less as a tree.
static bool has_slow_reducer(const Hlo *x) {
  const HloVector *instructions = &x->callees[0]->instructions;
  for (int i = 0; i < instructions->count; i++) {
    if (hlo_opcode_is(instructions->at[i]->opcode, HLO_TRANSCENDENTAL)) return true;
  }
  return false;
}

static Hlo *expand_for_cpu(HloRewriter *rewriter, Hlo *x) {
  return is_long_chain(x) && has_slow_reducer(x) ? as_tree(rewriter->builder, x) : NULL;
}

// A product keeps its order, in which it may stay finite where those of its pairs do not.
static Hlo *expand_for_gpu(HloRewriter *rewriter, Hlo *x) {
  if (!is_long_chain(x)) return NULL;
  const Dims rows = dims_erase(hlo_dims(x->operands[0]), (int)x->dimensions.at[0]);
  const bool idles =
      dims_product(rows) < ROWS_TO_FILL_A_GPU && !hlo_multiplies_floats(x->callees[0]);
  return idles || has_slow_reducer(x) ? as_tree(rewriter->builder, x) : NULL;
}

bool expand_prefix_reductions(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, device->kind == DEVICE_GPU ? expand_for_gpu : expand_for_cpu,
                            NULL, diagnostics);
}
