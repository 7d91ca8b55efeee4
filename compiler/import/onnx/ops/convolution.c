// Convolutions. They stay channels first: the passes choose the layouts.
#include "compiler/import/nn/convolution.h"

#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/normalisation.h"
#include "compiler/import/nn/window.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/onnx/ops/sliding.h"
#include "compiler/support/integer.h"

Hlo *onnx_convolve(OnnxOp *op, Hlo *x, Hlo *filter) {
  HloWindow window = onnx_window(op, x, filter);
  if (!onnx_check_window_fits(op, &window, x)) return x;
  return nn_convolve_channels_first(op->builder, x, filter, &window, onnx_attr_int(op, "group", 1));
}

static Hlo *with_bias(OnnxOp *op, int index, Hlo *y) {
  Hlo *bias = onnx_layer_parameter(op, index, DIMS(hlo_dim(y, 1)), y);
  return bias ? nn_add_bias(op->builder, y, bias, 1) : y;
}

static Hlo *convolution(OnnxOp *op) {
  return with_bias(op, 2, onnx_convolve(op, onnx_real_input(op, 0), onnx_real_input(op, 1)));
}

static void lower_convolution(OnnxOp *op) { onnx_set_output(op, 0, convolution(op)); }

static void lower_fused_convolution(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *y = convolution(op), *addend = onnx_layer_parameter(op, 3, hlo_dims(y), y);
  if (addend) y = hlo_add(b, y, addend);
  const char *name = onnx_attr_string(op, "activation", "");
  const float *values;
  int count = onnx_attr_float_list(op, "activation_params", &values);
  if (!strcmp(name, "Clip")) {
    if (!nn_check(b, count == 2, "Clip takes two activation_params")) return;
    y = hlo_clamp(b, hlo_like(b, y, values[0]), y, hlo_like(b, y, values[1]));
  } else if (*name) {
    OnnxActivationParameters parameters = {values, count > 1 ? values + 1 : NULL, count > 0,
                                           count > 1};
    y = nn_activate(b, onnx_named_activation(op, name, &parameters), y);
  }
  onnx_set_output(op, 0, y);
}

// Sets the window's padding to what is cropped from the full result. Where the result must be
// larger than that, it grows at the far end.
static void choose_cropping(OnnxOp *op, const Hlo *x, HloWindow *window) {
  HloBuilder *b = op->builder;
  int sides = hlo_rank(x) - 2;
  OnnxAutoPad auto_pad = onnx_auto_pad(op);
  Dims extra = onnx_sized_attr(op, "output_padding", sides, 0);
  Dims shape = onnx_attr_ints(op, "output_shape", NO_DIMS);
  if (shape.count == sides + 2) shape = dims_slice(shape, 2, shape.count);
  nn_check(b, shape.count == 0 || shape.count == sides, "output_shape must have %d values", sides);
  for (int i = 0, d = 2; i < sides; i++, d++) {
    int64_t stride = window->strides.at[d], size = hlo_dim(x, d);
    if (!nn_check(
            b, extra.at[i] >= 0 && extra.at[i] < max_int(stride, window->window_dilation.at[d]),
            "output_padding must be less than the stride or the dilation, and not negative") ||
        !nn_check(b, size > 0 && size <= INT32_MAX, "dimension %d cannot have size %lld", d,
                  (long long)size)) {
      return;
    }
    if (!nn_check(b, shape.count == 0 || !sized_dimension(x, d),
                  "output_shape needs an input of fixed sizes"))
      return;
    int64_t full = (size - 1) * stride + nn_window_extent(window, d);
    int64_t wanted = full + extra.at[i] - window->pad_low.at[d] - window->pad_high.at[d];
    bool is_automatic = shape.count > 0 || auto_pad >= ONNX_SAME_UPPER;
    if (is_automatic) wanted = shape.count > 0 ? shape.at[i] : size * stride;
    if (!nn_check(b, wanted > 0 && wanted <= INT32_MAX,
                  "dimension %d of the output cannot have size %lld", d, (long long)wanted)) {
      return;
    }
    if (is_automatic) {
      int64_t total = max_int(full + extra.at[i] - wanted, 0);
      window->pad_low.at[d] = (total + (auto_pad != ONNX_SAME_UPPER)) / 2;
    }
    window->pad_high.at[d] = full - wanted - window->pad_low.at[d];
  }
}

static void lower_transposed_convolution(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_real_input(op, 0), *filter = onnx_real_input(op, 1);
  HloWindow window = onnx_window_as_given(op, x, filter);
  if (hlo_failed(b)) return;
  choose_cropping(op, x, &window);
  Hlo *y =
      nn_convolve_transposed_channels_first(b, x, filter, &window, onnx_attr_int(op, "group", 1));
  onnx_set_output(op, 0, with_bias(op, 2, y));
}

static void lower_causal_convolution(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_wide_input(op, 0);
  int64_t channels = hlo_dim(x, 1), length = hlo_dim(x, 2), taps = hlo_dim(onnx_input(op, 1), 2);
  Hlo *filter = onnx_layer_parameter(op, 1, DIMS(channels, 1, taps), x);
  // One tap has no spacing, however large that is said to be.
  int64_t dilation = onnx_attr_int(op, "dilation", 1);
  if (taps == 1) dilation = min_int(dilation, 1);
  HloWindow window = nn_window(b, DIMS(1, 1, taps), DIMS(1, 1, 1), DIMS(1, 1, dilation));
  if (!onnx_check_rank(op, "the input", x, 3)) return;
  Dims state = DIMS(hlo_dim(x, 0), channels, nn_window_extent(&window, 2) - 1);
  Hlo *past = onnx_layer_parameter(op, 3, state, x);
  Hlo *all = hlo_concatenate(b, HLO_LIST(past ? past : hlo_full(b, hlo_type(x), state, 0), x), 2);
  Hlo *y = hlo_element_count(x) ? nn_convolve_channels_first(b, all, filter, &window, channels) : x;
  y = with_bias(op, 2, y);
  if (onnx_attr_choice(op, "activation", "none silu swish")) {
    y = nn_activate(b, (NnActivation){NN_SWISH, .slope = 1}, y);
  }
  onnx_set_narrowed_output(op, 0, y);
  onnx_set_narrowed_output(op, 1, hlo_slice_in_dim(b, all, 2, length, length + state.at[2]));
}

static const OnnxLowering LOWERINGS[] = {
    {"CausalConvWithState", lower_causal_convolution, .since = 27, .inputs = {2, 4},
     .attributes = "activation dilation"},
    {"Conv", lower_convolution, .inputs = {2, 3}, .attributes = ONNX_CONVOLUTION_ATTRIBUTES},
    {"ConvTranspose", lower_transposed_convolution, .inputs = {2, 3},
     .attributes = ONNX_CONVOLUTION_ATTRIBUTES " output_padding output_shape"},
};

const OnnxFamily onnx_convolution_family = {"Convolutions", LOWERINGS, COUNT_OF(LOWERINGS), NULL};

static const OnnxLowering RUNTIME_LOWERINGS[] = {
    {"FusedConv", lower_fused_convolution, .inputs = {2, 4},
     .attributes = ONNX_CONVOLUTION_ATTRIBUTES " activation activation_params"},
};

const OnnxFamily onnx_runtime_convolution_family = {"ONNX Runtime's convolutions",
                                                    RUNTIME_LOWERINGS, COUNT_OF(RUNTIME_LOWERINGS),
                                                    ONNX_RUNTIME_DOMAIN};
