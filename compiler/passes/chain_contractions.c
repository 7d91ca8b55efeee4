// Joins kernels into the chains that hlo/chain.h describes, where a result that only the next one
// reads would not stay in the L2 cache. The largest results are considered first, so a run of
// kernels that is too much for one chain is cut where least is stored.
#include <stdlib.h>

#include "compiler/device/costs.h"
#include "compiler/hlo/chain.h"
#include "compiler/hlo/cost.h"
#include "compiler/hlo/limits.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/support/integer.h"

// What is known of one instruction.
typedef struct Node {
  HloStage stage;
  bool is_stage;
  struct Node *source;           // The stage that it might follow.
  struct Node *previous, *next;  // In its chain.
  double saved_cycles;           // By the chain, if it is the first stage.
} Node;

// Null for elementwise work.
static const Hlo *weights_of(const HloStage *stage) {
  return stage->contraction != NULL ? stage->kernel->operands[stage->weights] : NULL;
}

// The weights and the rings must stay in the cache while the input and the result pass through it.
static bool fits_cache(const HloChain *chain, const Device *device) {
  int64_t bytes = chain->task_bytes;
  for (int i = 0; i < chain->count; ++i) {
    const Hlo *weights = weights_of(&chain->stages[i]);
    if (weights != NULL) bytes += hlo_array_bytes(&weights->shape);
  }
  return bytes <= device->cpu.l2_bytes * 3 / 4;
}

// A thread that starts a band computes the lines above it again, for the first windows.
static double cycles_to_start(const HloChain *chain, const CostModel *costs) {
  double flops = 0;
  int64_t lines = 0;
  for (int i = chain->count - 1; i > 0; --i) {
    const HloStage *reader = &chain->stages[i], *stage = &chain->stages[i - 1];
    lines = max_int(0, (lines - 1) * reader->stride + reader->span);
    const HloCost cost = hlo_cost(stage->kernel, sizeof(void *));
    flops +=
        (double)lines / (double)stage->lines *
        ((double)cost.flops + (double)costs->fusion.transcendental * (double)cost.transcendentals);
  }
  return cycles_to_multiply(costs, flops / 2);
}

// Each byte is written and read. One thread starts no band but the first, and many start them all.
static double saved_cycles(const HloChain *chain, const CostModel *costs) {
  const double for_a_byte =
      2 * (1 / costs->layer.cached_bytes_per_cycle - 1 / costs->core.l2_bytes_per_cycle);
  const double starts = (double)(chain->tasks - 1) / 2;
  return for_a_byte * (double)chain->unstored_bytes - starts * cycles_to_start(chain, costs);
}

static Node *first_of(Node *node) {
  while (node->previous != NULL) node = node->previous;
  return node;
}

static bool append_stages(HloChain *chain, const Node *node) {
  for (; node != NULL; node = node->next) {
    if (chain->count == MOST_CHAIN_STAGES) return false;
    chain->stages[chain->count++] = node->stage;
  }
  return true;
}

static void join_if_faster(Node *reader, const Device *device) {
  Node *first = first_of(reader->source);
  HloChain chain = {0};
  if (!append_stages(&chain, first) || !append_stages(&chain, reader) || !hlo_cut_chain(&chain) ||
      !fits_cache(&chain, device)) {
    return;
  }
  const double saved = saved_cycles(&chain, device_costs(device));
  if (saved <= first->saved_cycles + reader->saved_cycles) return;
  first->saved_cycles = saved;
  reader->previous = reader->source;
  reader->source->next = reader;
}

static bool is_only_reader(const HloStage *stage, const HloComputation *computation,
                           const HloVector *users) {
  if (!hlo_stage_can_follow(stage)) return false;
  for (const Hlo *x = stage->kernel->operands[stage->input];; x = x->operands[0]) {
    if (x == computation->root || users[x->position].count > 1) return false;
    if (x->opcode != HLO_RESHAPE) return true;
  }
}

static int64_t source_bytes(const Node *node) {
  return hlo_array_bytes(&node->source->stage.kernel->shape);
}

static int largest_source_first(const void *a, const void *b) {
  const Node *x = *(Node *const *)a, *y = *(Node *const *)b;
  if (source_bytes(x) != source_bytes(y)) return source_bytes(x) > source_bytes(y) ? -1 : 1;
  return x->stage.kernel->position - y->stage.kernel->position;
}

// Stages share no parameters, since each may want a constant in a layout of its own.
static Hlo *append_stage(HloComputation *body, const HloStage *stage, Hlo *previous,
                         HloVector *inputs) {
  Arena *arena = body->module->arena;
  Hlo clone = *stage->kernel;
  clone.name = NULL;
  clone.operands = ARENA_ARRAY(arena, Hlo *, clone.operand_count);
  for (int k = 0; k < clone.operand_count; ++k) {
    Hlo *operand = stage->kernel->operands[k];
    Hlo inside = {.opcode = HLO_PARAMETER, .shape = operand->shape};
    if (k == stage->input && previous != NULL) {
      inside.opcode = HLO_RESHAPE;
      inside.operands = &previous;
      inside.operand_count = 1;
    } else {
      inside.attributes.number = inputs->count;
      VECTOR_PUSH(arena, inputs, operand);
    }
    clone.operands[k] = hlo_computation_append(body, &inside);
  }
  return hlo_computation_append(body, &clone);
}

static void replace_last_stage(HloComputation *computation, const Node *first) {
  HloComputation *body = hlo_computation_create(computation->module, "fused_chain");
  HloVector inputs = {0};
  int position = 0;
  for (const Node *node = first; node != NULL; node = node->next) {
    body->root = append_stage(body, &node->stage, body->root, &inputs);
    position = node->stage.kernel->position;
  }
  *computation->instructions.at[position] = (Hlo){
      .opcode = HLO_FUSION,
      .shape = body->root->shape,
      .operands = inputs.at,
      .operand_count = inputs.count,
      .callees = arena_copy(body->module->arena, (const void *)&body, sizeof(HloComputation *)),
      .callee_count = 1,
      .attributes.fusion_kind = HLO_OUTPUT_FUSION,
      .source = first->stage.kernel->source,
      .position = position};
}

static bool chain_computation(HloComputation *computation, const void *context) {
  const Device *device = context;
  Arena *arena = arena_create();
  const HloVector instructions = computation->instructions;
  const HloVector *users = hlo_computation_users(computation, arena);
  Node *nodes = ARENA_ARRAY(arena, Node, instructions.count);
  Node **readers = ARENA_ARRAY(arena, Node *, instructions.count);
  int reader_count = 0;
  for (int i = 0; i < instructions.count; ++i) {
    Node *node = &nodes[i];
    node->is_stage =
        hlo_limit_count(instructions.at[i]) == 0 &&
        hlo_describe_stage(instructions.at[i], &node->stage) &&
        (weights_of(&node->stage) == NULL || weights_of(&node->stage)->opcode == HLO_CONSTANT);
    if (!node->is_stage || !is_only_reader(&node->stage, computation, users)) continue;
    node->source = &nodes[hlo_stage_source(&node->stage)->position];
    if (node->source->is_stage && source_bytes(node) > device->cpu.l2_bytes)
      readers[reader_count++] = node;
  }
  qsort((void *)readers, (size_t)reader_count, sizeof(Node *), largest_source_first);
  for (int i = 0; i < reader_count; ++i) join_if_faster(readers[i], device);
  bool changed = false;
  for (int i = 0; i < instructions.count; ++i) {
    if (nodes[i].previous != NULL || nodes[i].next == NULL) continue;
    replace_last_stage(computation, &nodes[i]);
    changed = true;
  }
  if (changed) hlo_computation_sweep(computation);
  arena_destroy(arena);
  return changed;
}

bool chain_contractions(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  (void)diagnostics;
  if (device_is_microcontroller(device)) return false;  // It has no cache, and a small stack.
  return change_entry_and_control_flow(module, chain_computation, device);
}
