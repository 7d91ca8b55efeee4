// A team of threads takes a row through all the stages of a row group. Each stage is a pass over
// the row for the reductions that wait only for earlier stages, and the last pass stores.
//
// A row that fits stays in registers from one pass to the next, along with whatever was computed
// from it. A longer one is read and computed again in each pass.
#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/cuda/row_team.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/reduction.h"
#include "compiler/hlo/view.h"
#include "compiler/select/row_group.h"

// A position in the arrays that have whole rows, or in those that have an element for each row.
typedef struct Slot {
  Affine offset;
  Value exists;
  Value *values;  // For each of the body's instructions, once it is known.
} Slot;

typedef struct Group {
  TeamMember member;
  Emitter *e;
  const int *stages;
  int64_t pitch;
  Slot row;
  Slot *slots;  // Null if the row does not fit.
} Group;

// The reductions of one stage.
typedef struct Stage {
  VECTOR(const Hlo *) reductions;
  Value *neutral, *accumulators;
} Stage;

typedef void SlotVisitor(Group *g, Slot *slot, const void *context);

static Slot new_slot(const Group *g, Affine offset, Value exists) {
  return (Slot){offset, exists,
                ARENA_ARRAY(g->e->ir->arena, Value, g->e->body->instructions.count)};
}

static Slot slot_number(const Group *g, Value number) {
  const TeamMember *m = &g->member;
  Value exists = NULL;
  const Affine position = slot_position(m, number, &exists);
  const Affine outer = affine_divide(m->ir, m->row, g->pitch);
  const Affine first = affine_add(m->ir, m->row, (m->team.length - 1) * g->pitch, outer);
  return new_slot(g, affine_add(m->ir, first, g->pitch, position), exists);
}

static Value value_at(Group *g, const Hlo *x, Slot *slot) {
  Value *value = &slot->values[x->position];
  if (*value != NULL) return *value;
  const Ir *ir = g->e->ir;
  const int lanes = affine_lane_count(&slot->offset);
  if (x->opcode == HLO_RESHAPE) {
    *value = value_at(g, x->operands[0], slot);
  } else if (hlo_keeps_positions(x)) {
    Value operands[3] = {0};
    for (int k = 0; k < x->operand_count; ++k) operands[k] = value_at(g, x->operands[k], slot);
    *value = emit_elementwise(ir, x, operands);
  } else if (g->stages[x->position] > 0) {
    *value = ir_splat(ir, value_at(g, x->operands[0], &g->row), lanes);  // A broadcast.
  } else {
    *value = emit_element(g->e, x, index_at_offset(g->e, hlo_dims(x), slot->offset));
  }
  return *value;
}

// What is first computed in a loop cannot be used after it. So each row's own values come first.
static void compute_row_values(Group *g, int stage) {
  const HloVector instructions = g->e->body->instructions;
  for (int i = 0; i < instructions.count; ++i) {
    if (instructions.at[i]->opcode == HLO_BROADCAST && g->stages[i] == stage)
      value_at(g, instructions.at[i]->operands[0], &g->row);
  }
}

static void for_each_slot(Group *g, SlotVisitor *visit, const void *context) {
  if (g->slots != NULL) {
    for (int i = 0; i < g->member.team.slots; ++i) visit(g, &g->slots[i], context);
    return;
  }
  const Loop loop = ir_begin_count(g->e->ir, g->member.team.slots);
  Slot slot = slot_number(g, loop.counter);
  visit(g, &slot, context);
  ir_end_loop(g->e->ir, loop);
}

static Value reduce_pair(const Ir *ir, const Hlo *reduce, Value a, Value b) {
  return emit_arithmetic(ir, reduce->callees[0]->root->opcode, hlo_type(reduce), a, b);
}

static void accumulate(Group *g, Slot *slot, const void *context) {
  const Stage *stage = context;
  const Ir *ir = g->e->ir;
  for (int i = 0; i < stage->reductions.count; ++i) {
    const Hlo *reduce = stage->reductions.at[i];
    Value part = value_at(g, reduce->operands[0], slot);
    for (int lanes = ir_lanes(part) / 2; lanes > 0; lanes /= 2) {
      part = reduce_pair(ir, reduce, ir_pick_lanes(ir, part, 0, 1, lanes),
                         ir_pick_lanes(ir, part, lanes, 1, lanes));
    }
    part = ir_select(ir, slot->exists, part, stage->neutral[i]);
    Value accumulator = stage->accumulators[i];
    ir_set(ir, accumulator, reduce_pair(ir, reduce, ir_get(ir, accumulator), part));
  }
}

static void combine(const Ir *ir, Value *own, const Value *other, const void *context) {
  const Stage *stage = context;
  for (int i = 0; i < stage->reductions.count; ++i)
    own[i] = reduce_pair(ir, stage->reductions.at[i], own[i], other[i]);
}

static void emit_stage(Group *g, int number) {
  const Ir *ir = g->e->ir;
  const HloVector instructions = g->e->body->instructions;
  Stage stage = {0};
  for (int i = 0; i < instructions.count; ++i) {
    if (instructions.at[i]->opcode == HLO_REDUCE && g->stages[i] == number)
      VECTOR_PUSH(ir->arena, &stage.reductions, instructions.at[i]);
  }
  const int count = stage.reductions.count;
  HloType *types = ARENA_ARRAY(ir->arena, HloType, count);
  Value *totals = ARENA_ARRAY(ir->arena, Value, count);
  stage.neutral = ARENA_ARRAY(ir->arena, Value, count);
  stage.accumulators = ARENA_ARRAY(ir->arena, Value, count);
  for (int i = 0; i < count; ++i) {
    const Hlo *reduce = stage.reductions.at[i];
    types[i] = hlo_type(reduce);
    stage.neutral[i] = neutral_value(ir, reduce->callees[0]->root->opcode, types[i],
                                     emit_scalar(g->e, reduce->operands[1]));
    stage.accumulators[i] = ir_variable(ir, stage.neutral[i]);
  }
  for_each_slot(g, accumulate, &stage);
  for (int i = 0; i < count; ++i) totals[i] = ir_get(ir, stage.accumulators[i]);
  combine_in_team(&g->member, &(Combination){count, types, stage.neutral, combine, &stage}, totals,
                  NULL);
  for (int i = 0; i < count; ++i) {
    const Hlo *reduce = stage.reductions.at[i];
    g->row.values[reduce->position] =
        reduce_pair(ir, reduce, totals[i], emit_scalar(g->e, reduce->operands[1]));
  }
  compute_row_values(g, number);
}

static void store_result(Group *g, Slot *slot, const void *context) {
  (void)context;
  const Ir *ir = g->e->ir;
  const Hlo *root = g->e->body->root;
  Value value = value_at(g, root, slot);
  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_binary(ir, LLVMAnd, slot->exists, g->member.has_row));
  store_elements(g->e, hlo_type(root), g->member.thread.outputs[0], &slot->offset, value);
  ir_end_if(ir, after);
}

// Such as a layer norm's scale. Were it read only once it is needed, the row would wait for memory
// a second time. The context says which instructions may be computed yet, or is null for all.
static void read_early(Group *g, Slot *slot, const void *context) {
  const bool *is_ready = context;
  const HloVector instructions = g->e->body->instructions;
  for (int i = 0; i < instructions.count; ++i) {
    const Hlo *x = instructions.at[i];
    if (g->stages[i] == 0 || !hlo_keeps_positions(x) || hlo_element_count(x) == g->member.team.rows)
      continue;
    for (int k = 0; k < x->operand_count; ++k) {
      const int operand = x->operands[k]->position;
      if (g->stages[operand] == 0 && (is_ready == NULL || is_ready[operand]))
        value_at(g, x->operands[k], slot);
    }
  }
}

static const bool *find_constants(const GpuCode *code) {
  const HloVector instructions = code->kernel->body->instructions;
  bool *is_constant = ARENA_ARRAY(code->ir->arena, bool, instructions.count);
  for (int i = 0; i < instructions.count; ++i) {
    const Hlo *x = instructions.at[i];
    is_constant[i] =
        x->opcode != HLO_PARAMETER || is_constant_input(code, (int)x->attributes.number);
    for (int k = 0; k < x->operand_count; ++k)
      is_constant[i] &= is_constant[x->operands[k]->position];
  }
  return is_constant;
}

void emit_row_group(GpuCode *code) {
  enum { MOST_EARLY_ELEMENTS = 8 };
  const Ir *ir = code->ir;
  const RowGroup *group = code->kernel->as.rows.group;
  const RowTeam team = code->kernel->as.rows.team;
  const Hlo *root = code->kernel->body->root;
  Group g = {
      .member = begin_row_teams(code, team), .stages = group->stages, .pitch = group->rows.pitch};
  g.e = &g.member.thread.emitter;
  g.row = new_slot(&g, g.member.row, is_below(ir, g.member.number, 1));
  if (row_fits_registers(team)) {
    g.slots = ARENA_ARRAY(ir->arena, Slot, team.slots);
    for (int i = 0; i < team.slots; ++i) g.slots[i] = slot_number(&g, ir_index(ir, i));
  }
  const bool has_spare_registers = team.slots * team.lanes <= MOST_EARLY_ELEMENTS;
  if (has_spare_registers) for_each_slot(&g, read_early, find_constants(code));
  wait_for_earlier_kernels(code, &g.member.thread);
  if (has_spare_registers) for_each_slot(&g, read_early, NULL);
  for (int stage = 1; stage <= g.stages[root->position]; ++stage) emit_stage(&g, stage);
  if (hlo_element_count(root) == team.rows) {
    store_result(&g, &g.row, NULL);
  } else {
    for_each_slot(&g, store_result, NULL);
  }
  end_kernel(code, &g.member.thread);
}
