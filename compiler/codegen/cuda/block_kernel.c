// A loop as one kernel: its first state, its trips and its results.
#include "compiler/codegen/cuda/block_kernel.h"

#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/cuda/quick_division.h"
#include "compiler/support/integer.h"

// The code between its beginning and its end runs for each element that is the thread's.
typedef struct OwnElements {
  Loop loop;
  Affine element;
} OwnElements;

static OwnElements begin_own_elements(const BlockKernel *k, int64_t count) {
  const Ir *ir = k->body.ir;
  OwnElements own = {0};
  if (count > k->loop->threads) {
    own.loop =
        ir_begin_loop(ir, k->thread.in_block, ir_index(ir, count), ir_index(ir, k->loop->threads));
  } else {
    own.loop.counter = k->thread.in_block;
    own.loop.after = ir_begin_if(ir, is_below(ir, k->thread.in_block, count));
  }
  own.element = affine_variable(own.loop.counter, count);
  return own;
}

static void end_own_elements(const BlockKernel *k, const OwnElements *own) {
  if (own->loop.body != NULL) {
    ir_end_loop(k->body.ir, own->loop);
  } else {
    ir_end_if(k->body.ir, own->loop.after);
  }
}

static const Hlo *first_state(const BlockKernel *k, int state) {
  return k->loop->loop->operands[0]->operands[state];
}

static const Hlo *next_state(const BlockKernel *k, int state) {
  return k->body.body->root->operands[state];
}

// Null if the state is not one of the kernel's results.
static Value result_of(const BlockKernel *k, int state) {
  const Hlo *root = k->thread.emitter.body->root;
  for (int i = 0; i < root->operand_count; ++i) {
    if (root->operands[i]->attributes.number == state) return k->thread.outputs[i];
  }
  return NULL;
}

// The first block stores what all have whole.
static void store_result(BlockKernel *k, const Stage *stage, const Index *index, Value value) {
  const Ir *ir = k->body.ir;
  const Hlo *array = next_state(k, stage->state);
  const bool is_repeated = stage->pitch == WHOLE && k->loop->rows > 1;
  LLVMBasicBlockRef after = is_repeated ? ir_begin_if(ir, is_below(ir, k->thread.block, 1)) : NULL;
  const Affine offset = index_offset(&k->body, index, &array->shape.dims);
  store_elements(&k->body, hlo_type(array), result_of(k, stage->state), &offset, value);
  if (is_repeated) ir_end_if(ir, after);
}

static void start_sequence(BlockKernel *k, const Stage *stage) {
  const Hlo *first = first_state(k, stage->state);
  const int64_t pitch = stage->sequence_pitch;
  const OwnElements own =
      begin_own_elements(k, hlo_element_count(first) / (pitch == WHOLE ? 1 : k->loop->rows));
  Index *index = index_of_own(k, first, pitch, own.element);
  store_result(k, stage, index, emit_element(&k->thread.emitter, first, index));
  end_own_elements(k, &own);
}

static Value first_element(BlockKernel *k, const Stage *stage, Affine element) {
  const Hlo *first = first_state(k, stage->state);
  return emit_element(&k->thread.emitter, first, index_of_own(k, first, stage->pitch, element));
}

static void clear_padding(BlockKernel *k, const Stage *stage, int64_t array) {
  const HloType type = hlo_type(stage->value);
  OwnElements own = begin_own_elements(k, stage->room - stage->count);
  own.element.constant += array * stage->room + stage->count;
  store_elements(&k->body, type, stage_code(k, stage)->storage, &own.element,
                 LLVMConstNull(ir_register_type(k->body.ir, type)));
  end_own_elements(k, &own);
}

static void declare_stage(BlockKernel *k, const Stage *stage) {
  const Ir *ir = k->body.ir;
  const HloType type = hlo_type(stage->value);
  StageCode *code = stage_code(k, stage);
  const int arrays = stage->kind == STAGE_STATE ? 2 : 1;
  if (stage->room > 0)
    code->now = code->storage = declare_shared_elements(ir, type, arrays * stage->room);
  for (int i = 0; i < arrays && stage->kind != STAGE_PRODUCT && stage->room > stage->count; ++i)
    clear_padding(k, stage, i);
  if (stage->kind == STAGE_SEQUENCE && result_of(k, stage->state) != NULL) {
    start_sequence(k, stage);
  } else if (stage->kind == STAGE_STATE && stage->room == 0) {
    code->storage = ir_variable(ir, first_element(k, stage, affine_constant(0)));
  } else if (stage->kind == STAGE_STATE) {
    const OwnElements own = begin_own_elements(k, stage->count);
    store_elements(&k->body, type, code->storage, &own.element,
                   first_element(k, stage, own.element));
    end_own_elements(k, &own);
  }
}

// Finds each state for the trip of that number, and returns the counters.
static const Value *enter_trip(BlockKernel *k, Value trip) {
  const Ir *ir = k->body.ir;
  const int count = k->loop->loop->shape.element_count;
  Value *counters = ARENA_ARRAY(ir->arena, Value, count);
  Value turn = ir_with_int(ir, LLVMAnd, trip, 1), other = ir_with_int(ir, LLVMXor, turn, 1);
  for (int i = 0; i < count; ++i) {
    const Stage *stage = k->loop->states[i];
    if (stage == NULL || stage->kind != STAGE_STATE) continue;
    StageCode *code = stage_code(k, stage);
    const HloType type = hlo_type(stage->value);
    if (stage->room == 0) {
      code->now = ir_get(ir, code->storage);
    } else {
      code->now = ir_offset(ir, code->storage, type, ir_with_int(ir, LLVMMul, turn, stage->room));
      code->next = ir_offset(ir, code->storage, type, ir_with_int(ir, LLVMMul, other, stage->room));
    }
    if (k->loop->variations[i] == VARIES_WITH_COUNTERS) counters[i] = code->now;
  }
  return counters;
}

static const Value *advance(BlockKernel *k, const Value *counters) {
  const int count = k->loop->loop->shape.element_count;
  Value *next = ARENA_ARRAY(k->body.ir->arena, Value, count);
  k->counters = counters;
  for (int i = 0; i < count; ++i) {
    if (counters[i] != NULL) next[i] = emit_scalar(&k->body, next_state(k, i));
  }
  k->counters = NULL;
  return next;
}

static Value fetched_element(const BlockKernel *k, int64_t round) {
  return ir_with_int(k->body.ir, LLVMAdd, k->thread.in_block, round * k->loop->threads);
}

// Loads into registers, where nothing waits for the values until the trip with those counters.
// Slices clamp their starts, so it is safe for the trip after the last.
static void request(BlockKernel *k, const Stage *stage, const Value *counters) {
  const Ir *ir = k->body.ir;
  const int64_t rounds = ceil_div(stage->count, k->loop->threads);
  StageCode *code = stage_code(k, stage);
  if (code->held == NULL) code->held = ARENA_ARRAY(ir->arena, Value, rounds);
  k->counters = counters;
  for (int64_t round = 0; round < rounds; ++round) {
    Value element = fetched_element(k, round);
    if ((round + 1) * k->loop->threads > stage->count)
      element = ir_at_most(ir, element, stage->count - 1);
    Value value = emit_element(
        &k->body, stage->value,
        index_of_own(k, stage->value, stage->pitch, affine_variable(element, stage->count)));
    if (code->held[round] == NULL) code->held[round] = ir_stack_slot(ir, LLVMTypeOf(value));
    ir_set(ir, code->held[round], value);
  }
  k->counters = NULL;
}

static void receive(BlockKernel *k, const Stage *stage) {
  const Ir *ir = k->body.ir;
  StageCode *code = stage_code(k, stage);
  if (stage->room == 0) code->now = ir_get(ir, code->held[0]);
  for (int64_t round = 0; stage->room > 0 && round * k->loop->threads < stage->count; ++round) {
    const Affine element = affine_variable(fetched_element(k, round), stage->count);
    const bool is_ragged = (round + 1) * k->loop->threads > stage->count;
    LLVMBasicBlockRef after =
        is_ragged ? ir_begin_if(ir, is_below(ir, affine_value(ir, &element), stage->count)) : NULL;
    store_elements(&k->body, hlo_type(stage->value), code->now, &element,
                   ir_get(ir, code->held[round]));
    if (is_ragged) ir_end_if(ir, after);
  }
}

static Value compute_stage(BlockKernel *k, const Stage *stage, Index *index) {
  const bool is_home = k->loop->homes[stage->value->position] == stage;
  k->computed = is_home ? stage->value : NULL;
  Value value = emit_element(&k->body, stage->value, index);
  k->computed = NULL;
  return value;
}

static void update_sequence(BlockKernel *k, const Stage *stage, Index *index) {
  const Hlo *update = next_state(k, stage->state);
  Index *target = index_create(&k->body, index->rank);
  for (int d = 0; d < index->rank; ++d) {
    const int64_t most = hlo_dim(update, d) - hlo_dim(stage->value, d);
    target->at[d] = affine_add(k->body.ir, index->at[d], 1,
                               emit_slice_start(&k->body, update->operands[d + 2], most));
  }
  store_result(k, stage, target, compute_stage(k, stage, index));
}

static Value *destination(const BlockKernel *k, const Stage *stage) {
  StageCode *code = stage_code(k, stage);
  return stage->kind == STAGE_STATE ? &code->next : &code->now;
}

static bool is_spread_over_threads(const Stage *stage) {
  return stage->kind == STAGE_SEQUENCE ||
         (stage->room > 0 && (stage->kind == STAGE_TEMPORARY || stage->kind == STAGE_STATE));
}

static void store_arrays(BlockKernel *k, Stage *const *stages, int count, Affine element) {
  for (int i = 0; i < count; ++i) {
    const Stage *stage = stages[i];
    if (stage->kind == STAGE_SEQUENCE) continue;
    store_elements(&k->body, hlo_type(stage->value), *destination(k, stage), &element,
                   compute_stage(k, stage, index_of_own(k, stage->value, stage->pitch, element)));
  }
}

// Emits the stages from `first` on that have the same elements, and returns the one after them. No
// stage overwrites what it is computed from, so it can be computed twice.
static int emit_arrays(BlockKernel *k, int first) {
  const Ir *ir = k->body.ir;
  Stage *const *stages = k->loop->stages.at + first;
  int count = 1;
  while (first + count < k->loop->stages.count && is_spread_over_threads(stages[count]) &&
         stages[count]->phase == stages[0]->phase && stages[count]->count == stages[0]->count) {
    ++count;
  }
  const OwnElements own = begin_own_elements(k, stages[0]->count);
  const QuickDivisions divisions = begin_quick_divisions(ir);
  store_arrays(k, stages, count, own.element);
  Value is_extreme = end_quick_divisions(ir, divisions);
  if (is_extreme != NULL) {
    LLVMBasicBlockRef after = ir_begin_unlikely_if(ir, is_extreme);
    store_arrays(k, stages, count, own.element);
    ir_end_if(ir, after);
  }
  for (int i = 0; i < count; ++i) {
    const Stage *stage = stages[i];
    if (stage->kind == STAGE_SEQUENCE && result_of(k, stage->state) != NULL)
      update_sequence(k, stage, index_of_own(k, stage->value, stage->pitch, own.element));
  }
  end_own_elements(k, &own);
  return first + count;
}

static void emit_trip(BlockKernel *k, const Value *counters) {
  const Ir *ir = k->body.ir;
  const BlockLoop *loop = k->loop;
  const Value *next_counters = advance(k, counters);
  bool has_arrays = false;
  for (int i = 0, phase = 0; i < loop->stages.count;) {
    const Stage *stage = loop->stages.at[i];
    if (stage->phase > phase) emit_barrier(ir);
    phase = stage->phase;
    has_arrays |= stage->count > 1;
    if (is_spread_over_threads(stage)) {
      i = emit_arrays(k, i);
      continue;
    }
    if (stage->kind == STAGE_FETCH) {
      receive(k, stage);
      request(k, stage, next_counters);
    } else if (stage->kind == STAGE_PRODUCT) {
      emit_block_product(k, stage, counters);
    } else {
      *destination(k, stage) =
          compute_stage(k, stage, index_of_own(k, stage->value, stage->pitch, affine_constant(0)));
    }
    ++i;
  }
  for (int i = 0; i < loop->stages.count; ++i) {
    const Stage *stage = loop->stages.at[i];
    const StageCode *code = stage_code(k, stage);
    if (stage->kind == STAGE_STATE && stage->room == 0) ir_set(ir, code->storage, code->next);
  }
  if (has_arrays) emit_barrier(ir);
}

// Leaves each stage's code at the last state. Every thread computes the same condition.
static void emit_trips(BlockKernel *k) {
  const Ir *ir = k->body.ir;
  const int64_t trips = k->loop->loop->attributes.number;
  Value number = ir_variable(ir, ir_index(ir, 0));
  LLVMBasicBlockRef head = ir_new_block(ir);
  LLVMBuildBr(ir->builder, head);
  LLVMPositionBuilderAtEnd(ir->builder, head);
  Value trip = ir_get(ir, number);
  const Value *counters = enter_trip(k, trip);
  LLVMBasicBlockRef after =
      ir_begin_if(ir, trips >= 0 ? is_below(ir, trip, trips)
                                 : stage_code(k, k->loop->states[k->loop->goes_on])->now);
  emit_trip(k, counters);
  ir_set(ir, number, ir_with_int(ir, LLVMAdd, trip, 1));
  LLVMBuildBr(ir->builder, head);
  LLVMPositionBuilderAtEnd(ir->builder, after);
}

static void store_last_state(BlockKernel *k, const Stage *stage) {
  Value value = stage_code(k, stage)->now;
  const OwnElements own = begin_own_elements(k, stage->count);
  if (stage->room > 0) value = load_elements(&k->body, hlo_type(stage->value), value, &own.element);
  store_result(k, stage, index_of_own(k, stage->value, stage->pitch, own.element), value);
  end_own_elements(k, &own);
}

// Such weights are loaded while the kernel before this one still runs.
static bool has_constant_weights(const GpuCode *code, const BlockKernel *k, const Stage *stage) {
  if (stage->kind != STAGE_PRODUCT) return false;
  const Hlo *weights = stage->value->operands[1];
  if (weights->opcode != HLO_GET_TUPLE_ELEMENT) return false;
  const Hlo *first = first_state(k, (int)weights->attributes.number);
  return first->opcode == HLO_PARAMETER && is_constant_input(code, (int)first->attributes.number);
}

void emit_block_loop(GpuCode *code) {
  const Ir *ir = code->ir;
  const BlockLoop *loop = code->kernel->as.loop;
  BlockKernel k = {.loop = loop,
                   .thread = begin_blocks_early(code, loop->rows, loop->threads),
                   .body = emitter_create(ir, loop->loop->callees[1], NULL),
                   .stages.arena = ir->arena};
  k.body.intercept = intercept_in_block;
  k.body.context = &k;
  for (int i = 0; i < loop->stages.count; ++i) {
    const Stage *stage = loop->stages.at[i];
    map_put_pointer(&k.stages, stage, ARENA_NEW(ir->arena, StageCode));
    if (has_constant_weights(code, &k, stage)) load_product_weights(&k, stage);
  }
  wait_for_earlier_kernels(code, &k.thread);
  for (int i = 0; i < loop->stages.count; ++i) declare_stage(&k, loop->stages.at[i]);
  const Value *counters = enter_trip(&k, ir_index(ir, 0));
  for (int i = 0; i < loop->stages.count; ++i) {
    const Stage *stage = loop->stages.at[i];
    if (stage->kind == STAGE_FETCH) request(&k, stage, counters);
    if (stage->kind == STAGE_PRODUCT && !has_constant_weights(code, &k, stage))
      load_product_weights(&k, stage);
  }
  emit_barrier(ir);
  emit_trips(&k);
  for (int i = 0; i < loop->stages.count; ++i) {
    const Stage *stage = loop->stages.at[i];
    if (stage->kind == STAGE_STATE && result_of(&k, stage->state) != NULL)
      store_last_state(&k, stage);
  }
  end_kernel(code, &k.thread);
}
