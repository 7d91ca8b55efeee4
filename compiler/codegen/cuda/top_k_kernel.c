// The first few elements of a sort, picked one at a time. A team of threads keeps a row in its
// registers. For each pick they find the first element that is left, and its owner gives it up.
// Ties go by position, and no element is picked twice, whatever the comparator says.
#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/cuda/row_team.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/results.h"

// A candidate is a list of values: its position, and its element of each of the sort's arrays. One
// that does not exist, or is taken, has the row's length as its position. The optimiser drops the
// elements that the comparator does not read, but not their shuffles, so those are left out here.
typedef struct Picker {
  TeamMember member;
  const Hlo *sort;
  VECTOR(int) keys;  // The arrays that the comparator reads.
} Picker;

static bool reads_array(const HloComputation *comparator, int array) {
  for (int i = 0; i < comparator->instructions.count; ++i) {
    const Hlo *x = comparator->instructions.at[i];
    if (x == comparator->root && x->opcode == HLO_PARAMETER && x->attributes.number / 2 == array)
      return true;
    for (int k = 0; k < x->operand_count; ++k) {
      const Hlo *operand = x->operands[k];
      if (operand->opcode == HLO_PARAMETER && operand->attributes.number / 2 == array) return true;
    }
  }
  return false;
}

static Index *index_in_row(const Picker *p, Affine position) {
  const int64_t dimension = p->sort->dimensions.at[0];
  Dims rows = hlo_dims(p->sort->operands[0]);
  rows.at[dimension] = 1;
  Index *index = index_at_offset(&p->member.thread.emitter, rows, p->member.row);
  index->at[dimension] = position;
  return index;
}

static void keep_first(const Ir *ir, Value *own, const Value *other, const void *context) {
  const Picker *p = context;
  Value *arguments = ARENA_ARRAY(ir->arena, Value, 2 * p->sort->operand_count), overtakes = NULL;
  for (int i = 0; i < 2 * p->sort->operand_count; ++i)
    arguments[i] = LLVMConstNull(ir_register_type(ir, hlo_type(p->sort->operands[i / 2])));
  Value is_later = ir_compare_int(ir, LLVMIntUGT, own[0], other[0]);
  for (int i = 0; i < p->keys.count; ++i) {
    Value *pair = &arguments[2L * p->keys.at[i]];
    pair[0] = ir_select(ir, is_later, own[i + 1], other[i + 1]);
    pair[1] = ir_select(ir, is_later, other[i + 1], own[i + 1]);
  }
  // The later element goes first only if it exists and the comparator says so.
  emit_scalar_computation(ir, p->sort->callees[0], arguments, &overtakes);
  Value exists = is_below(ir, ir_select(ir, is_later, own[0], other[0]), p->member.team.length);
  Value stays = ir_compare_int(ir, LLVMIntEQ, is_later, ir_binary(ir, LLVMAnd, overtakes, exists));
  for (int i = 0; i <= p->keys.count; ++i) own[i] = ir_select(ir, stays, own[i], other[i]);
}

// Its position is a variable.
static Value *read_candidate(Picker *p, int slot) {
  const Ir *ir = p->member.ir;
  Value *candidate = ARENA_ARRAY(ir->arena, Value, p->keys.count + 1), exists = NULL;
  const Affine position = slot_position(&p->member, ir_index(ir, slot), &exists);
  candidate[0] = ir_variable(
      ir, ir_select(ir, exists, affine_value(ir, &position), ir_index(ir, p->member.team.length)));
  Index *index = index_in_row(p, position);
  for (int i = 0; i < p->keys.count; ++i) {
    candidate[i + 1] =
        emit_element(&p->member.thread.emitter, p->sort->operands[p->keys.at[i]], index);
  }
  return candidate;
}

// Returns the position of the first of all the team's candidates.
static Value pick(const Picker *p, Value *const *candidates, Value trip) {
  const Ir *ir = p->member.ir;
  const int count = p->keys.count + 1;
  HloType *types = ARENA_ARRAY(ir->arena, HloType, count);
  Value *none = ARENA_ARRAY(ir->arena, Value, count), *first = NULL;
  types[0] = hlo_type_of(HLO_KIND_SIGNED, ir->index_bytes);
  none[0] = ir_index(ir, p->member.team.length);
  for (int i = 1; i < count; ++i) {
    types[i] = hlo_type(p->sort->operands[p->keys.at[i - 1]]);
    none[i] = LLVMConstNull(ir_register_type(ir, types[i]));
  }
  for (int slot = 0; slot < p->member.team.slots; ++slot) {
    Value *next = arena_copy(ir->arena, (const void *)candidates[slot], count * sizeof(Value));
    next[0] = ir_get(ir, next[0]);
    if (first != NULL) keep_first(ir, next, first, p);
    first = next;
  }
  combine_in_team(&p->member, &(Combination){count, types, none, keep_first, p}, first, trip);
  return first[0];
}

static void replace_if(const Ir *ir, Value condition, Value variable, Value value) {
  ir_set(ir, variable, ir_select(ir, condition, value, ir_get(ir, variable)));
}

// Member i stores the elements of pick i.
static void store_pick(Picker *p, Value position, int64_t picks) {
  TeamMember *m = &p->member;
  Emitter *e = &m->thread.emitter;
  const Hlo *root = e->body->root;
  const bool is_tuple = hlo_type(root) == HLO_TUPLE;
  return_unless(m->ir, ir_binary(m->ir, LLVMAnd, m->has_row, is_below(m->ir, m->number, picks)));
  Index *source = index_in_row(p, affine_variable(position, m->team.length));
  const Affine offset = index_offset(e, index_in_row(p, affine_variable(m->number, picks)),
                                     &result_shape(root, 0)->dims);
  for (int i = 0; i < (is_tuple ? root->operand_count : 1); ++i) {
    const Hlo *array =
        p->sort->operands[is_tuple ? root->operands[i]->operands[0]->attributes.number : 0];
    store_elements(e, hlo_type(array), m->thread.outputs[i], &offset,
                   emit_element(e, array, source));
  }
}

void emit_top_k(GpuCode *code) {
  const Ir *ir = code->ir;
  const TopK *top = &code->kernel->as.top;
  Picker p = {.member = begin_row_teams(code, top->team), .sort = top->sort};
  wait_for_earlier_kernels(code, &p.member.thread);
  for (int i = 0; i < p.sort->operand_count; ++i) {
    if (reads_array(p.sort->callees[0], i)) VECTOR_PUSH(ir->arena, &p.keys, i);
  }
  Value **candidates = ARENA_ARRAY(ir->arena, Value *, top->team.slots);
  for (int slot = 0; slot < top->team.slots; ++slot) candidates[slot] = read_candidate(&p, slot);
  Value own_pick = ir_variable(ir, ir_index(ir, 0));
  const Loop picks = ir_begin_count(ir, top->count);
  Value position = pick(&p, candidates, picks.counter);
  for (int slot = 0; slot < top->team.slots; ++slot) {
    Value held = candidates[slot][0];
    replace_if(ir, ir_compare_int(ir, LLVMIntEQ, ir_get(ir, held), position), held,
               ir_index(ir, top->team.length));
  }
  replace_if(ir, ir_compare_int(ir, LLVMIntEQ, p.member.number, picks.counter), own_pick, position);
  ir_end_loop(ir, picks);
  store_pick(&p, ir_get(ir, own_pick), top->count);
  end_kernel(code, &p.member.thread);
}
