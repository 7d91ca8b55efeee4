#include "compiler/import/nn/convolution.h"

#include "compiler/import/nn/check.h"
#include "compiler/import/nn/window.h"

// The forward convolution, channels last.
typedef struct Geometry {
  Dims input, output;
  Dims filter;       // (spatial..., input channels of one group, output channels)
  HloWindow window;  // Over every dimension.
  int64_t groups;
} Geometry;

static Dims spatial(Dims dims) { return dims_slice(dims, 1, dims.count - 1); }

static Dims around(int64_t first, Dims middle, int64_t last) {
  return dims_concat(dims_insert(middle, 0, first), DIMS(last));
}

static bool leaves_alone(const HloWindow *window, int d) {
  return window->strides.at[d] == 1 && window->window_dilation.at[d] == 1 &&
         window->pad_low.at[d] == 0 && window->pad_high.at[d] == 0;
}

static void group_channels(HloBuilder *b, bool is_depthwise, Geometry *g) {
  int last = g->input.count - 1;
  int64_t channels = g->input.at[last], *inputs = &g->filter.at[last - 1];
  int64_t *outputs = &g->filter.at[last];
  if (is_depthwise && *inputs == channels && channels > 0) {
    *outputs *= channels;
    *inputs = 1;
  } else if (*inputs != channels && (is_depthwise || !*inputs || !channels || channels % *inputs)) {
    hlo_fail(b, "an input of %lld channels does not fit a filter for %lld", (long long)channels,
             (long long)*inputs);
    return;
  }
  g->groups = channels ? channels / *inputs : 1;
  if (*outputs % g->groups) {
    hlo_fail(b, "%lld output channels do not divide into %lld groups", (long long)*outputs,
             (long long)g->groups);
  }
}

Dims nn_filter_window_sizes(Dims filter) {
  return around(1, dims_slice(filter, 0, filter.count - 2), 1);
}

static bool find_geometry(HloBuilder *b, Dims input, Dims filter, const NnConvolution *convolution,
                          Geometry *g) {
  int rank = input.count;
  if (!nn_check(b, rank >= 2 && filter.count == rank, "the filter must have rank %d", rank))
    return false;
  *g = (Geometry){.input = input, .filter = filter, .window = convolution->window};
  group_channels(b, convolution->is_depthwise, g);
  if (!leaves_alone(&g->window, 0) || !leaves_alone(&g->window, rank - 1)) {
    hlo_fail(b, "the batch and the channels cannot have strides, dilations or padding");
  }
  g->output = nn_window_output(&g->window, input);
  g->output.at[rank - 1] = g->filter.at[rank - 1];
  return !hlo_failed(b);
}

static HloConvolution plain_convolution(const HloWindow *w, int64_t feature_groups) {
  Dims identity = dims_range(0, w->sizes.count);
  HloWindow window = {spatial(w->sizes),    spatial(w->strides),       spatial(w->pad_low),
                      spatial(w->pad_high), spatial(w->base_dilation), spatial(w->window_dilation)};
  return (HloConvolution){identity, identity, identity, window, feature_groups, 1, false};
}

Hlo *nn_convolve(HloBuilder *b, Hlo *x, Hlo *filter, const NnConvolution *convolution) {
  Geometry g;
  if (!find_geometry(b, hlo_dims(x), hlo_dims(filter), convolution, &g)) return x;
  HloConvolution plain = plain_convolution(&g.window, g.groups);
  return hlo_at_default_precision(hlo_convolution(b, x, hlo_reshape(b, filter, g.filter), &plain));
}

// Within each group, swaps the filter's input and output channels, and mirrors it.
static Hlo *transpose_filter(HloBuilder *b, Hlo *filter, const Geometry *g) {
  int n = g->filter.count - 2;
  Dims taps = dims_slice(g->filter, 0, n), tap_dimensions = dims_range(0, n);
  int64_t inputs = g->filter.at[n], outputs = g->filter.at[n + 1] / g->groups;
  filter = hlo_reshape(b, filter, dims_concat(taps, DIMS(inputs, g->groups, outputs)));
  filter = hlo_transpose(b, filter, dims_concat(tap_dimensions, DIMS(n + 2, n + 1, n)));
  filter = hlo_reshape(b, filter, dims_concat(taps, DIMS(outputs, g->groups * inputs)));
  return hlo_reverse(b, filter, tap_dimensions);
}

Hlo *nn_convolve_transposed(HloBuilder *b, Hlo *y, Hlo *filter, Dims input,
                            const NnConvolution *convolution) {
  Geometry g;
  if (!find_geometry(b, input, hlo_dims(filter), convolution, &g)) return y;
  nn_check_gradient(b, y, g.output);
  HloWindow window = nn_transposed_window(&g.window, input);
  HloConvolution plain = plain_convolution(&window, g.groups);
  return hlo_at_default_precision(hlo_convolution(b, y, transpose_filter(b, filter, &g), &plain));
}

// The gradient slides over the input as a filter would, and the batch is what is summed.
static Hlo *filter_gradient(HloBuilder *b, Hlo *x, Hlo *dy, const Geometry *g) {
  int last = g->input.count - 1;
  HloWindow window = g->window;
  window.sizes = g->output;
  window.strides = g->window.window_dilation;
  window.window_dilation = g->window.strides;
  for (int d = 1; d < last; d++) {
    int64_t reach = (g->filter.at[d - 1] - 1) * window.strides.at[d] +
                    (window.sizes.at[d] - 1) * window.window_dilation.at[d] + 1;
    window.pad_high.at[d] = reach - g->input.at[d] - window.pad_low.at[d];
  }
  HloConvolution convolution = plain_convolution(&window, 1);
  convolution.batch_groups = g->groups;
  convolution.input_layout = around(last, dims_range(1, last), 0);
  convolution.kernel_layout = dims_concat(dims_range(1, last), DIMS(0, last));
  convolution.output_layout = around(last - 1, dims_range(0, last - 1), last);
  return hlo_at_default_precision(hlo_convolution(b, x, dy, &convolution));
}

Hlo *nn_filter_gradient(HloBuilder *b, Hlo *x, Hlo *dy, Dims filter,
                        const NnConvolution *convolution) {
  Geometry g;
  if (!find_geometry(b, hlo_dims(x), filter, convolution, &g)) return x;
  nn_check_gradient(b, dy, g.output);
  if (hlo_element_count(x) == 0 || hlo_element_count(dy) == 0)
    return hlo_full(b, hlo_type(x), filter, 0);
  return hlo_reshape(b, filter_gradient(b, x, dy, &g), filter);
}

static HloConvolution channels_first_convolution(const HloWindow *w, int64_t groups) {
  int rank = w->sizes.count;
  Dims sides = dims_range(2, rank), image = around(0, sides, 1);
  HloWindow window = {dims_select(w->sizes, sides),         dims_select(w->strides, sides),
                      dims_select(w->pad_low, sides),       dims_select(w->pad_high, sides),
                      dims_select(w->base_dilation, sides), dims_select(w->window_dilation, sides)};
  return (HloConvolution){image, dims_concat(sides, DIMS(1, 0)), image, window, groups, 1, false};
}

static bool check_groups(HloBuilder *b, int64_t channels, int64_t groups) {
  return nn_check(b, groups > 0 && channels % groups == 0,
                  "%lld channels do not divide into %lld groups", (long long)channels,
                  (long long)groups);
}

static bool check_channels(HloBuilder *b, const Hlo *x, int64_t expected) {
  return nn_check(b, hlo_dim(x, 1) == expected,
                  "an input of %lld channels does not fit a filter for %lld",
                  (long long)hlo_dim(x, 1), (long long)expected);
}

Hlo *nn_convolve_channels_first(HloBuilder *b, Hlo *x, Hlo *filter, const HloWindow *window,
                                int64_t groups) {
  if (!check_groups(b, hlo_dim(filter, 0), groups) ||
      !check_channels(b, x, dims_product(DIMS(hlo_dim(filter, 1), groups)))) {
    return x;
  }
  HloConvolution convolution = channels_first_convolution(window, groups);
  return hlo_at_default_precision(hlo_convolution(b, x, filter, &convolution));
}

Hlo *nn_convolve_transposed_channels_first(HloBuilder *b, Hlo *y, Hlo *filter,
                                           const HloWindow *window, int64_t groups) {
  if (!check_groups(b, hlo_dim(filter, 0), groups) || !check_channels(b, y, hlo_dim(filter, 0))) {
    return y;
  }
  int rank = hlo_rank(filter);
  HloWindow backwards = hlo_plain_window(window->sizes);
  backwards.window_dilation = window->window_dilation;
  backwards.base_dilation = window->strides;
  for (int d = 2; d < rank; d++) {
    backwards.pad_low.at[d] = nn_window_extent(window, d) - 1 - window->pad_low.at[d];
    backwards.pad_high.at[d] = nn_window_extent(window, d) - 1 - window->pad_high.at[d];
  }
  Dims taps = dims_slice(hlo_dims(filter), 2, rank);
  int64_t inputs = hlo_dim(filter, 0) / groups, outputs = hlo_dim(filter, 1);
  filter = hlo_reshape(b, filter, DIMS(groups, inputs, outputs, dims_product(taps)));
  filter = hlo_transpose(b, filter, DIMS(0, 2, 1, 3));
  filter =
      hlo_reshape(b, filter, dims_concat(DIMS(dims_product(DIMS(groups, outputs)), inputs), taps));
  HloConvolution convolution = channels_first_convolution(&backwards, groups);
  return hlo_at_default_precision(
      hlo_convolution(b, y, hlo_reverse(b, filter, dims_range(2, rank)), &convolution));
}
