#include "compiler/codegen/cuda/library_thunks.h"

#include "compiler/hlo/library_call.h"
#include "compiler/hlo/precision.h"
#include "compiler/hlo/view.h"

// The pitches are those of a dense array, or of one whose fused transpose left it dense one way.
static KilnMatrixLayout layout_of(const Hlo *matrices, bool is_transposed) {
  const Dims pitches = hlo_strided_view(matrices).pitches;
  const int row = pitches.count - (is_transposed ? 1 : 2), column = 2 * pitches.count - 3 - row;
  const int64_t rows = hlo_dim(matrices, row), columns = hlo_dim(matrices, column);
  const int64_t batch_step = pitches.count > 2 ? pitches.at[0] : 0;
  if (columns == 1 || pitches.at[column] == 1) {
    return (KilnMatrixLayout){false, rows == 1 ? columns : pitches.at[row], batch_step};
  }
  return (KilnMatrixLayout){true, pitches.at[column], batch_step};
}

static int64_t operand_number(const Hlo *x) { return hlo_strided_view(x).base->attributes.number; }

static KilnFactors factors_of(const Hlo *dot) {
  switch (hlo_type(dot->operands[0])) {
    case HLO_BF16:
      return KILN_FACTORS_BF16;
    case HLO_F16:
      return KILN_FACTORS_F16;
    case HLO_F64:
      return KILN_FACTORS_F64;
    default:
      return hlo_allows_tf32(dot) ? KILN_FACTORS_TF32 : KILN_FACTORS_F32;
  }
}

static Dims describe_gemm(const Step *step, const Hlo *dot, KilnThunk *thunk) {
  const HloDotDims *dims = dot->attributes.dot;
  const Hlo *left = dot->operands[0], *right = dot->operands[1];
  const int last = hlo_rank(dot) - 1;
  thunk->kind = KILN_THUNK_GEMM;
  thunk->as.gemm = (KilnGemm){.factors = factors_of(dot),
                              .batches = hlo_dim(dot, -3),
                              .rows = hlo_dim(dot, -2),
                              .depth = hlo_dim(left, dims->lhs_contracting.at[0]),
                              .columns = hlo_dim(dot, -1),
                              .left = layout_of(left, dims->lhs_contracting.at[0] != last),
                              .right = layout_of(right, dims->rhs_contracting.at[0] == last)};
  return DIMS(operand_number(left), operand_number(right), step->inputs.count);
}

// From channels last to cuDNN's order. A line becomes an image of one row.
static void copy_sizes(const Hlo *x, int32_t *sizes) {
  const int spatial = hlo_rank(x) - 2, added = spatial == 1;
  sizes[0] = (int32_t)hlo_dim(x, 0);
  sizes[1] = (int32_t)hlo_dim(x, -1);
  sizes[2] = 1;
  for (int d = 0; d < spatial; ++d) sizes[2 + added + d] = (int32_t)hlo_dim(x, d + 1);
}

static Dims describe_convolution(const Step *step, const Hlo *x, KilnThunk *thunk) {
  const HloWindow *window = &x->attributes.convolution->window;
  const int added = window->sizes.count == 1;
  KilnConvolution *c = &thunk->as.convolution;
  thunk->kind = KILN_THUNK_CONVOLUTION;
  c->rank = hlo_rank(x) + added;
  c->groups = (int32_t)x->attributes.convolution->feature_groups;
  c->allows_tf32 = hlo_allows_tf32(x);
  copy_sizes(x->operands[0], c->input);
  copy_sizes(x->operands[1], c->filter);
  copy_sizes(x, c->output);
  c->strides[0] = c->dilations[0] = 1;
  for (int d = 0; d < window->sizes.count; ++d) {
    c->padding[added + d] = (int32_t)window->pad_low.at[d];
    c->strides[added + d] = (int32_t)window->strides.at[d];
    c->dilations[added + d] = (int32_t)window->window_dilation.at[d];
  }
  return DIMS(operand_number(x->operands[0]), operand_number(x->operands[1]), step->inputs.count);
}

static Dims describe_batch_norm(const Hlo *x, KilnThunk *thunk) {
  const BatchNormImages images = hlo_batch_norm_images(x);
  thunk->as.batch_norm = (KilnBatchNorm){.is_double = hlo_type(x->operands[0]) == HLO_F64,
                                         .has_channels_last = images.has_channels_last,
                                         .batch = (int32_t)images.batch,
                                         .channels = (int32_t)images.channels,
                                         .pixels = (int32_t)images.pixels,
                                         .epsilon = x->attributes.batch_norm.epsilon};
  if (x->opcode == HLO_BATCH_NORM_GRAD) {
    thunk->kind = KILN_THUNK_BATCH_NORM_BACKWARD;
    return DIMS(0, 1, 2, 8, 4, 5, 6, 7);  // The scratch stands in for the variance.
  }
  thunk->kind = x->opcode == HLO_BATCH_NORM_TRAINING ? KILN_THUNK_BATCH_NORM_TRAINING
                                                     : KILN_THUNK_BATCH_NORM_INFERENCE;
  return dims_range(0, 6);
}

Dims describe_library_call(const Step *step, KilnThunk *thunk) {
  const Hlo *call = step->kernel->as.instruction;
  if (call->opcode == HLO_DOT) return describe_gemm(step, call, thunk);
  return call->opcode == HLO_CONVOLUTION ? describe_convolution(step, call, thunk)
                                         : describe_batch_norm(call, thunk);
}
