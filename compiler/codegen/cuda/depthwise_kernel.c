// A thread computes a strip of neighbouring pixels for a few channels. It has no loops or branches,
// so all its loads overlap, and LLVM shares those that neighbouring windows have in common.
#include "compiler/codegen/cuda/kernels.h"

void emit_depthwise(GpuCode *code) {
  const Ir *ir = code->ir;
  const Depthwise *d = &code->kernel->as.depthwise;
  const Hlo *x = d->convolution, *root = code->kernel->body->root;
  const int last = hlo_rank(x) - 1;
  Dims dims = hlo_dims(x);
  dims.at[last] /= d->lanes;
  dims.at[last - 1] /= d->strip;
  Thread thread = begin_kernel(code, dims_product(dims));
  Emitter *e = &thread.emitter;
  return_unless(ir, is_below(ir, thread.number, dims_product(dims)));
  Index *first = index_create(e, dims.count);
  Value number = thread.number;
  for (int k = last; k >= 0; --k) first->at[k] = affine_take_digit(ir, &number, dims.at[k]);
  first->at[last] = affine_add(ir, affine_lanes(d->lanes), d->lanes, first->at[last]);
  Value values[MOST_STRIP_PIXELS];
  Affine offsets[MOST_STRIP_PIXELS];
  for (int i = 0; i < d->strip; ++i) {
    Index *index = index_create(e, dims.count);
    for (int k = 0; k <= last; ++k) index->at[k] = first->at[k];
    index->at[last - 1] = affine_scale(ir, first->at[last - 1], d->strip, i);
    offsets[i] = index_offset(e, index, &x->shape.dims);
    values[i] = emit_after_sums(e, x, offsets[i], emit_contraction_element(e, x, index));
  }
  for (int i = 0; i < d->strip; ++i)
    store_elements(e, hlo_type(root), thread.outputs[0], &offsets[i], values[i]);
  end_kernel(code, &thread);
}
