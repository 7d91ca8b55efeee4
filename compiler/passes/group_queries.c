// Gives the two dots of attention the form in which fuse_attention will still find them, and in
// which each key is read once:
//
// - Heads whose keys and values are repeated become more queries of one head.
// - A head's only query stays a row of a dot, which canonicalize_dots would make a reduction.
//
// Dots are not canonical yet, so the match is a loose one. A wrong guess changes no result.
#include "compiler/device/attention_costs.h"
#include "compiler/hlo/formula.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/caches.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

enum { MOST_VISITS = 64 };

// One operand of a dot.
typedef struct Factor {
  Hlo *x;
  Dims batch, summed, free;
} Factor;

typedef struct Regrouping {
  int shared_side;  // The operand with the keys or the values.
  int64_t group;
} Regrouping;

static Factor factor_of(const Hlo *dot, int side) {
  const HloDotDims *dims = dot->attributes.dot;
  Factor f = {.x = dot->operands[side],
              .batch = side == 0 ? dims->lhs_batch : dims->rhs_batch,
              .summed = side == 0 ? dims->lhs_contracting : dims->rhs_contracting};
  f.free = dims_complement(hlo_rank(f.x), dims_concat(f.batch, f.summed));
  return f;
}

static int64_t size_of(const Factor *f, Dims dimensions) {
  return dims_product(dims_select(hlo_dims(f->x), dimensions));
}

// The last of those dimensions whose size is not 1, or -1.
static int64_t innermost_of(const Factor *f, Dims dimensions) {
  const Dims varying = non_unit_dimensions(dims_select(hlo_dims(f->x), dimensions));
  return varying.count > 0 ? dimensions.at[varying.at[varying.count - 1]] : -1;
}

static int64_t group_of(const Factor *shared) {
  const int64_t heads = innermost_of(shared, shared->batch);
  return heads >= 0 ? repeats_along(shared->x, heads) : 1;
}

static bool has_features_side_by_side(const Factor *f, Dims features) {
  const int64_t d = innermost_of(f, features);
  return d >= 0 && is_stored_side_by_side(f->x, d);
}

// The instruction of that kind from which x is made, element for element.
static Hlo *find_source(Hlo *x, HloOpcode opcode, int *visits) {
  if (x->opcode == opcode) return x;
  if (++*visits > MOST_VISITS || (!hlo_keeps_positions(x) && x->opcode != HLO_TRANSPOSE))
    return NULL;
  Hlo *found = NULL;
  for (int k = 0; k < x->operand_count && found == NULL; ++k)
    found = find_source(x->operands[k], opcode, visits);
  return found;
}

static Hlo *scores_behind(Hlo *weights) {
  static const HloOpcode STEPS[] = {HLO_EXP, HLO_SUBTRACT, HLO_DOT};
  int visits = 0;
  for (int i = 0; i < COUNT_OF(STEPS) && weights != NULL; ++i)
    weights = find_source(weights, STEPS[i], &visits);
  return weights;
}

static void plan_regrouping(const Hlo *scores, const Hlo *mix, int value_side, const Device *device,
                            Map *plans) {
  const Factor values = factor_of(mix, value_side), left = factor_of(scores, 0);
  const Factor right = factor_of(scores, 1);
  const int64_t length = size_of(&values, values.summed), group = group_of(&values);
  const int key_side = size_of(&right, right.free) == length && group_of(&right) == group;
  const Factor *keys = key_side == 0 ? &left : &right, *queries = key_side == 0 ? &right : &left;
  const int64_t heads = size_of(keys, keys->batch), rows = size_of(queries, queries->free);
  if (size_of(keys, keys->free) != length || size_of(&values, values.batch) != heads ||
      group_of(keys) != group || (group == 1 && rows > 1)) {
    return;
  }
  const AttentionSizes sizes = {heads / group, group * rows, length, size_of(keys, keys->summed),
                                size_of(&values, values.free)};
  const AttentionSource source = {
      .is_cache = reads_cache(keys->x) && reads_cache(values.x),
      .has_features_side_by_side = has_features_side_by_side(keys, keys->summed) &&
                                   has_features_side_by_side(&values, values.free)};
  if (!fused_attention_pays(device, &sizes, source)) return;
  const Regrouping both[] = {{key_side, group}, {value_side, group}};
  Regrouping *kept = arena_copy(plans->arena, both, sizeof both);
  map_put_pointer(plans, scores, &kept[0]);
  map_put_pointer(plans, mix, &kept[1]);
}

static Hlo *as_batch(HloBuilder *b, const Factor *f, Dims rows, Dims columns) {
  return hlo_reshape(b, hlo_transpose(b, f->x, dims_concat(f->batch, dims_concat(rows, columns))),
                     DIMS(size_of(f, f->batch), size_of(f, rows), size_of(f, columns)));
}

static Hlo *regroup(HloRewriter *rewriter, Hlo *x) {
  const Regrouping *plan = map_get_pointer(rewriter->context, x);
  if (plan == NULL) return NULL;
  HloBuilder *b = rewriter->builder;
  const Factor own = factor_of(x, 1 - plan->shared_side), shared = factor_of(x, plan->shared_side);
  Hlo *left = as_batch(b, &own, own.free, own.summed);
  Hlo *right = as_batch(b, &shared, shared.summed, shared.free);
  const Dims sizes = DIMS(hlo_dim(left, 0), hlo_dim(left, 1), hlo_dim(right, 2));
  right = hlo_slice(b, right, DIMS(0, 0, 0), hlo_dims(right), DIMS(plan->group, 1, 1));
  left = hlo_reshape(b, left, DIMS(hlo_dim(right, 0), plan->group * sizes.at[1], hlo_dim(left, 2)));
  Hlo *product = hlo_reshape(b, hlo_matmul(b, left, right), sizes);
  if (plan->shared_side == 0) product = hlo_matrix_transpose(b, product);
  return hlo_reshape(b, product, hlo_dims(x));
}

bool group_queries(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  const HloComputationVector computations = hlo_module_post_order(module, arena);
  Map plans = {.arena = arena};
  bool has_attention = false;
  for (int c = 0; c < computations.count; ++c) {
    const HloVector instructions = computations.at[c]->instructions;
    for (int i = 0; i < instructions.count; ++i) {
      const Hlo *x = instructions.at[i];
      for (int side = 0; x->opcode == HLO_DOT && hlo_element_count(x) > 0 && side < 2; ++side) {
        const Hlo *scores = scores_behind(x->operands[side]);
        if (scores == NULL || hlo_element_count(scores) == 0) continue;
        plan_regrouping(scores, x, 1 - side, device, &plans);
        has_attention = true;
      }
    }
  }
  const bool changed = has_attention && hlo_rewrite_module(module, regroup, &plans, diagnostics);
  arena_destroy(arena);
  return changed;
}
