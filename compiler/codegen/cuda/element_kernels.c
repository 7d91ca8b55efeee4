// Kernels in which each thread computes and stores one element, or a vector of neighbours.
#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/results.h"

static void store_at(Thread *t, const Index *index, Value value) {
  const Hlo *root = t->emitter.body->root;
  const Affine offset = index_offset(&t->emitter, index, &root->shape.dims);
  store_elements(&t->emitter, hlo_type(root), t->outputs[0], &offset, value);
}

// A branch needs an index of its own, since an index remembers values.
static Index *copy_of(const Emitter *e, const Index *index) {
  Index *copy = index_create(e, index->rank);
  for (int d = 0; d < index->rank; ++d) copy->at[d] = index->at[d];
  return copy;
}

static void emit_concatenation(Thread *t, const Hlo *root, const Index *index) {
  const Ir *ir = t->emitter.ir;
  const int64_t d = root->dimensions.at[0];
  Value position = affine_first_lane(ir, index->at[d]);
  for (int k = 0; k < root->operand_count; ++k) {
    const int64_t size = hlo_dim(root->operands[k], d);
    LLVMBasicBlockRef after = ir_begin_if(ir, is_below(ir, position, size));
    Index *own = copy_of(&t->emitter, index);
    own->at[d] = lanes_from(ir, position, affine_lane_count(&index->at[d]), size);
    store_at(t, index, emit_element(&t->emitter, root->operands[k], own));
    ir_end_if(ir, after);
    position = ir_with_int(ir, LLVMSub, position, size);
  }
}

static void emit_pad(Thread *t, const Hlo *root, const Index *index) {
  Emitter *e = &t->emitter;
  const Ir *ir = e->ir;
  const HloPadding *padding = root->attributes.padding;
  const Hlo *operand = root->operands[0];
  Index *source = copy_of(e, index);
  Value is_inside = LLVMConstAllOnes(ir_int_type(ir, 1));
  for (int d = 0; d < index->rank; ++d) {
    const int64_t size = hlo_dim(operand, d), spacing = size > 1 ? padding->interior.at[d] + 1 : 1;
    if (size == hlo_dim(root, d)) continue;
    Value position =
        ir_with_int(ir, LLVMSub, affine_first_lane(ir, index->at[d]), padding->low.at[d]);
    is_inside = ir_binary(ir, LLVMAnd, is_inside, is_below(ir, position, (size - 1) * spacing + 1));
    is_inside = ir_binary(ir, LLVMAnd, is_inside,
                          is_below(ir, ir_with_int(ir, LLVMURem, position, spacing), 1));
    source->at[d] = lanes_from(ir, ir_with_int(ir, LLVMUDiv, position, spacing),
                               affine_lane_count(&index->at[d]), size);
  }
  Value value =
      ir_variable(ir, ir_splat(ir, emit_scalar(e, root->operands[1]), index_lanes(index)));
  LLVMBasicBlockRef after = ir_begin_if(ir, is_inside);
  ir_set(ir, value, emit_element(e, operand, source));
  ir_end_if(ir, after);
  store_at(t, index, ir_get(ir, value));
}

static void emit_slice_update(Thread *t, const Hlo *root, Index *index) {
  Emitter *e = &t->emitter;
  const Hlo *update = root->operands[1];
  Index *target = index_create(e, index->rank);
  for (int d = 0; d < index->rank; ++d) {
    const int64_t most = hlo_dim(root, d) - hlo_dim(update, d);
    target->at[d] =
        affine_add(e->ir, index->at[d], 1, emit_slice_start(e, root->operands[d + 2], most));
  }
  store_at(t, target, emit_element(e, update, index));
}

static void emit_vector(Thread *t, KernelKind kind, Dims dims, Affine start, int lanes) {
  Emitter *e = &t->emitter;
  const Hlo *root = e->body->root;
  Index *index = index_at_offset(e, dims, affine_add(e->ir, start, 1, affine_lanes(lanes)));
  if (kind == KERNEL_UPDATE) {
    emit_slice_update(t, root, index);
  } else if (kind == KERNEL_CONCATENATION) {
    emit_concatenation(t, root, index);
  } else if (kind == KERNEL_PAD) {
    emit_pad(t, root, index);
  } else {
    emit_results(e, index, t->outputs);
  }
}

// What is left over is one shorter vector, for one more thread.
void emit_element_kernel(GpuCode *code) {
  const Ir *ir = code->ir;
  const Hlo *root = code->kernel->body->root;
  const KernelKind kind = code->kernel->kind;
  const Dims dims = result_shape(kind == KERNEL_UPDATE ? root->operands[1] : root, 0)->dims;
  const int lanes = code->kernel->lanes, left_over = (int)(dims_product(dims) % lanes);
  const int64_t vectors = dims_product(dims) / lanes;
  Thread t = begin_kernel(code, vectors + (left_over > 0));
  if (left_over > 0) {
    LLVMBasicBlockRef after =
        ir_begin_if(ir, ir_compare_int(ir, LLVMIntEQ, t.number, ir_index(ir, vectors)));
    emit_vector(&t, kind, dims, affine_constant(vectors * lanes), left_over);
    ir_end_if(ir, after);
  }
  return_unless(ir, is_below(ir, t.number, vectors));
  emit_vector(&t, kind, dims, affine_scale(ir, affine_variable(t.number, vectors), lanes, 0),
              lanes);
  end_kernel(code, &t);
}

// An epilogue keeps positions, so the contraction's element is at the result's offset.
void emit_plain_contraction(GpuCode *code) {
  const Hlo *x = code->kernel->as.instruction;
  const Dims *dims = &code->kernel->body->root->shape.dims;
  Index *index = NULL;
  Thread t = begin_kernel_over(code, *dims, &index);
  Emitter *e = &t.emitter;
  e->known_value =
      emit_contraction_element(e, x, index_at_offset(e, hlo_dims(x), index_offset(e, index, dims)));
  e->known = x;
  emit_results(e, index, t.outputs);
  end_kernel(code, &t);
}

// A thread for each row.
void emit_prefix_rows(GpuCode *code) {
  const Hlo *prefix = code->kernel->as.instruction;
  Index *row = NULL;
  Thread t = begin_kernel_over(code, prefix_rows(prefix), &row);
  emit_prefix_results(&t.emitter, prefix, row, t.outputs);
  end_kernel(code, &t);
}

void emit_variance_conversion(GpuCode *code) {
  enum { TRAINING_VARIANCE = 2, GRADIENT_VARIANCE = 3, GRADIENT_SCRATCH = 3 };
  const Ir *ir = code->ir;
  const Hlo *norm = code->kernel->as.instruction, *scale = norm->operands[1];
  const HloType type = hlo_type(scale);
  const bool is_training = norm->opcode == HLO_BATCH_NORM_TRAINING;
  Index *channel = NULL;
  const Thread t = begin_kernel_over(code, hlo_dims(scale), &channel);
  Value from = is_training ? t.outputs[TRAINING_VARIANCE] : t.emitter.inputs[GRADIENT_VARIANCE];
  Value x = ir_load(ir, type, 1, ir_offset(ir, from, type, t.number));
  Value epsilon = ir_float_like(ir, x, norm->attributes.batch_norm.epsilon);
  if (is_training) {
    // Rounding could make it negative.
    Value deviation = ir_binary(ir, LLVMFDiv, ir_float_like(ir, x, 1), x);
    x = ir_binary(ir, LLVMFSub, ir_binary(ir, LLVMFMul, deviation, deviation), epsilon);
    x = emit_arithmetic(ir, HLO_MAXIMUM, type, x, ir_float_like(ir, x, 0));
  } else {
    x = emit_arithmetic(ir, HLO_RSQRT, type, ir_binary(ir, LLVMFAdd, x, epsilon), NULL);
  }
  Value to = is_training ? from : t.outputs[GRADIENT_SCRATCH];
  ir_store(ir, type, x, ir_offset(ir, to, type, t.number));
  end_kernel(code, &t);
}
