#include "compiler/codegen/results.h"

#include "compiler/codegen/convert.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/reduction.h"
#include "compiler/hlo/view.h"

const HloShape *result_shape(const Hlo *x, int result) {
  return hlo_type(x) == HLO_TUPLE ? &x->shape.elements[result] : &x->shape;
}

int result_count(const Hlo *root) {
  return hlo_type(root) == HLO_TUPLE ? root->shape.element_count : 1;
}

static void store_results(Emitter *e, Index *index, const Value *results, const Value *outputs) {
  const Hlo *root = e->body->root;
  const Affine offset = index_offset(e, index, &result_shape(root, 0)->dims);
  for (int i = 0; i < result_count(root); ++i) {
    store_elements(e, result_shape(root, i)->type, outputs[i], &offset, results[i]);
  }
}

void emit_results(Emitter *e, Index *index, const Value *outputs) {
  const Hlo *root = e->body->root;
  Value *results = ARENA_ARRAY(e->ir->arena, Value, result_count(root));
  if (hlo_is_reduction(root)) {
    emit_reduction(e, root, index, results);
  } else {
    results[0] = emit_element(e, root, index);
  }
  store_results(e, index, results, outputs);
}

Dims prefix_rows(const Hlo *prefix) {
  Dims rows = hlo_dims(prefix->operands[0]);
  rows.at[prefix->dimensions.at[0]] = 1;
  return rows;
}

// What follows a reduce-prefix in its kernel is elementwise, so it reads only this position.
static void store_prefix(Emitter *e, Index *index, const Value *results, const void *outputs) {
  if (e->known == e->body->root) {
    store_results(e, index, results, outputs);
    return;
  }
  e->known_value = results[0];
  emit_results(e, index, outputs);
}

void emit_prefix_results(Emitter *e, const Hlo *prefix, const Index *row, const Value *outputs) {
  e->known = prefix;
  emit_prefixes(e, prefix, row, store_prefix, (const void *)outputs);
}

Value emit_scatter_start(Emitter *e, const Hlo *scatter, const Index *update, Index *start) {
  const Ir *ir = e->ir;
  const Hlo *indices = scatter->operands[1];
  const HloIndexing *indexing = scatter->attributes.indexing;
  const Dims kept = dims_complement(hlo_rank(scatter), indexing->collapsed_dims);
  const Dims sizes = dims_select(hlo_dims(scatter->operands[2]), indexing->window_dims);
  Value fits = LLVMConstAllOnes(ir_int_type(ir, 1));
  for (int i = 0; i < indexing->index_map.count; ++i) {
    const int64_t d = indexing->index_map.at[i];
    const int in_window = dims_find(kept, d);
    const int64_t most = hlo_dim(scatter, d) - (in_window >= 0 ? sizes.at[in_window] : 1);
    Value wide = emit_convert(ir, emit_window_start(e, indexing, indices, update, i),
                              hlo_type(indices), HLO_U64);
    fits = ir_binary(ir, LLVMAnd, fits,
                     ir_compare_int(ir, LLVMIntULE, wide, ir_int_like(ir, wide, most)));
    start->at[d] =
        affine_variable(LLVMBuildIntCast2(ir->builder, wide, ir->index_type, false, ""), most + 1);
  }
  return fits;
}

Affine scatter_offset(const Emitter *e, const Hlo *scatter, const Index *update,
                      const Index *start) {
  const Dims *dims = &scatter->shape.dims;
  const Index *in_window = index_in_window(e, scatter->attributes.indexing, dims->count, update);
  return affine_add(e->ir, index_offset(e, start, dims), 1, index_offset(e, in_window, dims));
}

void emit_scatter_update(Emitter *e, const Hlo *scatter, Index *update, Value result,
                         const Affine *offset) {
  Value operands[2] = {load_elements(e, hlo_type(scatter), result, offset)};
  operands[1] = emit_element(e, scatter->operands[2], update);
  Value combined = NULL;
  emit_scalar_computation(e->ir, scatter->callees[0], operands, &combined);
  store_elements(e, hlo_type(scatter), result, offset, combined);
}
