// Replaces map by its computation over whole arrays or, if that is not elementwise, by a loop.
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

// The state is the flattened operands, then the flattened result.
static void map_element(HloBuilder *b, Hlo *i, Hlo **state, const void *context) {
  const Hlo *map = context;
  int count = map->operand_count;
  Hlo **arguments = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int k = 0; k < count; k++) {
    arguments[k] = hlo_reshape(b, hlo_dynamic_slice_in_dim(b, state[k], 0, i, 1), NO_DIMS);
  }
  Hlo *element = hlo_reshape(b, hlo_inline(b, map->callees[0], arguments), DIMS(1));
  state[count] = hlo_dynamic_update_in_dim(b, state[count], element, 0, i);
}

static Hlo *map_in_loop(HloBuilder *b, const Hlo *map) {
  int count = map->operand_count;
  int64_t size = hlo_element_count(map);
  Hlo **state = ARENA_ARRAY(b->arena, Hlo *, count + 1);
  for (int k = 0; k < count; k++) state[k] = hlo_reshape(b, map->operands[k], DIMS(size));
  state[count] = hlo_full(b, hlo_type(map), DIMS(size), 0);
  if (size > 0) hlo_for(b, size, state, count + 1, map_element, map);
  return hlo_reshape(b, state[count], hlo_dims(map));
}

static Hlo *expand(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_MAP) return NULL;
  if (first_non_scalar(x->callees[0]) != NULL) return map_in_loop(rewriter->builder, x);
  return apply_to_arrays(rewriter->builder, x->callees[0], x->operands, hlo_dims(x));
}

bool expand_map(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, expand, NULL, diagnostics);
}
