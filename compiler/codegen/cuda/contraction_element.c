// Integer dots, and convolutions that are depthwise or not f32, as a plain sum in each thread.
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

static void add_product(Emitter *e, const Sum *sum, Value x, Value y) {
  const Ir *ir = e->ir;
  ir_set(ir, sum->total,
         emit_multiply_add(ir, hlo_type(sum->contraction), x, y, ir_get(ir, sum->total)));
  long_sum_count(ir, &sum->runs, 1);
}

static void add_dot_term(Emitter *e, Index *depth, const void *context) {
  const Sum *sum = context;
  Value left = emit_dot_factor(e, sum->contraction, 0, sum->result, depth->at[0]);
  add_product(e, sum, left, emit_dot_factor(e, sum->contraction, 1, sum->result, depth->at[0]));
}

// `tap` is the position in the filter, without its output feature.
static void add_convolution_term(Emitter *e, Index *tap, const void *context) {
  const Sum *sum = context;
  const Ir *ir = e->ir;
  const Hlo *input = sum->contraction->operands[0], *filter = sum->contraction->operands[1];
  const HloConvolution *convolution = sum->contraction->attributes.convolution;
  const HloWindow *window = &convolution->window;
  const int last = tap->rank;
  Index *pixel = index_create(e, last + 1), *weight = index_create(e, last + 1);
  Value is_inside = LLVMConstAllOnes(ir_int_type(ir, 1));
  for (int d = 0; d < window->sizes.count; ++d) {
    const Affine corner =
        affine_scale(ir, sum->result->at[d + 1], window->strides.at[d], -window->pad_low.at[d]);
    const Affine moved = affine_add(ir, corner, window->window_dilation.at[d], tap->at[d]);
    Value position = affine_value(ir, &moved);
    is_inside = ir_binary(ir, LLVMAnd, is_inside, is_below(ir, position, hlo_dim(input, d + 1)));
    pixel->at[d + 1] = affine_variable(position, hlo_dim(input, d + 1));
  }
  for (int d = 0; d < last; ++d) weight->at[d] = tap->at[d];
  weight->at[last] = sum->result->at[last];
  const Affine group =
      affine_divide(ir, weight->at[last], hlo_dim(filter, last) / convolution->feature_groups);
  pixel->at[0] = sum->result->at[0];
  pixel->at[last] = affine_add(ir, tap->at[last - 1], hlo_dim(filter, last - 1), group);
  LLVMBasicBlockRef after = ir_begin_if(ir, is_inside);
  Value x = emit_element(e, input, pixel);
  add_product(e, sum, x, emit_element(e, filter, weight));
  ir_end_if(ir, after);
}

Value emit_contraction_element(Emitter *e, const Hlo *contraction, const Index *index) {
  const Ir *ir = e->ir;
  Sum sum = {.contraction = contraction,
             .result = index,
             .total = ir_variable(ir, LLVMConstNull(ir_register_type(ir, hlo_type(contraction))))};
  const Hlo *right = contraction->operands[1];
  const bool is_dot = contraction->opcode == HLO_DOT;
  const LoopNest terms = scalar_loop_nest(
      is_dot ? dims_select(hlo_dims(right), contraction->attributes.dot->rhs_contracting)
             : dims_slice(hlo_dims(right), 0, hlo_rank(right) - 1));
  sum.runs = long_sum_of_terms(ir, hlo_type(contraction), &sum.total, dims_product(terms.dims));
  emit_loop_nest(e, &terms, NULL, is_dot ? add_dot_term : add_convolution_term, &sum);
  long_sum_end(ir, &sum.runs);
  return ir_get(ir, sum.total);
}
