// Takes a block of rows at a time through a row group, so that only its first pass waits for
// memory. Each pass goes over all the block's rows, so that no row waits for its own last result. A
// pass leaves its values on the stack, and the last one stores the result.
//
// Each reduction has a pass, and so has each value that is broadcast back. So has a costly value
// that several passes read, such as a softmax's exponentials. Anything else is computed where it is
// read.
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/codegen/reduction.h"
#include "compiler/hlo/view.h"
#include "compiler/select/row_group.h"
#include "compiler/support/integer.h"

enum {
  BLOCK_ELEMENTS = 2048,  // With the input and the result, it fits the first cache.
  MOST_BLOCK_ROWS = 16,
  MOST_KEPT_BYTES = 16384,
  SEVERAL_PASSES = -1,
};

typedef struct Block {
  const RowGroup *group;
  int64_t most_rows;
  Affine first_row;
  Value rows;
  Value *arrays;  // On the stack, for each of the body's instructions whose pass is done.
} Block;

// One row of a pass.
typedef struct Store {
  const Hlo *x;
  Dims dims;
  Value array;
  Affine source, target;
} Store;

static int64_t row_length(const Block *block, const Hlo *x) {
  return hlo_element_count(x) / block->group->rows.count;
}

static Value recall(Emitter *e, const Hlo *x, Index *index) {
  const Block *block = e->context;
  if (block->arrays[x->position] == NULL) return NULL;
  const Affine offset = affine_add(e->ir, index_offset(e, index, &x->shape.dims),
                                   -row_length(block, x), block->first_row);
  return load_elements(e, hlo_type(x), block->arrays[x->position], &offset);
}

static void store_vector(Emitter *e, Index *in_row, const void *context) {
  const Store *store = context;
  const Affine position = index_offset(e, in_row, &store->dims);
  const Affine target = affine_add(e->ir, store->target, 1, position);
  Index *index = index_create(e, hlo_rank(store->x));
  index_set_from_offset(e, index, &store->x->shape.dims, 0,
                        affine_add(e->ir, store->source, 1, position));
  store_elements(e, hlo_type(store->x), store->array, &target, emit_element(e, store->x, index));
}

static void emit_pass(Emitter *e, const Block *block, const Hlo *x, Value array) {
  const Ir *ir = e->ir;
  const int64_t length = row_length(block, x);
  const Loop loop = ir_begin_loop(ir, ir_index(ir, 0), block->rows, ir_index(ir, 1));
  const Affine start = affine_scale(ir, affine_variable(loop.counter, block->most_rows), length, 0);
  const Affine source = affine_add(ir, start, length, block->first_row);
  const Store store = {x, length > 1 ? reduced_sizes(block->group->reduce) : NO_DIMS, array, source,
                       x == e->body->root ? source : start};
  const LoopNest nest = choose_loop_nest(e, store.dims, REDUCTION_INTERLEAVE, store_vector, &store);
  emit_loop_nest(e, &nest, NULL, store_vector, &store);
  ir_end_loop(ir, loop);
}

// Since the last reduction or broadcast.
static const bool *find_costly(const HloComputation *body, Arena *arena) {
  bool *is_costly = ARENA_ARRAY(arena, bool, body->instructions.count);
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (x->opcode == HLO_REDUCE || x->opcode == HLO_BROADCAST) continue;
    is_costly[i] = hlo_opcode_is(x->opcode, HLO_TRANSCENDENTAL) || x->opcode == HLO_DIVIDE ||
                   x->opcode == HLO_GATHER || x->opcode == HLO_TRANSPOSE;
    for (int k = 0; k < x->operand_count; ++k) is_costly[i] |= is_costly[x->operands[k]->position];
  }
  return is_costly;
}

// Which instructions have a pass. Each is named by that instruction's position, plus one.
static const bool *choose_passes(const HloComputation *body, const Block *block, Arena *arena) {
  const bool *is_costly = find_costly(body, arena);
  bool *has_pass = ARENA_ARRAY(arena, bool, body->instructions.count);
  int *readers = ARENA_ARRAY(arena, int, body->instructions.count);
  int64_t room = MOST_KEPT_BYTES;
  for (int i = body->instructions.count - 1; i >= 0; --i) {
    const Hlo *x = body->instructions.at[i];
    if (row_group_spreads(block->group, x)) has_pass[x->operands[0]->position] = true;
    has_pass[i] |= x->opcode == HLO_REDUCE || x == body->root;
    if (!has_pass[i] && readers[i] == SEVERAL_PASSES && is_costly[i]) {
      const int64_t bytes = block->most_rows * row_length(block, x) * hlo_type_bytes(hlo_type(x));
      has_pass[i] = bytes <= room;
      if (has_pass[i]) room -= bytes;
    }
    const int pass = has_pass[i] ? i + 1 : readers[i];
    if (pass == 0 || !(hlo_keeps_positions(x) || x->opcode == HLO_REDUCE)) continue;
    for (int k = 0; k < x->operand_count; ++k) {
      int *reader = &readers[x->operands[k]->position];
      *reader = *reader == 0 || *reader == pass ? pass : SEVERAL_PASSES;
    }
  }
  return has_pass;
}

static Value stack_array(const Ir *ir, HloType type, int64_t count) {
  Value array = ir_stack_slot(ir, LLVMArrayType2(ir_memory_type(ir, type), (uint64_t)count));
  LLVMSetAlignment(array, (unsigned)ir->device->cpu.vector_bytes);
  return array;
}

int64_t emit_row_group_kernel(const KernelCall *call) {
  Emitter *e = call->emitter;
  const Ir *ir = e->ir;
  const HloVector instructions = e->body->instructions;
  const HloRows rows = call->kernel->as.rows.group->rows;
  Block block = {
      .group = call->kernel->as.rows.group,
      .most_rows = clamp_int(BLOCK_ELEMENTS / rows.length, 1, min_int(rows.count, MOST_BLOCK_ROWS)),
      .arrays = ARENA_ARRAY(ir->arena, Value, instructions.count)};
  const int64_t blocks = ceil_div(rows.count, block.most_rows);
  const int64_t length = row_length(&block, e->body->root);
  const TaskRange tasks = share_needed_tasks(
      ir, call->tasks, blocks, needed_units(ir, &call->limits, block.most_rows * length));
  const Loop loop = ir_begin_loop(ir, tasks.begin, tasks.end, ir_index(ir, 1));
  block.first_row = affine_scale(ir, affine_variable(loop.counter, blocks), block.most_rows, 0);
  const Affine rest = affine_scale(ir, block.first_row, -1, rows.count);
  block.rows = ir_at_most(ir, affine_value(ir, &rest), block.most_rows);
  const Affine first = affine_scale(ir, block.first_row, length, 0);
  LLVMBasicBlockRef after = begin_if_needed(ir, &call->limits, &first, block.most_rows * length);
  e->intercept = recall;
  e->context = &block;
  const bool *has_pass = choose_passes(e->body, &block, ir->arena);
  for (int i = 0; i < instructions.count; ++i) {
    const Hlo *x = instructions.at[i];
    if (!has_pass[i]) continue;
    Value array = x == e->body->root
                      ? call->outputs[0]
                      : stack_array(ir, hlo_type(x), block.most_rows * row_length(&block, x));
    emit_pass(e, &block, x, array);
    block.arrays[i] = array;
  }
  end_if_needed(ir, after);
  ir_end_loop(ir, loop);
  e->intercept = NULL;
  e->context = NULL;
  return blocks;
}
