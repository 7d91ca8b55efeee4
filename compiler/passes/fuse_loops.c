// Makes a loop one fusion, where a GPU runs it faster as one kernel than as launches for
// each trip. The fusion holds the while with its body as it is, and its first state if that is
// known. The body's constant arrays become state, since a kernel's arrays are its operands.
#include "compiler/block_loop/block_loop.h"
#include "compiler/hlo/updates.h"
#include "compiler/passes/callees.h"
#include "compiler/passes/passes.h"

static Hlo *turn_weights(HloRewriter *rewriter, Hlo *x) {
  const HloComputation *body = rewriter->context;
  if (x->opcode != HLO_DOT || hlo_rank(x) != 2 || x->attributes.dot->rhs_contracting.at[0] == 0)
    return NULL;
  Hlo *weights = x->operands[1];
  const int state = state_index(weights);
  if (weights->opcode != HLO_CONSTANT && (state < 0 || !hlo_is_loop_invariant(body, state)))
    return NULL;
  HloBuilder *b = rewriter->builder;
  Hlo turned = *x;
  HloDotDims *dims = arena_copy(b->arena, x->attributes.dot, sizeof *dims);
  dims->rhs_contracting.at[0] = 0;
  turned.attributes.dot = dims;
  Hlo *operands[] = {x->operands[0], hlo_transpose(b, weights, DIMS(1, 0))};
  return hlo_clone(b, &turned, operands);
}

// One kernel has no rows for a profile, and cannot call a library.
static bool keeps_loops(const Device *device) {
  return device->gpu.times_each_instruction || device->gpu.prefers_libraries;
}

static bool gains_as_one_kernel(const Hlo *loop) {
  Arena *scratch = arena_create();
  const BlockLoop *best = block_loop_choose(loop, scratch);
  const bool gains = best != NULL && best->cycles < best->cycles_as_launches;
  arena_destroy(scratch);
  return gains;
}

// Neighbouring threads have neighbouring columns, which must then be neighbours in memory too.
bool turn_loop_weights(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  if (keeps_loops(device)) return false;
  const HloComputationVector computations = hlo_module_post_order(module, module->arena);
  bool changed = false;
  for (int c = 0; c < computations.count; ++c) {
    const HloVector instructions = computations.at[c]->instructions;
    for (int i = 0; i < instructions.count; ++i) {
      const Hlo *x = instructions.at[i];
      if (x->opcode == HLO_WHILE && (x->attributes.number < 0 || gains_as_one_kernel(x)))
        changed |= hlo_rewrite_computation(x->callees[1], turn_weights, x->callees[1], diagnostics);
    }
  }
  return changed;
}

static bool is_scalar_literal(const Hlo *x) {
  return x->opcode == HLO_CONSTANT && hlo_element_count(x) == 1;
}

// What stands for an outer value inside the fusion.
static Hlo *take_in(HloBuilder *inner, Hlo *x, HloVector *operands) {
  if (is_scalar_literal(x)) return hlo_clone(inner, x, NULL);
  if (x->opcode == HLO_BROADCAST) {
    Hlo *operand = take_in(inner, x->operands[0], operands);
    return hlo_clone(inner, x, &operand);
  }
  VECTOR_PUSH(inner->arena, operands, x);
  return hlo_parameter(inner, x->shape);
}

static Hlo *copy_condition(HloBuilder *b, const Hlo *loop, Hlo *const *state) {
  return copy_callee(b, loop->callees[0], state, NULL)[loop->callees[0]->root->position];
}

// The same loop with its condition as one more state, which the body computes for the next trip.
static Hlo *with_condition_in_state(HloBuilder *b, const Hlo *loop, Arena *scratch) {
  const int count = loop->shape.element_count;
  Hlo **initial = ARENA_ARRAY(scratch, Hlo *, count + 1);
  bool *passed = ARENA_ARRAY(scratch, bool, count + 1);
  for (int i = 0; i <= count; ++i) {
    initial[i] = i < count ? loop->operands[0]->operands[i] : copy_condition(b, loop, initial);
    passed[i] = true;
  }
  HloBuilder nested = hlo_nested_builder(b, loop->callees[0]->name);
  HloComputation *condition =
      finish_callee(&nested, receive_values(&nested, initial, passed, count + 1)[count]);
  nested = hlo_nested_builder(b, loop->callees[1]->name);
  Hlo **state = receive_values(&nested, initial, passed, count + 1);
  Hlo **results = copy_callee_results(&nested, loop->callees[1], state, NULL);
  for (int i = 0; i <= count; ++i)
    state[i] = i < count ? results[i] : copy_condition(&nested, loop, results);
  HloComputation *body = finish_callee(&nested, hlo_tuple(&nested, state, count + 1));
  return hlo_while(b, hlo_tuple(b, initial, count + 1), condition, body);
}

static Hlo *fuse_loop(HloBuilder *b, Hlo *original, const bool *used, Arena *scratch) {
  const Hlo *loop =
      original->attributes.number >= 0 ? original : with_condition_in_state(b, original, scratch);
  if (hlo_failed(b)) return NULL;
  const HloComputation *body = loop->callees[1];
  const int count = loop->shape.element_count;
  Hlo *const *initial = loop->operands[0]->operands;
  bool *is_result = ARENA_ARRAY(scratch, bool, count), has_result = false;
  for (int i = 0; i < original->shape.element_count; ++i) {
    is_result[i] = used[i] && !hlo_is_loop_invariant(body, i);
    has_result |= is_result[i];
  }
  if (!has_result) return NULL;

  HloBuilder inner = hlo_nested_builder(b, "fused_loop");
  HloVector operands = {0}, state = {0}, constants = {0}, results = {0};
  for (int i = 0; i < count; ++i)
    VECTOR_PUSH(scratch, &state, take_in(&inner, initial[i], &operands));
  for (int i = 0; i < body->instructions.count; ++i) {
    Hlo *x = body->instructions.at[i];
    if (x->opcode != HLO_CONSTANT || is_scalar_literal(x)) continue;
    VECTOR_PUSH(scratch, &constants, x);
    VECTOR_PUSH(scratch, &state, take_in(&inner, hlo_clone(b, x, NULL), &operands));
  }
  bool *passed = ARENA_ARRAY(scratch, bool, state.count);
  for (int i = 0; i < state.count; ++i) passed[i] = true;
  Hlo *rebuilt = rebuild_loop(&inner, loop, state.at, passed, state.count, constants.at);
  // This is the very loop that select will lay out.
  if (hlo_failed(b) || !gains_as_one_kernel(rebuilt)) return NULL;
  for (int i = 0; i < count; ++i) {
    if (is_result[i]) VECTOR_PUSH(scratch, &results, hlo_get_tuple_element(&inner, rebuilt, i));
  }
  HloComputation *fused = hlo_finish(&inner, hlo_tuple(&inner, results.at, results.count));
  const Hlo fusion = {.opcode = HLO_FUSION,
                      .operands = operands.at,
                      .operand_count = operands.count,
                      .callees = &fused,
                      .callee_count = 1,
                      .attributes.fusion_kind = HLO_LOOP_FUSION};
  return expand_results(b, original, hlo_build(b, &fusion), is_result, initial);
}

bool fuse_loops(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  return !keeps_loops(device) && rewrite_control_flow(module, HLO_WHILE, fuse_loop, diagnostics);
}
