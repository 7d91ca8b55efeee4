#include "compiler/codegen/attention.h"

#include "compiler/codegen/convert.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/results.h"
#include "compiler/hlo/limits.h"

static const double TAME_LIMIT = 1024;
static const double VANISHING_EXPONENT = -110;  // Its exponential is 0 in f32.

Index *attention_index(const Emitter *e, Affine head, Affine row, Affine column) {
  Index *index = index_create(e, 3);
  index->at[0] = head;
  index->at[1] = row;
  index->at[2] = column;
  return index;
}

Value emit_logits(Emitter *e, const Attention *a, Index *index, Value scores) {
  e->known = a->scores;
  e->known_value = scores;
  return emit_element(e, a->logits, index);
}

static Value is_less(const Ir *ir, Value x, double bound) {
  return ir_compare_float(ir, LLVMRealOLT, x, ir_float_like(ir, x, bound));
}

Value emit_is_tame(const Ir *ir, Value features) {
  return is_less(ir, ir_intrinsic(ir, "llvm.fabs", IR_LIST(features)), TAME_LIMIT);
}

static Value has_term_of_zero(Emitter *e, const Attention *a, Index *index, double score,
                              Value greatest) {
  const Ir *ir = e->ir;
  Value logits = emit_logits(e, a, index, LLVMConstReal(ir_register_type(ir, HLO_F32), score));
  return is_less(ir, ir_binary(ir, LLVMFSub, logits, ir_splat(ir, greatest, ir_lanes(logits))),
                 VANISHING_EXPONENT);
}

Value emit_is_negligible(Emitter *e, const Attention *a, Index *index, Value greatest) {
  // No score of tame features reaches it, however its sum is rounded.
  const double bound = 1.5 * TAME_LIMIT * TAME_LIMIT * (double)a->sizes.depth;
  return has_term_of_zero(e, a, index, bound, greatest);
}

void check_hidden_keys(Emitter *e, const Attention *a, const HiddenKeys *hidden, Affine head,
                       Affine query, Value greatest) {
  const Ir *ir = e->ir;
  LLVMBasicBlockRef after =
      ir_begin_unlikely_if(ir, is_less(ir, greatest, HLO_HIDING_LOGIT - VANISHING_EXPONENT));
  const Loop loop = ir_begin_loop(ir, hidden->begin, hidden->end, ir_index(ir, 1));
  Index *index = attention_index(e, head, query, affine_variable(loop.counter, a->sizes.keys));
  ir_set(ir, hidden->are_negligible,
         ir_binary(ir, LLVMAnd, ir_get(ir, hidden->are_negligible),
                   has_term_of_zero(e, a, index, 0, greatest)));
  ir_end_loop(ir, loop);
  ir_end_if(ir, after);
}

Value emit_all_lanes(const Ir *ir, Value predicates) {
  if (ir_lanes(predicates) == 1) return predicates;
  return ir_intrinsic(ir, "llvm.vector.reduce.and", IR_LIST(predicates));
}

Value emit_needs_blind_sums(const Ir *ir, Value total) {
  return ir_compare_float(ir, LLVMRealUNO, total, total);
}

Value emit_blind_sums(Emitter *e, const Attention *a, Affine head, Affine feature, Value keys) {
  const Ir *ir = e->ir;
  Value zero =
      LLVMConstNull(ir_vector_type(ir_register_type(ir, HLO_F32), affine_lane_count(&feature)));
  Value sums = ir_variable(ir, zero);
  const Loop loop = ir_begin_count_or_fewer(ir, a->sizes.keys, keys);
  Value values =
      emit_element(e, a->values,
                   attention_index(e, head, affine_variable(loop.counter, a->sizes.keys), feature));
  values = emit_convert(ir, values, hlo_type(a->values), HLO_F32);
  ir_set(ir, sums, emit_multiply_add(ir, HLO_F32, zero, values, ir_get(ir, sums)));
  ir_end_loop(ir, loop);
  return ir_get(ir, sums);
}

Value emit_inverse_total(const Ir *ir, const Attention *a, Value total) {
  Value inverse = ir_binary(ir, LLVMFDiv, ir_float_like(ir, total, 1), total);
  if (!a->zeroes_blind_rows) return inverse;
  Value zero = ir_float_like(ir, total, 0);
  return ir_select(ir, ir_compare_float(ir, LLVMRealOGT, total, zero), inverse, zero);
}

// Where a user that only moves or changes elements has the one that x has at `index`.
static Index *index_in_user(const Emitter *e, const Hlo *x, const Hlo *user, const Index *index) {
  Index *moved = index_create(e, hlo_rank(user));
  if (user->opcode == HLO_RESHAPE) {
    index_set_from_offset(e, moved, &user->shape.dims, 0, index_offset(e, index, &x->shape.dims));
    return moved;
  }
  for (int d = 0; d < moved->rank; ++d)
    moved->at[d] = index->at[user->opcode == HLO_TRANSPOSE ? user->dimensions.at[d] : d];
  return moved;
}

static bool reads(const Hlo *user, const Hlo *x) {
  for (int k = 0; k < user->operand_count; ++k) {
    if (user->operands[k] == x) return true;
  }
  return false;
}

void store_average(Emitter *e, const Attention *a, Index *index, Value average,
                   const Value *outputs) {
  const Hlo *x = a->average;
  for (int i = x->position + 1; i < e->body->instructions.count; ++i) {
    const Hlo *user = e->body->instructions.at[i];
    if (!reads(user, x)) continue;
    index = index_in_user(e, x, user, index);
    x = user;
  }
  e->known = a->average;
  e->known_value = average;
  emit_results(e, index, outputs);
}
