// Rounds the large weights of a model's own layers, and its embedding tables, as --weight_type
// asks.
//
// A dot's integers share a scale in blocks along its sum, and a table's along its rows, so a table
// that is also a dot's weights comes out as one array. A convolution has a scale for each feature.
#include <stdlib.h>

#include "compiler/hlo/library_call.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/narrow_arrays.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/passes/round_weights.h"
#include "compiler/passes/spread.h"
#include "compiler/passes/tables.h"
#include "compiler/support/mapped_file.h"

enum { USUAL_BLOCK = 32, MOST_BLOCK = 128 };

typedef struct Narrower {
  WeightPolicy *policy;
  Tables tables;
  Diagnostics *diagnostics;
} Narrower;

// What one array is to become. Its blocks have one element along all dimensions but these.
typedef struct Request {
  WeightType type;
  int first_dimension, end_dimension;
  int64_t length;
} Request;

// The one nearest to the usual that is whole words of nibbles, or 0.
static int64_t block_dividing(int64_t depth) {
  int64_t best = 0;
  for (int64_t length = MOST_BLOCK; length > 0; length -= NIBBLES_IN_A_WORD) {
    if (depth % length == 0 && (best < USUAL_BLOCK ? best == 0 : length >= USUAL_BLOCK / 2))
      best = length;
    if (best == USUAL_BLOCK) break;
  }
  return best;
}

static bool is_table(const Narrower *n, const HloLiteral *literal) {
  for (int i = 0; i < n->tables.count; i++) {
    if (n->tables.at[i]->data == literal->data) return true;
  }
  return false;
}

// Every token and every logit passes through a table, so it keeps 8 bits.
static Request request_for(const Narrower *n, const Hlo *user, const Hlo *constant) {
  Request r = {n->policy->type, 0, hlo_rank(constant) - 1, 0};
  if (user->opcode != HLO_CONVOLUTION) {
    r.first_dimension =
        user->opcode == HLO_DOT ? (int)user->attributes.dot->rhs_contracting.at[0] : 1;
    r.end_dimension = r.first_dimension + 1;
    r.length = block_dividing(hlo_dim(constant, r.first_dimension));
  }
  if (r.type == WEIGHTS_INT4 && (r.length == 0 || is_table(n, constant->attributes.literal)))
    r.type = WEIGHTS_INT8;
  if (r.length == 0)
    r.length = dims_product(dims_slice(hlo_dims(constant), r.first_dimension, r.end_dimension));
  return has_levels(r.type) ? r : (Request){.type = r.type, .length = 1};
}

static const char *node_of(const Hlo *constant, const Hlo *user) {
  const HloSource *source = constant->source != NULL ? constant->source : user->source;
  return source != NULL && source->node != NULL ? source->node : "";
}

static void log_rounding(const Narrower *n, const Hlo *user, const Hlo *constant, Request request,
                         const RoundedWeights *rounded) {
  const char *node = node_of(constant, user), *type = weight_type_name(request.type);
  if (rounded->levels == NULL) {
    report_warning(n->diagnostics, "the weights of '%s' stay %s, since %s cannot hold them all",
                   node, hlo_type_name(hlo_type(constant)), type);
    return;
  }
  VECTOR_PUSH(n->diagnostics->arena, &n->policy->log,
              (NarrowedWeights){node, constant->shape, request.type,
                                has_levels(request.type) ? request.length : 0, rounded->error,
                                rounded->greatest_difference});
}

static const RoundedWeights *round_once(const Narrower *n, const Hlo *user, const Hlo *constant,
                                        Request request) {
  WeightPolicy *policy = n->policy;
  Arena *arena = policy->narrowed.arena;
  HloLiteral *source = hlo_literal_retain(constant->attributes.literal);
  hlo_literal_release_with(arena, source);
  const Dims dims = hlo_dims(constant);
  const int64_t inner = has_levels(request.type)
                            ? dims_product(dims_slice(dims, request.end_dimension, dims.count))
                            : 1;
  const int64_t key[] = {(intptr_t)hlo_literal_set_add(&policy->sources, source),
                         hlo_type(constant), request.type, request.length, inner};
  RoundedWeights *rounded = map_get(&policy->narrowed, key, sizeof key);
  if (rounded != NULL) return rounded;
  rounded = ARENA_NEW(arena, RoundedWeights);
  const WeightBlocks blocks = {dims_product(dims) / request.length / inner, request.length, inner};
  *rounded = round_weights(source, request.type, blocks, policy->jobs);
  mapped_file_evict(source->data, (size_t)hlo_array_bytes(&source->shape));
  hlo_literal_release_with(arena, rounded->levels);
  hlo_literal_release_with(arena, rounded->scales);
  map_put(&policy->narrowed, key, sizeof key, rounded);
  log_rounding(n, user, constant, request, rounded);
  return rounded;
}

static Dims block_counts(Dims dims, Request request) {
  const int64_t summed =
      dims_product(dims_slice(dims, request.first_dimension, request.end_dimension));
  for (int d = request.first_dimension; d < request.end_dimension; d++) dims.at[d] = 1;
  dims.at[request.first_dimension] = summed / request.length;
  return dims;
}

// Null if they stay as they are.
static Hlo *narrowed(HloBuilder *b, const Narrower *n, const Hlo *user, Hlo *weights) {
  if (!hlo_is_weights(weights) || !is_large_array(weights)) return NULL;
  Hlo *constant = hlo_stored_array(weights);
  const bool is_short = hlo_type_widened(hlo_type(constant)) != hlo_type(constant);
  if (is_short ? !has_levels(n->policy->type) : hlo_type(constant) != HLO_F32) return NULL;
  if (weights->operand_count > 1) constant = evaluated(b, weights);
  const Request request = request_for(n, user, constant);
  const RoundedWeights *rounded = round_once(n, user, constant, request);
  if (rounded->levels == NULL) return NULL;
  const Dims dims = hlo_dims(weights);
  Hlo *levels = hlo_constant(b, hlo_literal_view(rounded->levels, dims));
  if (rounded->scales == NULL) return hlo_widen_levels(b, &levels, 1);
  Hlo *scales = hlo_constant(b, hlo_literal_view(rounded->scales, block_counts(dims, request)));
  return hlo_widen_levels(b, HLO_LIST(levels, scales));
}

static bool is_layer(const Hlo *x) {
  return hlo_is_contraction(x) && hlo_type(x) == HLO_F32 && x->precision != HLO_FULL_PRECISION &&
         (x->opcode == HLO_DOT || !hlo_is_depthwise(x));
}

static Hlo *narrow(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  if (reads_table(x)) {
    Hlo *table = narrowed(b, rewriter->context, x, x->operands[0]);
    return table != NULL ? hlo_convert(b, with_first_operand(b, x, table), hlo_type(x)) : NULL;
  }
  Hlo *weights = is_layer(x) ? narrowed(b, rewriter->context, x, x->operands[1]) : NULL;
  if (weights == NULL) return NULL;
  Hlo layer = *x;
  layer.operands = (Hlo *[]){x->operands[0], weights};
  if (x->precision == HLO_HOLDS_BF16 || x->precision == HLO_HOLDS_F16)
    layer.precision = HLO_DEFAULT_PRECISION;
  return hlo_build(b, &layer);
}

bool narrow_weights(HloModule *module, Diagnostics *diagnostics) {
  WeightPolicy *policy = module->weight_policy;
  if (policy == NULL || policy->type <= WEIGHTS_F32) return false;
  if (policy->narrowed.arena == NULL)
    policy->narrowed.arena = policy->sources.by_sample.arena = arena_create();
  Arena *arena = arena_create();
  Narrower narrower = {policy, find_tables(module, arena), diagnostics};
  const bool changed = hlo_rewrite_module(module, narrow, &narrower, diagnostics);
  arena_destroy(arena);
  return changed;
}
