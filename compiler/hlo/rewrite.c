#include "compiler/hlo/rewrite.h"

// During a walk the builder appends to the computation's list, so positions stay fixed and unique.
// The list is put in order at the end.
typedef struct HloUseCounts {
  Arena *arena;
  VECTOR(int) by_position;
  HloVector pending;
} HloUseCounts;

int hlo_use_count(const HloRewriter *rewriter, const Hlo *instruction) {
  const HloUseCounts *uses = rewriter->use_counts;
  return instruction->position < uses->by_position.count
             ? uses->by_position.at[instruction->position]
             : 0;
}

static void cover(HloUseCounts *uses, const HloComputation *computation) {
  while (uses->by_position.count < computation->instructions.count) {
    VECTOR_PUSH(uses->arena, &uses->by_position, 0);
  }
}

static void change_one_count(HloUseCounts *uses, Hlo *x, int change) {
  int *count = &uses->by_position.at[x->position];
  const bool was_live = *count > 0;
  *count += change;
  if (was_live != (*count > 0)) VECTOR_PUSH(uses->arena, &uses->pending, x);
}

// What comes to life starts to use its operands, and what dies stops. Returns false if a constant
// came back after its literal was released.
static bool change_count(HloUseCounts *uses, Hlo *instruction, int change) {
  bool intact = true;
  change_one_count(uses, instruction, change);
  while (uses->pending.count > 0) {
    Hlo *x = uses->pending.at[--uses->pending.count];
    for (int k = 0; k < x->operand_count; ++k)
      change_one_count(uses, x->operands[k], change > 0 ? 1 : -1);
    if (x->opcode != HLO_CONSTANT) continue;
    intact &= x->attributes.literal != NULL;
    if (change < 0) {
      hlo_literal_release(x->attributes.literal);
      x->attributes.literal = NULL;
    }
  }
  return intact;
}

// Returns what stands for x from now on.
static Hlo *visit(HloRewriter *rewriter, HloRule *rule, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  const int use_count = hlo_use_count(rewriter, x);
  if (use_count == 0 || hlo_failed(b)) return x;
  b->source = x->source;
  b->replaced = x;
  Hlo *replacement = rule(rewriter, x);
  if (replacement == NULL || replacement == x || hlo_failed(b)) return x;
  if (!hlo_shape_equal(&replacement->shape, &x->shape)) {
    hlo_fail(b, "%s was replaced by %s", hlo_shape_string(b->arena, &x->shape),
             hlo_shape_string(b->arena, &replacement->shape));
    return x;
  }
  cover(rewriter->use_counts, b->computation);
  if (!change_count(rewriter->use_counts, replacement, use_count)) {
    hlo_fail(b, "its replacement uses a constant that was dead");
    return x;
  }
  change_count(rewriter->use_counts, x, -use_count);
  return replacement;
}

static void report_failure(Diagnostics *diagnostics, const Hlo *x, const char *cause) {
  const char *opcode = hlo_opcode_name(x->opcode);
  if (x->source != NULL && x->source->node != NULL) {
    report_error(diagnostics, "node '%s': cannot rewrite %s: %s", x->source->node, opcode, cause);
  } else {
    report_error(diagnostics, "cannot rewrite %s: %s", x->name != NULL ? x->name : opcode, cause);
  }
}

bool hlo_rewrite_computation(HloComputation *computation, HloRule *rule, void *context,
                             Diagnostics *diagnostics) {
  Arena *scratch = arena_create();
  HloBuilder builder = hlo_builder(computation);
  HloUseCounts uses = {.arena = scratch};
  HloRewriter rewriter = {.builder = &builder, .context = context, .use_counts = &uses};
  cover(&uses, computation);
  change_count(&uses, computation->root, 1);

  const HloVector *list = &computation->instructions;
  const int count = list->count;
  Hlo **replacements = ARENA_ARRAY(scratch, Hlo *, count);
  HloVector order = {0};
  bool changed = false;
  for (int i = 0; i < count; ++i) {
    Hlo *x = list->at[i];
    for (int k = 0; k < x->operand_count; ++k)
      x->operands[k] = replacements[x->operands[k]->position];
    const int first_built = list->count;
    const bool had_failed = hlo_failed(&builder);
    replacements[i] = visit(&rewriter, rule, x);
    if (hlo_failed(&builder) && !had_failed) report_failure(diagnostics, x, builder.error);
    changed |= replacements[i] != x;
    VECTOR_PUSH(scratch, &order, x);  // First, because a replacement may be built on it.
    for (int k = first_built; k < list->count; ++k) VECTOR_PUSH(scratch, &order, list->at[k]);
  }
  computation->root = replacements[computation->root->position];
  if (list->count > count) hlo_computation_reorder(computation, order);
  hlo_computation_sweep(computation);
  arena_destroy(scratch);
  return changed;
}

bool hlo_rewrite_module(HloModule *module, HloRule *rule, void *context, Diagnostics *diagnostics) {
  Arena *scratch = arena_create();
  const HloComputationVector order = hlo_module_post_order(module, scratch);
  bool changed = false;
  for (int i = 0; i < order.count; ++i)
    changed |= hlo_rewrite_computation(order.at[i], rule, context, diagnostics);
  arena_destroy(scratch);
  return changed;
}
