#include "compiler/codegen/cpu/epilogue.h"

#include "compiler/codegen/elementwise.h"
#include "compiler/hlo/view.h"
#include "compiler/support/integer.h"

enum { MOST_UNROLLED_LENGTH = 12, TRANSCENDENTAL_LENGTH = 16, VECTORS_TOGETHER = 4 };

// An epilogue under way.
typedef struct Batch {
  const KernelCall *call;
  const Hlo *contraction;
  const Value *sums;
  const Affine *offsets;
  int count;
  Value *values;  // By position, each with the lanes of all the vectors.
} Batch;

static Value compute(const Batch *batch, const Hlo *x);

static Value compute_vector_by_vector(const Batch *batch, const Hlo *x) {
  Emitter *e = batch->call->emitter;
  Value *parts = ARENA_ARRAY(e->ir->arena, Value, batch->count);
  for (int i = 0; i < batch->count; ++i) {
    Index *index = index_create(e, hlo_rank(x));
    index_set_from_offset(e, index, &x->shape.dims, 0, batch->offsets[i]);
    parts[i] = emit_element(e, x, index);
  }
  return ir_concatenate(e->ir, parts, batch->count);
}

// The instruction flushes denormals, so only an epilogue uses it: its sums are flushed already.
static bool rounds_in_one_instruction(const Ir *ir, const Hlo *x) {
  const WordMultiplyName multiply = ir->device->cpu.bf16_multiply;
  return x->opcode == HLO_CONVERT && hlo_type(x) == HLO_BF16 &&
         hlo_type(x->operands[0]) == HLO_F32 && (multiply == BF16_AVX512 || multiply == BF16_NEON);
}

static Value compute_anew(const Batch *batch, const Hlo *x) {
  const Ir *ir = batch->call->emitter->ir;
  if (x == batch->contraction) return ir_concatenate(ir, batch->sums, batch->count);
  if (!hlo_keeps_positions(x)) return compute_vector_by_vector(batch, x);
  Value operands[3] = {0};
  for (int k = 0; k < x->operand_count; ++k) operands[k] = compute(batch, x->operands[k]);
  if (rounds_in_one_instruction(ir, x)) {
    Value rounded = ir_cast(ir, LLVMFPTrunc, operands[0], LLVMBFloatTypeInContext(ir->context));
    return ir_cast(ir, LLVMBitCast, rounded, ir_register_type(ir, HLO_BF16));
  }
  return x->opcode == HLO_RESHAPE ? operands[0] : emit_elementwise(ir, x, operands);
}

static Value compute(const Batch *batch, const Hlo *x) {
  Value *value = &batch->values[x->position];
  if (*value == NULL) *value = compute_anew(batch, x);
  return *value;
}

void emit_epilogue(const Epilogue *epilogue, const Value *sums, const Affine *offsets, int count) {
  const KernelCall *call = epilogue->call;
  const Ir *ir = call->emitter->ir;
  const HloComputation *body = call->kernel->body;
  const Batch batch = {call,  epilogue->contraction,
                       sums,  offsets,
                       count, ARENA_ARRAY(ir->arena, Value, body->instructions.count)};
  Value results = compute(&batch, body->root);
  const int lanes = ir_lanes(sums[0]);
  for (int i = 0; i < count; ++i) {
    store_elements(call->emitter, hlo_type(body->root), call->outputs[0], &offsets[i],
                   ir_pick_lanes(ir, results, i * lanes, 1, lanes));
  }
}

bool has_long_epilogue(const Kernel *kernel) {
  int length = 0;
  for (int i = 0; i < kernel->body->instructions.count; ++i) {
    const HloOpcode opcode = kernel->body->instructions.at[i]->opcode;
    length += hlo_opcode_is(opcode, HLO_TRANSCENDENTAL) ? TRANSCENDENTAL_LENGTH
                                                        : hlo_opcode_is(opcode, HLO_ELEMENTWISE);
  }
  return length > MOST_UNROLLED_LENGTH;
}

// Whole vectors of `lanes`, from that column on. Past the last row, a trip repeats it.
static void emit_columns(const Epilogue *epilogue, const StoredSums *s, int first_column,
                         int vectors, int lanes) {
  if (vectors == 0 || lanes == 0) return;
  const KernelCall *call = epilogue->call;
  const Ir *ir = call->emitter->ir;
  const HloType type = hlo_type(epilogue->contraction);
  const bool is_long = has_long_epilogue(call->kernel);
  const int rows = is_long ? (int)clamp_int(VECTORS_TOGETHER / vectors, 1, s->most_rows) : 1;
  Value *sums = ARENA_ARRAY(ir->arena, Value, rows * vectors);
  Affine *offsets = ARENA_ARRAY(ir->arena, Affine, rows * vectors);
  Value last_row = ir_with_int(ir, LLVMSub, s->rows, 1);
  const Loop loop = ir_begin_loop(ir, ir_index(ir, 0), s->rows, ir_index(ir, rows));
  for (int r = 0, i = 0; r < rows; ++r) {
    Value number = ir_with_int(ir, LLVMAdd, loop.counter, r);
    if (r > 0) number = ir_intrinsic(ir, "llvm.smin", IR_LIST(number, last_row));
    const Affine row = affine_variable(number, s->most_rows);
    for (int v = 0; v < vectors; ++v, ++i) {
      const int column = first_column + v * lanes;
      const Affine stored = affine_scale(ir, row, s->row_pitch, column);
      sums[i] =
          ir_load(ir, type, lanes, ir_offset(ir, s->address, type, affine_value(ir, &stored)));
      offsets[i] = affine_add(ir, affine_add(ir, s->output, s->row_output_pitch, row), 1,
                              affine_scale(ir, affine_lanes(lanes), 1, column));
    }
  }
  const int together = is_long ? VECTORS_TOGETHER : 1;
  for (int i = 0; i < rows * vectors; i += together) {
    emit_epilogue(epilogue, sums + i, offsets + i, (int)min_int(together, rows * vectors - i));
  }
  ir_end_loop(ir, loop);
}

void emit_epilogue_loop(const Epilogue *epilogue, const StoredSums *sums) {
  const int element_bytes = hlo_type_bytes(hlo_type(epilogue->contraction));
  const int lanes = device_lanes(epilogue->call->emitter->ir->device, element_bytes);
  const int left_over = sums->columns % lanes;
  emit_columns(epilogue, sums, 0, sums->columns / lanes, lanes);
  emit_columns(epilogue, sums, sums->columns - left_over, 1, left_over);
}
