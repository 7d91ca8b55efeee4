// Gives kernels the limits that hlo/limits.h describes, so that their time follows real sizes.
//
// A limit is a new operand, which must not wait for the kernel itself. So a kernel takes only sizes
// whose large ancestors all come before it, and small kernels take none.
#include "compiler/hlo/limits.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/demand.h"
#include "compiler/passes/limit_operands.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/support/integer.h"

enum { MOST_SMALL_ELEMENTS = 8 };

typedef struct Limiter {
  Arena *arena;
  HloComputation *computation;
  int *last_large_ancestors;  // Their positions, or -1. An instruction is its own ancestor.
  Map limits;                 // By extent.
} Limiter;

static bool is_small(const Hlo *x) {
  return hlo_type(x) != HLO_TUPLE && hlo_element_count(x) <= MOST_SMALL_ELEMENTS;
}

static int *find_last_large_ancestors(HloVector instructions, Arena *arena) {
  int *last = ARENA_ARRAY(arena, int, instructions.count);
  for (int i = 0; i < instructions.count; ++i) {
    const Hlo *x = instructions.at[i];
    last[i] = is_small(x) || x->operand_count == 0 ? -1 : i;
    for (int k = 0; k < x->operand_count; ++k)
      last[i] = (int)max_int(last[i], last[x->operands[k]->position]);
  }
  return last;
}

static bool takes_limits(const Hlo *x) {
  int64_t offset = 0;
  if (is_small(x) || hlo_is_view(x, &offset)) return false;
  const Hlo *root = x->opcode == HLO_FUSION ? x->callees[0]->root : x;
  switch (root->opcode) {
    case HLO_CONCATENATE:
      return !hlo_is_contiguous_concatenation(root);
    case HLO_TUPLE_OP:  // The first elements of a sort.
      return root != x;
    case HLO_BROADCAST:
    case HLO_CONVOLUTION:
    case HLO_DOT:
    case HLO_FFT_STEP:
    case HLO_GATHER:
    case HLO_IOTA:
    case HLO_PAD:
    case HLO_REDUCE:
    case HLO_REDUCE_WINDOW:
    case HLO_RESHAPE:
    case HLO_REVERSE:
    case HLO_SLICE:
    case HLO_SORT:
    case HLO_TRANSPOSE:
      return true;
    default:
      return hlo_opcode_is(root->opcode, HLO_ELEMENTWISE);
  }
}

// A constant pays only if it spares much of the work.
static bool is_usable(const Limiter *l, const Hlo *x, const Extent *extent) {
  for (int i = 0; i < extent->count; ++i) {
    const ExtentTerm *term = &extent->terms[i];
    if (term->size != NULL ? l->last_large_ancestors[term->size->position] >= x->position
                           : 2 * term->offset >= extent->period)
      return false;
  }
  return extent->period > 0;
}

static Hlo empty_fusion(HloModule *module, const Hlo *like) {
  HloComputation *body = hlo_computation_create(module, "fused_computation");
  return (Hlo){.opcode = HLO_FUSION,
               .shape = like->shape,
               .callees = arena_copy(module->arena, (const void *)&body, sizeof(HloComputation *)),
               .callee_count = 1,
               .source = like->source,
               .position = like->position};
}

static void wrap_in_fusion(HloModule *module, Hlo *x) {
  Hlo fusion = empty_fusion(module, x), inside = *x;
  for (int k = 0; k < x->operand_count; ++k) add_fusion_operand(&fusion, x->operands[k]);
  HloComputation *body = fusion.callees[0];
  inside.name = NULL;
  inside.operands = body->parameters.at;
  body->root = hlo_computation_append(body, &inside);
  if (hlo_is_reduction(x)) fusion.attributes.fusion_kind = HLO_INPUT_FUSION;
  if (hlo_is_contraction(x)) fusion.attributes.fusion_kind = HLO_OUTPUT_FUSION;
  *x = fusion;
}

// Null if it cannot be computed.
static Hlo *limit_for(Limiter *l, const Extent *extent) {
  const size_t term_bytes = (size_t)extent->count * sizeof(ExtentTerm);
  Text key = {.arena = l->arena};
  text_append_bytes(&key, (const char *)&extent->period, sizeof extent->period);
  text_append_bytes(&key, (const char *)extent->terms, term_bytes);
  Hlo *limit = map_get(&l->limits, text_string(&key), key.length);
  if (limit != NULL) return limit;
  Hlo fusion = empty_fusion(l->computation->module,
                            &(Hlo){.shape.type = HLO_S32, .source = &HLO_REAL_ELEMENTS});
  HloComputation *body = fusion.callees[0];
  Extent inside = *extent;
  for (int i = 0; i < inside.count; ++i) {
    if (inside.terms[i].size == NULL) continue;
    add_fusion_operand(&fusion, inside.terms[i].size);
    inside.terms[i].size = body->parameters.at[body->parameters.count - 1];
  }
  HloBuilder b = hlo_builder(body);
  body->root = extent_build(&b, &inside);
  if (body->root == NULL) return NULL;
  limit = hlo_computation_append(l->computation, &fusion);
  map_put(&l->limits, text_string(&key), key.length, limit);
  return limit;
}

static void add_limit(Limiter *l, Hlo *x, int dimension, const Extent *extent) {
  Hlo *limit = hlo_limit_count(x) < HLO_MOST_LIMITS ? limit_for(l, extent) : NULL;
  if (limit == NULL) return;
  if (x->opcode != HLO_FUSION) wrap_in_fusion(l->computation->module, x);
  add_limit_operand(x, limit, dimension, extent->period);
}

static void limit_kernel(Limiter *l, Hlo *x, Demand demand, const Extent *length) {
  Dims dims = NO_DIMS;
  if (demand.is_read && takes_limits(x)) demand = kernel_coverage(x, demand, &dims, l->arena);
  if (length->period > 0) add_limit(l, x, HLO_LENGTH_LIMIT, length);
  for (int d = 0; d < dims.count && demand.is_read; ++d) {
    if (is_usable(l, x, &demand.along[d])) add_limit(l, x, d, &demand.along[d]);
  }
}

static bool limit_computation(HloComputation *computation, const void *context) {
  (void)context;
  Arena *arena = arena_create();
  const int count = computation->instructions.count;
  Limiter l = {arena,
               computation,
               find_last_large_ancestors(computation->instructions, arena),
               {.arena = arena}};
  const Demand *demands = find_demands(computation, arena);
  Extent *lengths = ARENA_ARRAY(arena, Extent, count);
  for (int i = 0; i < count; ++i) lengths[i] = kernel_length(computation->instructions.at[i]);
  for (int i = 0; i < count; ++i)
    limit_kernel(&l, computation->instructions.at[i], demands[i], &lengths[i]);
  const bool changed = computation->instructions.count > count;
  if (changed) restore_order(computation, arena);
  arena_destroy(arena);
  return changed;
}

bool limit_kernels(HloModule *module, Diagnostics *diagnostics) {
  (void)diagnostics;
  return module->has_real_sizes && change_entry_and_control_flow(module, limit_computation, NULL);
}
