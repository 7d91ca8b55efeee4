// Integer dots, and convolutions that are depthwise or not f32, as a plain sum in each thread.
#include "compiler/codegen/convert.h"
#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/long_sum.h"
#include "compiler/codegen/loop_nest.h"

typedef struct Sum {
  const Hlo *contraction;
  const Index *result;
  Value total;
  LongSum runs;
} Sum;

static bool is_padded(const HloWindow *window, int d) {
  return window->pad_low.at[d] != 0 || window->pad_high.at[d] != 0;
}

static void add_product(Emitter *e, const Sum *sum, Value x, Value y, Value counts) {
  const Ir *ir = e->ir;
  Value total = ir_get(ir, sum->total);
  Value added = emit_multiply_add(ir, hlo_type(sum->contraction), x, y, total);
  ir_set(ir, sum->total, LLVMBuildSelect(ir->builder, counts, added, total, ""));
  long_sum_count(ir, &sum->runs, 1);
}

static void add_dot_term(Emitter *e, Index *depth, const void *context) {
  const Sum *sum = context;
  Value left = emit_dot_factor(e, sum->contraction, 0, sum->result, depth->at[0]);
  add_product(e, sum, left, emit_dot_factor(e, sum->contraction, 1, sum->result, depth->at[0]),
              LLVMConstAllOnes(ir_int_type(e->ir, 1)));
}

Index *convolved_pixel(const Emitter *e, const Hlo *convolution, const Index *output,
                       const Index *tap, Affine group, Value *is_inside) {
  const Ir *ir = e->ir;
  const Hlo *input = convolution->operands[0];
  const HloWindow *window = &convolution->attributes.convolution->window;
  const int last = window->sizes.count + 1;
  Index *pixel = index_create(e, last + 1);
  pixel->at[0] = output->at[0];
  for (int d = 0; d < window->sizes.count; ++d) {
    const Affine corner =
        affine_scale(ir, output->at[d + 1], window->strides.at[d], -window->pad_low.at[d]);
    pixel->at[d + 1] = affine_add(ir, corner, window->window_dilation.at[d], tap->at[d]);
    if (!is_padded(window, d)) continue;
    Value position = affine_value(ir, &pixel->at[d + 1]);
    *is_inside = ir_binary(ir, LLVMAnd, *is_inside, is_below(ir, position, hlo_dim(input, d + 1)));
    pixel->at[d + 1] = affine_variable(position, hlo_dim(input, d + 1));
  }
  const int64_t depth = hlo_dim(input, last) / convolution->attributes.convolution->feature_groups;
  pixel->at[last] = affine_add(ir, tap->at[last - 1], depth, group);
  return pixel;
}

// `tap` is the position in the filter, without its output feature. Padding reads the image's edge
// and then drops the product, since a branch would keep the taps' loads from overlapping.
static void add_convolution_term(Emitter *e, Index *tap, const void *context) {
  const Sum *sum = context;
  const Ir *ir = e->ir;
  const Hlo *x = sum->contraction, *input = x->operands[0], *filter = x->operands[1];
  const HloConvolution *convolution = x->attributes.convolution;
  const int last = tap->rank;
  Index *weight = index_create(e, last + 1);
  for (int d = 0; d < last; ++d) weight->at[d] = tap->at[d];
  weight->at[last] = sum->result->at[last];
  const Affine group =
      affine_divide(ir, weight->at[last], hlo_dim(filter, last) / convolution->feature_groups);
  Value is_inside = LLVMConstAllOnes(ir_int_type(ir, 1));
  Index *pixel = convolved_pixel(e, x, sum->result, tap, group, &is_inside);
  for (int d = 1; d < last; ++d) {
    if (!is_padded(&convolution->window, d - 1)) continue;
    Value position = affine_value(ir, &pixel->at[d]), edge = ir_index(ir, hlo_dim(input, d) - 1);
    pixel->at[d] =
        affine_variable(ir_intrinsic(ir, "llvm.umin", IR_LIST(position, edge)), hlo_dim(input, d));
  }
  Value factor = emit_convert(ir, emit_element(e, input, pixel), hlo_type(input), hlo_type(x));
  add_product(e, sum, factor,
              emit_convert(ir, emit_element(e, filter, weight), hlo_type(filter), hlo_type(x)),
              is_inside);
}

Value emit_contraction_element(Emitter *e, const Hlo *contraction, const Index *index) {
  const Ir *ir = e->ir;
  Value zero = LLVMConstNull(ir_register_type(ir, hlo_type(contraction)));
  Sum sum = {.contraction = contraction,
             .result = index,
             .total = ir_variable(ir, ir_splat(ir, zero, index_lanes(index)))};
  const Hlo *right = contraction->operands[1];
  const bool is_dot = contraction->opcode == HLO_DOT;
  const LoopNest terms = scalar_loop_nest(
      is_dot ? dims_select(hlo_dims(right), contraction->attributes.dot->rhs_contracting)
             : dims_slice(hlo_dims(right), 0, hlo_rank(right) - 1));
  sum.runs = long_sum_of_terms(ir, hlo_type(contraction), &sum.total, dims_product(terms.dims));
  if (!is_dot && dims_product(terms.dims) <= MOST_UNROLLED_TAPS) {
    emit_unrolled(e, terms.dims, add_convolution_term, &sum);
  } else {
    emit_loop_nest(e, &terms, NULL, is_dot ? add_dot_term : add_convolution_term, &sum);
  }
  long_sum_end(ir, &sum.runs);
  return ir_get(ir, sum.total);
}

Value emit_after_sums(Emitter *e, const Hlo *contraction, Affine offset, Value sums) {
  e->known = contraction;
  e->known_value = sums;
  return emit_element(e, e->body->root, index_at_offset(e, hlo_dims(e->body->root), offset));
}
