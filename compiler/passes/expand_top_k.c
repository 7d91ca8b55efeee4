// Finds the first few elements of a sort in other ways, where those beat the device's kernel and
// its keys are integers or floats in their total order. Every importer writes a top-k as such a
// sort, and slices of it.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/passes/top_k.h"
#include "compiler/support/integer.h"

enum {
  // Up to these, a vectorised pass over a row for each element costs less than a CPU's sort kernel.
  MOST_SELECTED = 8,
  MOST_SELECTED_TIMES_LENGTH = 384,
  LEAST_CHUNKED_RATIO = 16,  // How much longer than the result a row must be for chunks to pay.
  LONGEST_SORT_IN_A_BLOCK = 1024,  // It is one launch on a GPU.
};

// Sorts only a part of a long row: the first `count` elements are all in the `count` chunks whose
// own best elements come first.
static Hlo *first_by_chunks(HloBuilder *b, Hlo *keys, int64_t count, HloOpcode extreme) {
  int last = hlo_rank(keys) - 1;
  Dims batch = dims_slice(hlo_dims(keys), 0, last);
  int64_t length = hlo_dim(keys, last);
  int64_t size = (int64_t)sqrt((double)length / (double)count), chunks = ceil_div(length, size);
  keys = hlo_pad_in_dim(b, keys, hlo_identity_of(b, extreme, hlo_type(keys)), last, 0,
                        chunks * size - length);
  keys = hlo_reshape(b, keys, dims_concat(batch, DIMS(chunks, size)));
  Hlo *chosen =
      nn_top_positions(b, hlo_reduce_with(b, extreme, keys, DIMS(last + 1)), count, extreme);
  // Back in their own order, so that ties still go to the first.
  chosen = nn_take_in_rows(b, chosen, nn_top_positions(b, chosen, count, HLO_MINIMUM));
  Hlo *candidates = hlo_reshape(b, nn_gather(b, keys, chosen, last, last),
                                dims_concat(batch, DIMS(count * size)));
  Hlo *best = nn_top_positions(b, candidates, count, extreme);
  Hlo *chunk = nn_take_in_rows(b, chosen, hlo_binary_int(b, HLO_DIVIDE, best, size));
  return hlo_add(b, hlo_binary_int(b, HLO_MULTIPLY, chunk, size),
                 hlo_binary_int(b, HLO_REMAINDER, best, size));
}

// Takes the greatest `count` times, each time replacing it with a key that no element has.
static Hlo *greatest_by_selection(HloBuilder *b, Hlo *keys, int64_t count) {
  int last = hlo_rank(keys) - 1;
  Dims column = hlo_dims(keys);
  column.at[last] = 1;
  Hlo *positions = hlo_iota(b, HLO_S32, hlo_dims(keys), last);
  Hlo **taken = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0; i < count; i++) {
    taken[i] = hlo_reshape(b, nn_position_of_extreme(b, HLO_MAXIMUM, keys, last), column);
    keys = hlo_select(b, hlo_compare(b, HLO_EQ, positions, taken[i]), hlo_lowest(b, hlo_type(keys)),
                      keys);
  }
  return hlo_concatenate(b, taken, (int)count, last);
}

static bool is_never_negative(const Hlo *x) {
  double mask = 0;
  return x->opcode == HLO_AND && splat_value(x->operands[1], &mask) && mask >= 0;
}

// As with the magnitudes of floats that are given their signs.
static bool is_never_lowest(const Hlo *x, int depth) {
  if (!hlo_type_is(hlo_type(x), HLO_KIND_SIGNED)) return false;
  if (x->opcode == HLO_SELECT) {
    return depth > 0 && is_never_lowest(x->operands[1], depth - 1) &&
           is_never_lowest(x->operands[2], depth - 1);
  }
  double value = 0;
  return is_never_negative(x->opcode == HLO_NEGATE ? x->operands[0] : x) ||
         (splat_value(x, &value) && value >= 0);
}

// Whether only the first array orders the sort, along its last dimension.
static bool finds_extreme(const Hlo *sort, HloOpcode *extreme) {
  const HloComputation *comparator = sort->callees[0];
  const Hlo *root = comparator->root, *keys = sort->operands[0];
  if (root->opcode != HLO_COMPARE || root->operands[0] != comparator->parameters.at[0] ||
      root->operands[1] != comparator->parameters.at[1] ||
      sort->dimensions.at[0] != hlo_rank(keys) - 1 || hlo_dim(keys, -1) > INT32_MAX) {
    return false;
  }
  const HloComparison comparison = root->attributes.comparison;
  *extreme = comparison.direction == HLO_GT ? HLO_MAXIMUM : HLO_MINIMUM;
  return (comparison.direction == HLO_GT || comparison.direction == HLO_LT) &&
         (hlo_type_is(hlo_type(keys), HLO_KIND_INTEGER) ||
          (hlo_type_is(hlo_type(keys), HLO_KIND_FLOAT) && comparison.total_order));
}

// Integers in the total order of floats: a negative one has its other bits turned over.
static Hlo *as_integers(HloBuilder *b, Hlo *keys) {
  if (!hlo_type_is(hlo_type(keys), HLO_KIND_FLOAT)) return keys;
  Hlo *bits = hlo_bits(b, keys, HLO_KIND_SIGNED);
  return hlo_select(b, hlo_compare_to(b, HLO_LT, bits, 0),
                    hlo_binary(b, HLO_XOR, bits, hlo_highest(b, hlo_type(bits))), bits);
}

// Null where the sort is best left as it is.
static Hlo *first_positions(HloBuilder *b, const Device *device, Hlo *keys, int64_t count,
                            HloOpcode extreme) {
  const int64_t length = hlo_dim(keys, -1);
  if (device->kind == DEVICE_CPU) {
    const bool is_short = count <= MOST_SELECTED && count * length <= MOST_SELECTED_TIMES_LENGTH;
    const bool selects = count == 1 || (is_short && is_never_lowest(keys, 2));
    return selects && extreme == HLO_MAXIMUM ? greatest_by_selection(b, as_integers(b, keys), count)
                                             : NULL;
  }
  if (suits_top_k_kernel(count, length) || length <= LONGEST_SORT_IN_A_BLOCK ||
      count > length / LEAST_CHUNKED_RATIO) {
    return NULL;
  }
  return first_by_chunks(b, as_integers(b, keys), count, extreme);
}

typedef struct Expander {
  const Device *device;
  Map counts;     // For each sort, the slice that all its users take, or the sort if they differ.
  Map positions;  // For each sort that is expanded.
} Expander;

static const Hlo *sort_of(const Hlo *array) {
  if (array->opcode == HLO_GET_TUPLE_ELEMENT) array = array->operands[0];
  return array->opcode == HLO_SORT ? array : NULL;
}

static bool is_head(const Hlo *x) {
  return x->opcode == HLO_SLICE && hlo_element_count(x) > 0 &&
         dims_all_equal(x->attributes.slice->starts, 0) &&
         dims_all_equal(x->attributes.slice->strides, 1) &&
         hlo_element_count(x) / hlo_dim(x, -1) * hlo_dim(x->operands[0], -1) ==
             hlo_element_count(x->operands[0]);
}

static void note_use(Expander *e, const Hlo *user, const Hlo *array) {
  const Hlo *sort = sort_of(array);
  if (sort == NULL || (user != NULL && user->opcode == HLO_GET_TUPLE_ELEMENT)) return;
  const Hlo *known = map_get_pointer(&e->counts, sort);
  const bool agrees = user != NULL && is_head(user) && known != sort &&
                      (known == NULL || hlo_dim(known, -1) == hlo_dim(user, -1));
  map_put_pointer(&e->counts, sort, (void *)(agrees ? user : sort));
}

static Hlo *expand(HloRewriter *rewriter, Hlo *x) {
  Expander *e = rewriter->context;
  HloBuilder *b = rewriter->builder;
  const Hlo *sort = x->opcode == HLO_SLICE ? sort_of(x->operands[0]) : NULL;
  HloOpcode extreme = HLO_MAXIMUM;
  if (sort == NULL || map_get_pointer(&e->counts, sort) == sort || !finds_extreme(sort, &extreme))
    return NULL;
  Hlo *positions = map_get_pointer(&e->positions, sort);
  if (positions == NULL)
    positions = first_positions(b, e->device, sort->operands[0], hlo_dim(x, -1), extreme);
  if (positions == NULL) return NULL;
  map_put_pointer(&e->positions, sort, positions);
  Hlo *array = sort->operands[x->operands[0] == sort ? 0 : x->operands[0]->attributes.number];
  const bool is_position = array->opcode == HLO_IOTA && array->dimensions.at[0] == hlo_rank(x) - 1;
  return is_position ? hlo_convert(b, positions, hlo_type(x))
                     : nn_take_in_rows(b, array, positions);
}

bool expand_top_k(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  Expander e = {device, {.arena = arena}, {.arena = arena}};
  const HloComputationVector computations = hlo_module_post_order(module, arena);
  for (int c = 0; c < computations.count; ++c) {
    const HloVector instructions = computations.at[c]->instructions;
    for (int i = 0; i < instructions.count; ++i) {
      for (int k = 0; k < instructions.at[i]->operand_count; ++k)
        note_use(&e, instructions.at[i], instructions.at[i]->operands[k]);
    }
    note_use(&e, NULL, computations.at[c]->root);
  }
  const bool changed = e.counts.count > 0 && hlo_rewrite_module(module, expand, &e, diagnostics);
  arena_destroy(arena);
  return changed;
}
