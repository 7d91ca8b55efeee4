#include "compiler/codegen/cuda/overlap.h"

#include <string.h>

#include "compiler/support/integer.h"
#include "compiler/support/text.h"

enum { GLOBAL_ADDRESS_SPACE = 1 };
enum { PIECE_ALIGNMENT = 16, LEAST_PIECE_BYTES = 2 << 10, MOST_PIECE_BYTES = 16 << 10 };
// More bytes would push each other out of the cache, and more blocks do not all start early.
enum { MOST_FETCHED_BYTES = 16 << 20, MOST_EARLY_BLOCKS = 2048 };

// LLVM must assume that it reads and writes what its operands point to, so no access to those
// buffers moves across it.
static void emit_ptx(const Ir *ir, const char *text, Value *operands, int count) {
  Text constraints = {.arena = ir->arena};
  LLVMTypeRef *types = ARENA_ARRAY(ir->arena, LLVMTypeRef, count);
  for (int i = 0; i < count; ++i) {
    types[i] = LLVMTypeOf(operands[i]);
    text_append(&constraints, LLVMGetTypeKind(types[i]) == LLVMPointerTypeKind ? "l," : "n,");
  }
  text_append(&constraints, "~{memory}");
  LLVMTypeRef type =
      LLVMFunctionType(LLVMVoidTypeInContext(ir->context), types, (unsigned)count, false);
  Value code = LLVMGetInlineAsm(type, text, strlen(text), text_string(&constraints),
                                constraints.length, true, false, LLVMInlineAsmDialectATT, false);
  LLVMBuildCall2(ir->builder, type, code, operands, (unsigned)count, "");
}

// The first thread of each block takes a piece, then the second, and so on. The last piece overlaps
// the one before it.
static void fetch(const Ir *ir, const Thread *thread, Value constant, int64_t bytes) {
  const int64_t blocks = thread->launch.blocks;
  const int64_t share = round_up(ceil_div(bytes, blocks), LEAST_PIECE_BYTES);
  const int64_t piece_bytes = min_int(bytes, min_int(share, MOST_PIECE_BYTES));
  Value piece =
      ir_binary(ir, LLVMAdd, ir_with_int(ir, LLVMMul, thread->in_block, blocks), thread->block);
  LLVMBasicBlockRef after = ir_begin_if(ir, is_below(ir, piece, ceil_div(bytes, piece_bytes)));
  Value offset =
      ir_select(ir, is_below(ir, piece, bytes / piece_bytes),
                ir_with_int(ir, LLVMMul, piece, piece_bytes), ir_index(ir, bytes - piece_bytes));
  Value start =
      LLVMBuildAddrSpaceCast(ir->builder, ir_offset(ir, constant, HLO_U8, offset),
                             LLVMPointerTypeInContext(ir->context, GLOBAL_ADDRESS_SPACE), "");
  emit_ptx(ir, "//fetch cp.async.bulk.prefetch.L2.global [$0], $1;",
           IR_LIST(start, LLVMConstInt(ir_int_type(ir, 32), (uint64_t)piece_bytes, false)));
  ir_end_if(ir, after);
}

static bool picks_parts(const HloComputation *body) {
  for (int i = 0; i < body->instructions.count; ++i) {
    const HloOpcode opcode = body->instructions.at[i]->opcode;
    if (opcode == HLO_GATHER || opcode == HLO_DYNAMIC_SLICE) return true;
  }
  return false;
}

void begin_overlap(const GpuCode *code, const Thread *thread) {
  emit_ptx(code->ir, "//early griddepcontrol.launch_dependents;", NULL, 0);
  if (thread->launch.blocks > MOST_EARLY_BLOCKS || picks_parts(code->kernel->body)) return;
  const Step *step = code->form->step;
  for (int i = 0; i < step->inputs.count; ++i) {
    const int64_t bytes = step->inputs.at[i]->bytes / PIECE_ALIGNMENT * PIECE_ALIGNMENT;
    if (is_constant_input(code, i) && code->form->alignments[i] >= PIECE_ALIGNMENT && bytes > 0 &&
        bytes <= MOST_FETCHED_BYTES) {
      fetch(code->ir, thread, thread->emitter.inputs[i], bytes);
    }
  }
}

bool is_constant_input(const GpuCode *code, int input) {
  return code->form->step->inputs.at[input]->space == SPACE_CONSTANT;
}

void wait_for_earlier_kernels(const GpuCode *code, const Thread *thread) {
  const Step *step = code->form->step;
  Value *buffers = ARENA_ARRAY(code->ir->arena, Value, step_place_count(step));
  int count = 0;
  for (int i = 0; i < step_place_count(step); ++i) {
    if (step_place(step, i)->space != SPACE_CONSTANT) buffers[count++] = thread->emitter.inputs[i];
  }
  emit_ptx(code->ir,
           KILN_PTX_OVERLAP_PREFIX
           "griddepcontrol.wait;\n\t//later griddepcontrol.launch_dependents;",
           buffers, count);
}
