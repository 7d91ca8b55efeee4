// How the body of a loop that is one kernel reads its values.
#include "compiler/codegen/cuda/block_kernel.h"
#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/reduction.h"

StageCode *stage_code(const BlockKernel *k, const Stage *stage) {
  return map_get_pointer(&k->stages, stage);
}

Value value_in_home(const BlockKernel *k, const Hlo *x) {
  const Stage *home = k->loop->homes[x->position];
  const StageCode *code = stage_code(k, home);
  return home->kind == STAGE_STATE && x->opcode != HLO_GET_TUPLE_ELEMENT ? code->next : code->now;
}

Index *index_of_own(const BlockKernel *k, const Hlo *x, int64_t pitch, Affine element) {
  const Ir *ir = k->body.ir;
  const int64_t rows = k->loop->rows;
  if (pitch != WHOLE) {
    element = affine_add(ir, element, pitch * (rows - 1), affine_divide(ir, element, pitch));
    element = affine_add(ir, element, pitch, affine_variable(k->thread.block, rows));
  }
  return index_at_offset(&k->body, hlo_dims(x), element);
}

static Value read_home(Emitter *e, const Hlo *x, const Index *index) {
  const BlockKernel *k = e->context;
  const Ir *ir = e->ir;
  const Stage *home = k->loop->homes[x->position];
  Value base = value_in_home(k, x);
  if (home->room == 0) return base;
  Affine offset = index_offset(e, index, &x->shape.dims);
  if (home->pitch != WHOLE) {
    const Affine outer = affine_divide(ir, offset, home->pitch * k->loop->rows);
    offset = affine_add(ir, offset, -home->pitch, affine_divide(ir, offset, home->pitch));
    offset = affine_add(ir, offset, home->pitch, outer);
  }
  Value value = load_elements(e, hlo_type(x), base, &offset);
  for (int slice = 1; home->kind == STAGE_PRODUCT && slice < home->product.slices; ++slice) {
    offset.constant += home->count;
    value = ir_binary(ir, LLVMFAdd, value, load_elements(e, HLO_F32, base, &offset));
  }
  return value;
}

static Index *same_position(const Emitter *e, const Index *index) {
  Index *copy = index_create(e, index->rank);
  for (int d = 0; d < index->rank; ++d) copy->at[d] = index->at[d];
  return copy;
}

// The element of a part that lies at `starts`, with that spacing, or else `outside`. Where the part
// does not reach, its first position along that dimension is read and ignored, so nothing branches.
static Value overlay(Emitter *e, const Hlo *whole, const Hlo *part, const Index *index,
                     const Affine *starts, const Dims *interior, Value outside) {
  const Ir *ir = e->ir;
  Index *source = same_position(e, index);
  Value is_inside = LLVMConstAllOnes(ir_int_type(ir, 1));
  for (int d = 0; d < index->rank; ++d) {
    const int64_t size = hlo_dim(part, d);
    if (size == hlo_dim(whole, d)) continue;
    const int64_t spacing = interior != NULL && size > 1 ? interior->at[d] + 1 : 1;
    const Affine moved = affine_add(ir, index->at[d], -1, starts[d]);
    Value position = affine_value(ir, &moved);
    Value fits = ir_binary(ir, LLVMAnd, is_below(ir, position, (size - 1) * spacing + 1),
                           is_below(ir, ir_with_int(ir, LLVMURem, position, spacing), 1));
    position = ir_select(ir, fits, ir_with_int(ir, LLVMUDiv, position, spacing), ir_index(ir, 0));
    source->at[d] = affine_variable(position, size);
    is_inside = ir_binary(ir, LLVMAnd, is_inside, fits);
  }
  Value inside = emit_element(e, part, source);
  return outside == NULL ? inside : ir_select(ir, is_inside, inside, outside);
}

static Value compute_overlay(Emitter *e, const Hlo *x, Index *index) {
  Affine *starts = ARENA_ARRAY(e->ir->arena, Affine, index->rank);
  if (x->opcode == HLO_CONCATENATE) {
    const int64_t d = x->dimensions.at[0];
    Value value = NULL;
    for (int k = 0; k < x->operand_count; starts[d].constant += hlo_dim(x->operands[k++], d))
      value = overlay(e, x, x->operands[k], index, starts, NULL, value);
    return value;
  }
  if (x->opcode == HLO_PAD) {
    const HloPadding *padding = x->attributes.padding;
    for (int d = 0; d < index->rank; ++d) starts[d].constant = padding->low.at[d];
    return overlay(e, x, x->operands[0], index, starts, &padding->interior,
                   emit_scalar(e, x->operands[1]));
  }
  const Hlo *update = x->operands[1];
  for (int d = 0; d < index->rank; ++d)
    starts[d] = emit_slice_start(e, x->operands[d + 2], hlo_dim(x, d) - hlo_dim(update, d));
  return overlay(e, x, update, index, starts, NULL, emit_element(e, x->operands[0], index));
}

// The opcode is commutative, so every lane ends with the same value.
static Value reduce_by_warp(Emitter *e, const Hlo *x, const Index *index) {
  const BlockKernel *k = e->context;
  const Ir *ir = e->ir;
  const HloType type = hlo_type(x);
  HloOpcode opcode = HLO_OPCODE_COUNT;
  hlo_is_simple_reducer(x->callees[0], &opcode);
  const Dims sizes = reduced_sizes(x);
  Value initial = emit_scalar(e, x->operands[1]);
  Value own = ir_variable(ir, neutral_value(ir, opcode, type, initial));
  const Loop loop = ir_begin_loop(ir, ir_with_int(ir, LLVMURem, k->thread.in_block, WARP_THREADS),
                                  ir_index(ir, dims_product(sizes)), ir_index(ir, WARP_THREADS));
  const Index *term = index_at_offset(e, sizes, affine_variable(loop.counter, dims_product(sizes)));
  Value element = emit_element(e, x->operands[0], reduced_element_index(e, x, index, term));
  ir_set(ir, own, emit_arithmetic(ir, opcode, type, ir_get(ir, own), element));
  ir_end_loop(ir, loop);
  Value total = ir_get(ir, own);
  for (int mask = WARP_THREADS / 2; mask > 0; mask /= 2)
    total = emit_arithmetic(ir, opcode, type, total, emit_shuffle_xor(ir, total, mask));
  return emit_arithmetic(ir, opcode, type, initial, total);
}

Value intercept_in_block(Emitter *e, const Hlo *x, Index *index) {
  BlockKernel *k = e->context;
  if (k->counters == NULL && x != k->computed && k->loop->homes[x->position] != NULL)
    return read_home(e, x, index);
  switch (x->opcode) {
    case HLO_GET_TUPLE_ELEMENT: {
      const int64_t state = x->attributes.number;
      if (k->counters != NULL && k->counters[state] != NULL) return k->counters[state];
      return emit_element(&k->thread.emitter, k->loop->loop->operands[0]->operands[state],
                          same_position(e, index));
    }
    case HLO_REDUCE:
      return k->loop->homes[x->position]->is_reduced_by_warps ? reduce_by_warp(e, x, index) : NULL;
    case HLO_DOT:
      return emit_contraction_element(e, x, index);
    case HLO_CONCATENATE:
    case HLO_DYNAMIC_UPDATE_SLICE:
    case HLO_PAD:
      return compute_overlay(e, x, index);
    default:
      return NULL;
  }
}
