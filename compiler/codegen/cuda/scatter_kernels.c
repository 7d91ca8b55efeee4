// Three ways to keep updates of one element from racing. All give the evaluator's result, except
// that atomic floating-point arithmetic rounds in any order.
#include <string.h>

#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/loop_nest.h"
#include "compiler/codegen/results.h"

typedef struct Owner {
  const Thread *thread;
  const Index *position;  // In the owned dimensions of the updates.
  Dims owned;
} Owner;

// The updates' dimensions along which no two go to the same element.
static Dims owned_dimensions(const Hlo *scatter) {
  const HloIndexing *indexing = scatter->attributes.indexing;
  const Dims kept = dims_complement(hlo_rank(scatter), indexing->collapsed_dims);
  Dims owned = NO_DIMS;
  for (int i = 0; i < kept.count; ++i) {
    const int64_t d = indexing->window_dims.at[i];
    const bool is_whole = hlo_dim(scatter->operands[2], d) == hlo_dim(scatter, kept.at[i]);
    if (is_whole || dims_find(indexing->index_map, kept.at[i]) < 0) dims_push(&owned, d);
  }
  return owned;
}

static void apply_in_turn(Emitter *e, Index *turn, const void *context) {
  const Owner *owner = context;
  const Hlo *scatter = e->body->root;
  Index *update = index_create(e, hlo_rank(scatter->operands[2]));
  for (int d = 0, next = 0; d < update->rank; ++d) {
    const int owned = dims_find(owner->owned, d);
    update->at[d] = owned >= 0 ? owner->position->at[owned] : turn->at[next++];
  }
  Index *start = index_create(e, hlo_rank(scatter));
  LLVMBasicBlockRef after = ir_begin_if(e->ir, emit_scatter_start(e, scatter, update, start));
  const Affine offset = scatter_offset(e, scatter, update, start);
  emit_scatter_update(e, scatter, update, owner->thread->outputs[0], &offset);
  ir_end_if(e->ir, after);
}

void emit_ordered_scatter(GpuCode *code) {
  const Hlo *scatter = code->kernel->body->root;
  const Dims sizes = hlo_dims(scatter->operands[2]), owned = owned_dimensions(scatter);
  Index *position = NULL;
  Thread t = begin_kernel_over(code, dims_select(sizes, owned), &position);
  const LoopNest turns = scalar_loop_nest(dims_select(sizes, dims_complement(sizes.count, owned)));
  emit_loop_nest(&t.emitter, &turns, NULL, apply_in_turn, &(Owner){&t, position, owned});
  end_kernel(code, &t);
}

// A thread with one update that is in bounds.
typedef struct Update {
  Thread thread;
  Index *index;
  Value offset;
} Update;

static Update begin_update(GpuCode *code) {
  const Hlo *scatter = code->kernel->body->root;
  Update u = {0};
  u.thread = begin_kernel_over(code, hlo_dims(scatter->operands[2]), &u.index);
  Emitter *e = &u.thread.emitter;
  Index *start = index_create(e, hlo_rank(scatter));
  return_unless(e->ir, emit_scatter_start(e, scatter, u.index, start));
  const Affine offset = scatter_offset(e, scatter, u.index, start);
  u.offset = affine_value(e->ir, &offset);
  return u;
}

static unsigned device_scope(const Ir *ir) {
  return LLVMGetSyncScopeID(ir->context, "device", strlen("device"));
}

static void emit_atomic(const Ir *ir, LLVMAtomicRMWBinOp operation, Value address, Value value) {
  LLVMBuildAtomicRMWSyncScope(ir->builder, operation, address, value, LLVMAtomicOrderingMonotonic,
                              device_scope(ir));
}

// The first exchange only guesses at the old bits, and so reads them. LLVM exchanges an element of
// 8 or 16 bits within its aligned word, and tries again if only a neighbour changed. That word is
// in the allocation, whose parts all start and end at multiples of 16 bytes.
static void combine_by_exchange(const Ir *ir, HloOpcode opcode, HloType type, Value address,
                                Value update) {
  LLVMTypeRef bits = ir_int_type(ir, 8 * hlo_type_bytes(type));
  Value guess = ir_variable(ir, LLVMConstNull(bits));
  LLVMBasicBlockRef again = ir_new_block(ir), done = ir_new_block(ir);
  ir_end_if(ir, again);
  Value old = ir_get(ir, guess);
  Value element = type == HLO_PRED ? ir_compare_int(ir, LLVMIntNE, old, LLVMConstNull(bits))
                                   : ir_cast(ir, LLVMBitCast, old, LLVMTypeOf(update));
  Value combined = emit_arithmetic(ir, opcode, type, element, update);
  Value outcome = LLVMBuildAtomicCmpXchgSyncScope(
      ir->builder, address, old, LLVMBuildZExtOrBitCast(ir->builder, combined, bits, ""),
      LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, device_scope(ir));
  ir_set(ir, guess, LLVMBuildExtractValue(ir->builder, outcome, 0, ""));
  LLVMBuildCondBr(ir->builder, LLVMBuildExtractValue(ir->builder, outcome, 1, ""), done, again);
  LLVMPositionBuilderAtEnd(ir->builder, done);
}

void emit_atomic_scatter(GpuCode *code) {
  const Ir *ir = code->ir;
  const Hlo *scatter = code->kernel->body->root;
  const HloType type = hlo_type(scatter);
  const HloOpcode opcode = scatter->callees[0]->root->opcode;
  Update u = begin_update(code);
  Value address = ir_offset(ir, u.thread.outputs[0], type, u.offset);
  Value value = emit_element(&u.thread.emitter, scatter->operands[2], u.index);
  if (opcode == HLO_ADD && hlo_type_bytes(type) >= 4) {
    const bool is_float = hlo_type_is(type, HLO_KIND_FLOAT);
    emit_atomic(ir, is_float ? LLVMAtomicRMWBinOpFAdd : LLVMAtomicRMWBinOpAdd, address, value);
  } else {
    combine_by_exchange(ir, opcode, type, address, value);
  }
  end_kernel(code, &u.thread);
}

// One launch finds the number of each element's last update, and the next lets that one write.
void emit_last_wins_scatter(GpuCode *code) {
  const Ir *ir = code->ir;
  const Hlo *scatter = code->kernel->body->root;
  const HloType number_type = hlo_type_of(HLO_KIND_UNSIGNED, code->kernel->index_bytes);
  Update u = begin_update(code);
  emit_atomic(ir, LLVMAtomicRMWBinOpUMax, ir_offset(ir, u.thread.outputs[1], number_type, u.offset),
              u.thread.number);
  end_kernel(code, &u.thread);

  u = begin_update(code);
  Value last =
      ir_load(ir, number_type, 1, ir_offset(ir, u.thread.outputs[1], number_type, u.offset));
  return_unless(ir, ir_compare_int(ir, LLVMIntEQ, last, u.thread.number));
  ir_store(ir, hlo_type(scatter), emit_element(&u.thread.emitter, scatter->operands[2], u.index),
           ir_offset(ir, u.thread.outputs[0], hlo_type(scatter), u.offset));
  end_kernel(code, &u.thread);
}
