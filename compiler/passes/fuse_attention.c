// Makes attention one fusion, so that its scores are never stored. Whatever the graph had, the body
// has the form that select/attention.h describes. It also takes the work around it that would
// otherwise be a copy or a large array: the splitting and merging of heads, and masks.
//
// On a CPU, a fusion that reads a cache gets a limit, so that its time follows the keys in use.
#include "compiler/device/attention_costs.h"
#include "compiler/hlo/formula.h"
#include "compiler/hlo/limits.h"
#include "compiler/hlo/updates.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/attention_pattern.h"
#include "compiler/passes/caches.h"
#include "compiler/passes/demand.h"
#include "compiler/passes/limit_operands.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/passes/shown_keys.h"
#include "compiler/support/integer.h"

enum { MOST_FEEDING_INSTRUCTIONS = 96, MOST_FOLLOWING_INSTRUCTIONS = 12 };

typedef struct Match {
  AttentionPattern pattern;
  HloType factor_type;
  bool reads_cache;
  Hlo *root;  // The last of what follows the result.
} Match;

typedef struct Fuser {
  Arena *arena;
  HloComputation *computation;
  const HloVector *users;
  const Hlo **updaters;
  // By position:
  const Match **owners;
  int64_t *source_bytes;  // The largest array that is read if it is computed where it is needed.
} Fuser;

typedef struct Body {
  const Fuser *fuser;
  const Match *match;
  HloBuilder b;
  HloVector inputs;
  Map clones;
  int feeding_instructions;
} Body;

static bool only_rearranges(const Hlo *x) {
  return x->opcode == HLO_RESHAPE || x->opcode == HLO_TRANSPOSE;
}

static bool is_part(const Hlo *x) {
  return x->opcode == HLO_SLICE || x->opcode == HLO_DYNAMIC_SLICE;
}

static bool is_quick_arithmetic(const Hlo *x) {
  if (x->opcode == HLO_DIVIDE) return hlo_type_widened(hlo_type(x)) == HLO_F32;
  return hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) &&
         !hlo_opcode_is(x->opcode, HLO_TRANSCENDENTAL) && x->opcode != HLO_REMAINDER;
}

static bool is_generated(const Hlo *x) {
  return x->opcode == HLO_IOTA || (x->opcode == HLO_CONSTANT && hlo_element_count(x) == 1);
}

static void find_source_bytes(Fuser *f) {
  for (int i = 0; i < f->computation->instructions.count; ++i) {
    const Hlo *x = f->computation->instructions.at[i];
    int64_t *bytes = &f->source_bytes[i];
    if (only_rearranges(x) || x->opcode == HLO_BROADCAST || is_quick_arithmetic(x)) {
      for (int k = 0; k < x->operand_count; ++k)
        *bytes = max_int(*bytes, f->source_bytes[x->operands[k]->position]);
    } else if (!is_generated(x)) {
      *bytes = hlo_array_bytes(&x->shape);
    }
  }
}

// A scale, a bias or a conversion that no other kernel would take as its epilogue.
static bool adjusts_moved_array(const Hlo *x) {
  const Hlo *array = NULL;
  for (int k = 0; k < x->operand_count; ++k) {
    if (x->operands[k]->opcode == HLO_BROADCAST) continue;
    if (array != NULL) return false;
    array = x->operands[k];
  }
  while (array != NULL && (array->opcode == HLO_RESHAPE || array->opcode == HLO_CONVERT))
    array = array->operands[0];
  return array == NULL || is_part(array) || array->opcode == HLO_TRANSPOSE ||
         array->opcode == HLO_PARAMETER;
}

static bool is_computed_inside(const Body *body, const Hlo *x) {
  const Fuser *f = body->fuser;
  if (f->owners[x->position] != NULL) return f->owners[x->position] == body->match;
  if (is_generated(x)) return true;
  if (body->feeding_instructions >= MOST_FEEDING_INSTRUCTIONS) return false;
  if (is_part(x)) return !hlo_reads_part_too_late(f->updaters, x, body->match->root->position);
  if (!is_quick_arithmetic(x)) return only_rearranges(x) || x->opcode == HLO_BROADCAST;
  return hlo_element_count(x) > 1 &&
         (f->source_bytes[x->position] < hlo_array_bytes(&x->shape) || adjusts_moved_array(x) ||
          (body->match->reads_cache && reads_cache(x)));
}

static Hlo *clone_of(Body *body, Hlo *x) {
  Hlo *clone = map_get_pointer(&body->clones, x);
  if (clone != NULL) return clone;
  if (is_computed_inside(body, x)) {
    body->feeding_instructions += body->fuser->owners[x->position] == NULL;
    Hlo **operands = copy_operands(&body->b, x);
    for (int k = 0; k < x->operand_count; ++k) operands[k] = clone_of(body, operands[k]);
    clone = hlo_clone(&body->b, x, operands);
  } else {
    clone = hlo_parameter(&body->b, x->shape);
    VECTOR_PUSH(body->b.arena, &body->inputs, x);
  }
  map_put_pointer(&body->clones, x, clone);
  return clone;
}

static Hlo *swap_if(HloBuilder *b, bool swaps, Hlo *matrices) {
  return swaps ? hlo_matrix_transpose(b, matrices) : matrices;
}

// What a dot has on that side, as a batch of matrices.
static Hlo *matrices_of(Body *body, Hlo *operand, const Hlo *dot, int side, bool contracts_last) {
  Hlo *x = hlo_convert(&body->b, clone_of(body, operand), body->match->factor_type);
  const bool is_last = contracted_dimension(dot, side) == hlo_rank(x) - 1;
  x = hlo_reshape(&body->b, x, DIMS(hlo_dim(x, -3), hlo_dim(x, -2), hlo_dim(x, -1)));
  return swap_if(&body->b, is_last != contracts_last, x);
}

static Hlo *build_logits(Body *body) {
  const AttentionPattern *p = &body->match->pattern;
  HloBuilder *b = &body->b;
  const bool swaps = p->key_side == 0;
  Hlo *queries =
      matrices_of(body, p->scores->operands[1 - p->key_side], p->scores, 1 - p->key_side, true);
  Hlo *keys = matrices_of(body, p->scores->operands[p->key_side], p->scores, p->key_side, true);
  Hlo *scores = hlo_dot(b, queries, keys, &(HloDotDims){DIMS(0), DIMS(2), DIMS(0), DIMS(2)});
  scores = swap_if(b, swaps, scores);
  map_put_pointer(&body->clones, p->scores, hlo_reshape(b, scores, hlo_dims(p->scores)));
  Hlo *logits = order_undo(b, &p->logit_order, clone_of(body, p->logits));
  return hlo_convert(b, swap_if(b, swaps, hlo_reshape(b, logits, hlo_dims(scores))), HLO_F32);
}

static Hlo *spread_rows(HloBuilder *b, Hlo *values, const Hlo *over) {
  return hlo_broadcast(b, values, hlo_dims(over), DIMS(0, 1));
}

static Hlo *build_average(HloBuilder *b, Hlo *logits, Hlo *values, bool zeroes_blind_rows) {
  Hlo *greatest = hlo_reduce_with(b, HLO_MAXIMUM, logits, DIMS(2));
  Hlo *terms = hlo_exp(b, hlo_sub(b, logits, spread_rows(b, greatest, logits)));
  Hlo *sees = zeroes_blind_rows ? hlo_unary(b, HLO_IS_FINITE, greatest) : NULL;
  if (sees != NULL) terms = hlo_keep_where(b, spread_rows(b, sees, terms), terms);
  Hlo *inverses = hlo_reciprocal(b, hlo_reduce_with(b, HLO_ADD, terms, DIMS(2)));
  if (sees != NULL) inverses = hlo_keep_where(b, sees, inverses);
  Hlo *sums = hlo_matmul(b, hlo_convert(b, terms, hlo_type(values)), values);
  return hlo_mul(b, sums, spread_rows(b, inverses, sums));
}

// From [heads, queries, width] to the shape and order that the graph has.
static Hlo *as_result(HloBuilder *b, const AttentionPattern *p, Hlo *average) {
  ElementOrder order = p->mixed_rows;
  const int64_t query_pitch = p->key_side == 0 ? 1 : p->keys;
  for (int i = 0; i < order.pitches.count; ++i)
    order.pitches.at[i] = order.pitches.at[i] / query_pitch * p->width;
  order.sizes = dims_concat(DIMS(p->heads), dims_concat(order.sizes, DIMS(p->width)));
  order.pitches = dims_concat(DIMS(p->queries * p->width), dims_concat(order.pitches, DIMS(1)));
  if (p->mixed_rows.sizes.count > 1)
    average = hlo_reshape(b, order_apply(b, &order, average), hlo_dims(average));
  Hlo *result = hlo_reshape(b, swap_if(b, p->value_side == 0, average), hlo_dims(p->result));
  return hlo_convert(b, result, hlo_type(p->result));
}

// Returns false, having changed nothing, if a shape needs more dimensions than HLO allows.
static bool build_fusion(const Fuser *f, const Match *match, Hlo *fusion) {
  const AttentionPattern *p = &match->pattern;
  HloComputation *computation = hlo_computation_create(f->computation->module, "fused_attention");
  Body body = {.fuser = f, .match = match, .b = hlo_builder(computation), .clones.arena = f->arena};
  body.b.source = p->scores->source;
  body.b.replaced = p->scores;  // So that both dots sum in f32.
  Hlo *logits = build_logits(&body);
  Hlo *values = matrices_of(&body, p->values, p->mix, p->value_side, false);
  Hlo *average = build_average(&body.b, logits, values, p->zeroes_blind_rows);
  map_put_pointer(&body.clones, p->result, as_result(&body.b, p, average));
  hlo_finish(&body.b, clone_of(&body, match->root));
  *fusion = (Hlo){
      .opcode = HLO_FUSION,
      .shape = match->root->shape,
      .operands = body.inputs.at,
      .operand_count = body.inputs.count,
      .callees = arena_copy(body.b.arena, (const void *)&computation, sizeof(HloComputation *)),
      .callee_count = 1,
      .attributes.fusion_kind = HLO_OUTPUT_FUSION,
      .source = p->scores->source,
      .position = match->root->position};
  return !hlo_failed(&body.b);
}

static Hlo *only_follower(const Fuser *f, const Hlo *x) {
  const HloVector users = f->users[x->position];
  if (x == f->computation->root || users.count != 1) return NULL;
  Hlo *user = users.at[0];
  const bool is_quick = only_rearranges(user) || is_quick_arithmetic(user);
  return is_quick && f->owners[user->position] == NULL ? user : NULL;
}

static bool claim(Fuser *f, Match *match) {
  const HloVector members = match->pattern.members;
  for (int i = 0; i < members.count; ++i) {
    if (f->owners[members.at[i]->position] != NULL) return false;
  }
  for (int i = 0; i < members.count; ++i) f->owners[members.at[i]->position] = match;
  match->root = match->pattern.result;
  for (int i = 0; i < MOST_FOLLOWING_INSTRUCTIONS && only_follower(f, match->root) != NULL; ++i) {
    match->root = only_follower(f, match->root);
    f->owners[match->root->position] = match;
  }
  return true;
}

// Only a CPU's kernel for many queries multiplies pairs of bf16. The others widen narrow operands.
static HloType factor_type(const AttentionPattern *p, const AttentionSizes *sizes,
                           const Device *device) {
  const bool is_bf16 =
      hlo_type(p->scores->operands[0]) == HLO_BF16 && hlo_type(p->values) == HLO_BF16;
  return is_bf16 && device->kind == DEVICE_CPU && device_multiplies_bf16(device) &&
                 p->depth % 2 == 0 && has_many_queries(device, sizes)
             ? HLO_BF16
             : HLO_F32;
}

static AttentionSource source_of(const AttentionPattern *p, const Device *device) {
  const Hlo *keys = p->scores->operands[p->key_side];
  // The values' features are whichever of their last two dimensions is not summed.
  const int64_t width = 2 * hlo_rank(p->values) - 3 - contracted_dimension(p->mix, p->value_side);
  return (AttentionSource){
      .is_cache = device->kind == DEVICE_CPU && reads_cache(keys) && reads_cache(p->values),
      .has_features_side_by_side =
          is_stored_side_by_side(keys, contracted_dimension(p->scores, p->key_side)) &&
          is_stored_side_by_side(p->values, width)};
}

// An importer's mask gives the fusion a limit later, in limit_kernels.
static void limit_to_shown_keys(const Fuser *f, const AttentionPattern *p, Hlo *fusion) {
  if (kernel_length(fusion).period > 0) return;
  HloBuilder b = hlo_builder(f->computation);
  b.source = p->logits->source;
  Hlo *count = count_shown_keys(&b, p, f->arena);
  if (count != NULL && !hlo_failed(&b)) add_limit_operand(fusion, count, HLO_SHOWN_LIMIT, p->keys);
}

static bool fuse_computation(HloComputation *computation, const Device *device, bool *has_limits) {
  const HloVector instructions = computation->instructions;
  Fuser f = {.arena = arena_create(), .computation = computation};
  f.users = hlo_computation_users(computation, f.arena);
  f.owners = ARENA_ARRAY(f.arena, const Match *, instructions.count);
  VECTOR(Match *) matches = {0};
  for (int i = 0; i < instructions.count; ++i) {
    AttentionPattern p;
    if (!match_attention(instructions.at[i], f.users, f.arena, &p)) continue;
    const AttentionSizes sizes = {p.heads, p.queries, p.keys, p.depth, p.width};
    const AttentionSource source = source_of(&p, device);
    if (!fused_attention_pays(device, &sizes, source)) continue;
    Match *match = ARENA_NEW(f.arena, Match);
    *match = (Match){p, factor_type(&p, &sizes, device), source.is_cache, NULL};
    if (claim(&f, match)) VECTOR_PUSH(f.arena, &matches, match);
  }
  bool changed = false;
  if (matches.count > 0) {
    f.updaters = hlo_find_updaters(computation, f.arena);
    f.source_bytes = ARENA_ARRAY(f.arena, int64_t, instructions.count);
    find_source_bytes(&f);
  }
  for (int i = 0; i < matches.count; ++i) {
    Hlo fusion;
    if (!build_fusion(&f, matches.at[i], &fusion)) continue;
    if (matches.at[i]->reads_cache) limit_to_shown_keys(&f, &matches.at[i]->pattern, &fusion);
    *has_limits |= hlo_limit_count(&fusion) > 0;
    *matches.at[i]->root = fusion;
    changed = true;
  }
  if (computation->instructions.count > instructions.count) restore_order(computation, f.arena);
  if (changed) hlo_computation_sweep(computation);
  arena_destroy(f.arena);
  return changed;
}

bool fuse_attention(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  const HloComputationVector computations = hlo_module_post_order(module, arena);
  bool changed = false, has_limits = false;
  for (int i = 0; i < computations.count; ++i)
    changed |= fuse_computation(computations.at[i], device, &has_limits);
  arena_destroy(arena);
  // Layers that share a mask then share its limit.
  if (has_limits) eliminate_common_subexpressions(module, diagnostics);
  return changed;
}
