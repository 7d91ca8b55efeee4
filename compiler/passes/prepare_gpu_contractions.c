// Gives each dot and convolution the form that its GPU kernel takes. A convolution of single pixels
// is a dot. cuDNN wants OHWI filters and the same padding on both sides, and kiln's kernel for
// tensor cores reads weights fastest where their terms are adjacent.
#include "compiler/hlo/library_call.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/support/integer.h"

static bool is_pointwise(const HloConvolution *convolution) {
  const HloWindow *window = &convolution->window;
  return convolution->feature_groups == 1 && dims_all_equal(window->sizes, 1) &&
         dims_all_equal(window->strides, 1) && dims_all_equal(window->pad_low, 0) &&
         dims_all_equal(window->pad_high, 0);
}

static Hlo *as_dot(HloBuilder *b, const Hlo *x) {
  const int64_t depth = hlo_dim(x->operands[0], -1), columns = hlo_dim(x, -1);
  Hlo *pixels = hlo_reshape(b, x->operands[0], DIMS(hlo_element_count(x) / columns, depth));
  Hlo *product = hlo_matmul(b, pixels, hlo_reshape(b, x->operands[1], DIMS(depth, columns)));
  return hlo_reshape(b, product, hlo_dims(x));
}

static bool suits_cudnn(const Hlo *x) {
  const HloWindow *window = &x->attributes.convolution->window;
  double padded = (double)hlo_dim(x, 0) * (double)hlo_dim(x->operands[0], -1);
  for (int d = 0; d < window->sizes.count; d++) {
    if (max_int(window->strides.at[d], window->window_dilation.at[d]) > INT16_MAX) return false;
    padded *=
        (double)(window->pad_low.at[d] + hlo_dim(x->operands[0], d + 1) + window->pad_high.at[d]);
  }
  return hlo_type(x->operands[0]) == HLO_F32 && !hlo_is_depthwise(x) && padded <= INT32_MAX;
}

// What the window cannot keep becomes a pad, and so does padding that a whole window fits in.
static Hlo *pad_symmetrically(HloBuilder *b, Hlo *input, HloWindow *window) {
  Dims zeros = dims_filled(hlo_rank(input), 0), low = zeros, high = zeros;
  for (int d = 0; d < window->sizes.count; d++) {
    const int64_t before = window->pad_low.at[d], after = window->pad_high.at[d];
    const int64_t size = hlo_dim(input, d + 1), count = hlo_window_output_size(window, d, size);
    const int64_t reach = (window->sizes.at[d] - 1) * window->window_dilation.at[d];
    window->pad_high.at[d] = before;
    if (before <= reach && hlo_window_output_size(window, d, size) == count) continue;
    const int64_t kept = min_int(reach, min_int(before, after));
    window->pad_low.at[d] = window->pad_high.at[d] = kept;
    low.at[d + 1] = before - kept;
    high.at[d + 1] = after - kept;
  }
  return hlo_pad(b, input, hlo_scalar(b, HLO_F32, 0), low, high, zeros);
}

static bool has_narrow_constant_weights(const Hlo *x) {
  const Hlo *weights = x->operands[1];
  if (weights->opcode == HLO_RESHAPE) weights = weights->operands[0];
  return hlo_type_widened(hlo_type(weights)) != hlo_type(weights) &&
         weights->opcode == HLO_CONSTANT;
}

static Hlo *prepare_convolution(HloBuilder *b, const Hlo *x, const Gpu *gpu) {
  HloConvolution convolution = *x->attributes.convolution;
  if (is_pointwise(&convolution)) return as_dot(b, x);
  convolution.is_library_call = suits_cudnn(x) && hlo_is_for_library(x, gpu->prefers_libraries);
  if (hlo_is_depthwise(x) || !(convolution.is_library_call || has_narrow_constant_weights(x)))
    return NULL;
  const int last = hlo_rank(x) - 1;
  const Dims outputs_first = dims_insert(dims_range(0, last), 0, last);
  convolution.kernel_layout = dims_inverse(outputs_first);
  Hlo *input = x->operands[0];
  if (convolution.is_library_call) input = pad_symmetrically(b, input, &convolution.window);
  return hlo_convolution(b, input, hlo_transpose(b, x->operands[1], outputs_first), &convolution);
}

static Hlo *prepare_convolutions(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_CONVOLUTION || hlo_element_count(x) == 0) return NULL;
  return prepare_convolution(rewriter->builder, x, rewriter->context);
}

static Hlo *prepare_dots(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_DOT || !has_narrow_constant_weights(x)) return NULL;
  HloDotDims dims = *x->attributes.dot;
  const int last = hlo_rank(x) - 1;
  if (dims.rhs_contracting.at[0] == last) return NULL;
  dims.rhs_contracting = DIMS(last);
  const Dims order = dims_concat(dims.rhs_batch, DIMS(last, last - 1));
  HloBuilder *b = rewriter->builder;
  return hlo_dot(b, x->operands[0], hlo_transpose(b, x->operands[1], order), &dims);
}

bool prepare_gpu_contractions(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  const bool changed =
      hlo_rewrite_module(module, prepare_convolutions, (void *)&device->gpu, diagnostics);
  return hlo_rewrite_module(module, prepare_dots, NULL, diagnostics) || changed;
}
