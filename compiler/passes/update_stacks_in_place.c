// A model may keep its layers' caches in one array. To change a few elements it then takes a layer
// out, updates that, and puts it back: by an update, by stacking all the layers again, or as the
// result of a scan. That copies whole layers, so this pass updates the stack itself.
//
// A *round* is a set of such updates, each of another part of one stack, and the instruction that
// ends with all of them put back. The updates are applied to the stack in the order in which they
// come. Whatever read an updated part reads it from the latest stack, which the parts' being
// distinct makes the same.
#include "compiler/hlo/formula.h"
#include "compiler/hlo/updates.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/callees.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/passes/stacked_parts.h"
#include "compiler/passes/trip_count.h"

enum { MOST_PARTS = 512 };

typedef struct Round {
  HloVector updates;
  Hlo *latest;  // The stack with the updates so far.
} Round;

typedef struct Rounds {
  Arena *arena;
  Map of_updates, of_ends, of_writes;
  Map parts;  // Of the updates that have been applied.
} Rounds;

// Whether the update is of the part that is replaced, if of the right stack.
static bool is_same_place(StackedPart read, StackedPart written) {
  return read.stack != NULL && written.stack != NULL && read.index == written.index &&
         read.number == written.number &&
         hlo_element_count(read.stack) == hlo_element_count(written.stack);
}

// A scatter gains an index for the part, in the type of its others.
static bool can_be_lifted(const Hlo *update, StackedPart part) {
  if (part.stack == NULL || hlo_rank(update) == HLO_MAX_RANK) return false;
  if (update->opcode != HLO_SCATTER) return true;
  const Hlo *indices = update->operands[1];
  return hlo_rank(indices) < HLO_MAX_RANK && hlo_element_count(part.stack) <= INT32_MAX &&
         (hlo_type(indices) == HLO_S32 || hlo_type(indices) == HLO_S64) &&
         (part.index == NULL || hlo_type(part.index) == hlo_type(indices));
}

static bool can_join(const Rounds *r, const Round *round, const Hlo *update) {
  const StackedPart part = part_updated_by(update);
  if (!can_be_lifted(update, part) || map_get_pointer(&r->of_updates, update) != NULL ||
      round->updates.count == MOST_PARTS) {
    return false;
  }
  for (int i = 0; i < round->updates.count; ++i) {
    const Hlo *other = round->updates.at[i];
    const StackedPart others = part_updated_by(other);
    if (part.index != NULL || others.index != NULL || others.number == part.number ||
        hlo_element_count(other) != hlo_element_count(update)) {
      return false;
    }
  }
  return true;
}

static void keep_round(Rounds *r, Round *round, const Hlo *end) {
  map_put_pointer(&r->of_ends, end, round);
  for (int i = 0; i < round->updates.count; ++i)
    map_put_pointer(&r->of_updates, round->updates.at[i], round);
}

// Each part must have been read from the first stack, or from one on the way to the end.
static void find_writes_back(Rounds *r, Hlo *end) {
  Round *round = ARENA_NEW(r->arena, Round);
  Hlo *stack = end, *update = NULL;
  for (;;) {
    const StackedPart written = part_replaced_by(stack, &update);
    if (written.stack == NULL || !is_same_place(part_updated_by(update), written) ||
        !can_join(r, round, update)) {
      break;
    }
    VECTOR_PUSH(r->arena, &round->updates, update);
    map_put_pointer(&r->of_writes, stack, round);
    stack = written.stack;
  }
  for (int i = 0; i < round->updates.count; ++i) {
    const Hlo *source = part_updated_by(round->updates.at[i]).stack;
    if (source != stack && map_get_pointer(&r->of_writes, source) != round) return;
  }
  if (round->updates.count > 0) keep_round(r, round, end);
}

static void find_restacking(Rounds *r, const Hlo *end) {
  Round *round = ARENA_NEW(r->arena, Round);
  const Hlo *stack = part_updated_by(without_reshapes(end->operands[0])).stack;
  if (stack == NULL || hlo_element_count(stack) != hlo_element_count(end)) return;
  for (int k = 0; k < end->operand_count; ++k) {
    Hlo *update = without_reshapes(end->operands[k]);
    const StackedPart part = part_updated_by(update);
    if (part.stack != stack || part.index != NULL || part.number != k ||
        !can_join(r, round, update)) {
      return;
    }
    VECTOR_PUSH(r->arena, &round->updates, update);
  }
  keep_round(r, round, end);
}

static Hlo *as_stack_of(HloBuilder *b, Hlo *stack, const Hlo *part) {
  const int64_t count = hlo_element_count(stack) / hlo_element_count(part);
  return hlo_reshape(b, stack, dims_insert(hlo_dims(part), 0, count));
}

static Dims behind_zero(Dims dimensions) {
  for (int i = 0; i < dimensions.count; ++i) dimensions.at[i]++;
  return dims_insert(dimensions, 0, 0);
}

static Hlo *scatter_to_stack(HloBuilder *b, const Hlo *x, Hlo *stack, Hlo *index) {
  HloIndexing indexing = *x->attributes.indexing;
  indexing.collapsed_dims = behind_zero(indexing.collapsed_dims);
  indexing.index_map = behind_zero(indexing.index_map);
  const int64_t d = indexing.index_vector_dim;
  Dims dims = hlo_dims(x->operands[1]);
  if (d == dims.count) dims_push(&dims, 1);
  Hlo *indices = hlo_reshape(b, x->operands[1], dims);
  dims.at[d] = 1;
  index = hlo_binary_int(b, HLO_MAXIMUM, hlo_convert(b, index, hlo_type(indices)), 0);
  index = hlo_broadcast_to(b, hlo_binary_int(b, HLO_MINIMUM, index, hlo_dim(stack, 0) - 1), dims);
  return hlo_scatter(b, stack, hlo_concatenate(b, HLO_LIST(index, indices), d), x->operands[2],
                     x->callees[0], &indexing);
}

static Hlo *index_of(HloBuilder *b, const StackedPart *part) {
  return part->index != NULL ? part->index : hlo_scalar_int(b, HLO_S64, part->number);
}

static void apply_to_stack(HloBuilder *b, Rounds *r, Round *round, const Hlo *x) {
  const StackedPart part = part_updated_by(x);
  map_put_pointer(&r->parts, x, arena_copy(r->arena, &part, sizeof part));
  Hlo *stack = as_stack_of(b, round->latest != NULL ? round->latest : part.stack, x);
  if (x->opcode == HLO_SCATTER) {
    round->latest = scatter_to_stack(b, x, stack, index_of(b, &part));
    return;
  }
  Hlo *starts[HLO_MAX_RANK] = {index_of(b, &part)};
  for (int d = 0; d < hlo_rank(x); ++d) starts[d + 1] = x->operands[d + 2];
  Hlo *update = hlo_reshape(b, x->operands[1], dims_insert(hlo_dims(x->operands[1]), 0, 1));
  round->latest = hlo_dynamic_update_slice(b, stack, update, starts);
}

static Hlo *read_from_stack(HloBuilder *b, const Rounds *r, const Round *round, const Hlo *update) {
  Hlo *index = index_of(b, map_get_pointer(&r->parts, update));
  Hlo *part = hlo_dynamic_slice_in_dim(b, as_stack_of(b, round->latest, update), 0, index, 1);
  return hlo_reshape(b, part, hlo_dims(update));
}

static Hlo *follow_rounds(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  Rounds *r = rewriter->context;
  Round *round = map_get_pointer(&r->of_ends, x);
  if (round != NULL) return hlo_reshape(b, round->latest, hlo_dims(x));
  round = map_get_pointer(&r->of_updates, x);
  if (round != NULL) {
    apply_to_stack(b, r, round, x);
    return NULL;
  }
  if (x->opcode == HLO_RESHAPE || map_get_pointer(&r->of_writes, x) != NULL) return NULL;
  Hlo **operands = NULL;
  for (int k = 0; k < x->operand_count; ++k) {
    const Hlo *update = without_reshapes(x->operands[k]);
    round = map_get_pointer(&r->of_updates, update);
    if (round == NULL) continue;
    if (operands == NULL) operands = copy_operands(b, x);
    operands[k] = hlo_reshape(b, read_from_stack(b, r, round, update), hlo_dims(operands[k]));
  }
  return operands != NULL ? hlo_clone(b, x, operands) : NULL;
}

static bool update_computation(HloComputation *computation, Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  Rounds r = {arena, {.arena = arena}, {.arena = arena}, {.arena = arena}, {.arena = arena}};
  bool has_rounds = false;
  for (int i = computation->instructions.count - 1; i >= 0; --i) {
    Hlo *x = computation->instructions.at[i];
    if (map_get_pointer(&r.of_updates, x) != NULL) continue;
    if (hlo_is_contiguous_concatenation(x)) find_restacking(&r, x);
    if (hlo_updates_in_place(x) && map_get_pointer(&r.of_writes, x) == NULL)
      find_writes_back(&r, x);
    has_rounds |= map_get_pointer(&r.of_ends, x) != NULL;
  }
  const bool changed =
      has_rounds && hlo_rewrite_computation(computation, follow_rounds, &r, diagnostics);
  arena_destroy(arena);
  return changed;
}

// Whether the loop takes each of that many parts once.
static bool visits_each_part(const Hlo *loop, const Hlo *index, int64_t count) {
  int64_t start = 0, step = 0;
  return match_counter(loop, index, &start, &step) && start == 0 && step == 1 &&
         find_trip_count(loop) == count;
}

// Whether nothing in the loop sees that element of its state but the update that gives the next.
static bool is_only_written(const Hlo *loop, int element, const HloVector *users, Arena *arena) {
  const HloComputation *body = loop->callees[1];
  const Hlo *next = body->root->operands[element];
  int uses = 0;
  for (int k = 0; k < body->root->operand_count; ++k) uses += body->root->operands[k] == next;
  const HloVector elements = users[body->parameters.at[0]->position];
  for (int i = 0; i < elements.count; ++i) {
    if (state_index(elements.at[i]) == element && elements.at[i] != next->operands[0]) return false;
  }
  return uses == 1 && users[next->position].count == 1 &&
         users[next->operands[0]->position].count == 1 &&
         !read_elements(arena, loop->callees[0])[element];
}

// A scan that fills one stack with the updated parts of another may start from the other, and read
// each part from what it is filling.
static Hlo *scan_in_place(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_WHILE) return NULL;
  const HloComputation *body = x->callees[1];
  const HloVector *users = NULL;
  Hlo **initial = NULL;
  for (int k = 0; k < body->root->operand_count; ++k) {
    Hlo *update = NULL;
    const StackedPart written = part_replaced_by(body->root->operands[k], &update);
    if (written.index == NULL || state_index(written.stack) != k) continue;
    const StackedPart read = part_updated_by(update);
    if (!is_same_place(read, written) || read.stack == written.stack) continue;
    Hlo *slice = without_reshapes(update->operands[0]);
    const int source = state_index(slice->operands[0]);
    if (users == NULL) users = hlo_computation_users(body, rewriter->context);
    if (source < 0 || !hlo_is_loop_invariant(body, source) ||
        !hlo_shape_equal(&read.stack->shape, &written.stack->shape) ||
        written.stack->position > slice->position ||
        !is_only_written(x, k, users, rewriter->context) ||
        !visits_each_part(x, read.index, hlo_dim(read.stack, 0))) {
      continue;
    }
    if (initial == NULL) initial = copy_operands(rewriter->builder, x->operands[0]);
    initial[k] = x->operands[0]->operands[source];
    slice->operands[0] = written.stack;
  }
  if (initial == NULL) return NULL;
  Hlo *state = hlo_clone(rewriter->builder, x->operands[0], initial);
  return hlo_clone(rewriter->builder, x, &state);
}

bool update_stacks_in_place(HloModule *module, Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  bool changed = hlo_rewrite_module(module, scan_in_place, arena, diagnostics);
  const HloComputationVector computations = hlo_module_post_order(module, arena);
  for (int i = 0; i < computations.count; ++i)
    changed |= update_computation(computations.at[i], diagnostics);
  arena_destroy(arena);
  return changed;
}
