// States what a back end may rely on, and refuses a module that the passes could not bring to it.
#include "compiler/hlo/library_call.h"
#include "compiler/hlo/routine.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

static bool has_canonical_type(const Hlo *x) {
  return hlo_type(x) == HLO_F32 || hlo_type(x) == HLO_F64 ||
         hlo_type_is(hlo_type(x), HLO_KIND_INTEGER);
}

// [M,K] by [K,N], or a batch of them. Either side may have its last two dimensions swapped.
static bool is_canonical_dot(const Hlo *x) {
  const HloDotDims *dims = x->attributes.dot;
  int rank = hlo_rank(x);
  return has_canonical_type(x) && (rank == 2 || rank == 3) && hlo_rank(x->operands[0]) == rank &&
         hlo_rank(x->operands[1]) == rank && dims_equal(dims->lhs_batch, dims_range(0, rank - 2)) &&
         dims_equal(dims->rhs_batch, dims->lhs_batch) && hlo_dim(x, -1) > 1 &&
         hlo_dim(x->operands[0], dims->lhs_contracting.at[0]) > 1;
}

static bool is_plain_window(const HloWindow *window, int64_t most_last_padding) {
  int last = window->sizes.count - 1;
  return dims_all_equal(window->base_dilation, 1) && !dims_any_negative(window->pad_low) &&
         !dims_any_negative(window->pad_high) &&
         (last < 0 || (window->pad_low.at[last] <= most_last_padding &&
                       window->pad_high.at[last] <= most_last_padding));
}

static bool is_canonical_convolution(const Hlo *x) {
  const HloConvolution *convolution = x->attributes.convolution;
  int64_t groups = convolution->feature_groups;
  bool has_multiplier = groups > 1 && hlo_dim(x->operands[1], -2) == 1 && groups != hlo_dim(x, -1);
  return has_canonical_type(x) && hlo_rank(x) >= 3 && has_identity_layouts(convolution) &&
         convolution->batch_groups == 1 && !has_multiplier &&
         is_plain_window(&convolution->window, MAX_ROW_PADDING);
}

static bool has_canonical_operands(const Hlo *x) {
  if (x->opcode == HLO_TUPLE_OP || x->opcode == HLO_GET_TUPLE_ELEMENT) return true;
  for (int k = 0; k < x->operand_count; k++) {
    const Hlo *operand = x->operands[k];
    if (hlo_type(operand) == HLO_TUPLE ? !hlo_is_control_flow(x) || operand->opcode != HLO_TUPLE_OP
                                       : hlo_element_count(operand) == 0) {
      return false;
    }
  }
  return true;
}

static bool is_canonical(const Hlo *x) {
  if (!has_canonical_operands(x)) return false;
  if (hlo_is_linear_algebra(x)) return hlo_has_routine(x);
  switch (x->opcode) {
    case HLO_BATCH_NORM_GRAD:
    case HLO_BATCH_NORM_INFERENCE:
    case HLO_BATCH_NORM_TRAINING:
    case HLO_CALL:
    case HLO_COPY:
    case HLO_FFT:
    case HLO_MAP:
    case HLO_SELECT_AND_SCATTER:
      return false;
    case HLO_CONVOLUTION:
      return is_canonical_convolution(x);
    case HLO_DOT:
      return is_canonical_dot(x);
    case HLO_PAD:
      return only_adds(x->attributes.padding);
    case HLO_REDUCE_WINDOW:
      return is_plain_window(x->attributes.window, 0);
    default:
      return true;
  }
}

static Hlo *check(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  if (!is_canonical(x)) {
    return hlo_fail(b, "this form of it, giving %s, is not supported",
                    hlo_shape_string(b->arena, &x->shape));
  }
  if (x->callee_count == 0 || hlo_is_control_flow(x)) return NULL;
  const Hlo *inner = first_non_scalar(x->callees[0]);
  if (inner == NULL) return NULL;
  return hlo_fail(
      b, "its computation has a %s of %s, but only elementwise operations on scalars are supported",
      hlo_opcode_name(inner->opcode), hlo_shape_string(b->arena, &inner->shape));
}

static Hlo *check_unless_for_cudnn(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode == HLO_FFT_STEP) return hlo_fail(rewriter->builder, "only a CPU has fft-step");
  return hlo_is_batch_norm(x) ? NULL : check(rewriter, x);
}

bool check_canonical(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, device->kind == DEVICE_GPU ? check_unless_for_cudnn : check,
                            NULL, diagnostics);
}
