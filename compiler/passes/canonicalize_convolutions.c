// Makes every convolution NHWC by HWIO, in at least f32, with plain strides and little padding.
// A transposed convolution is split into its phases, so that it never multiplies inserted zeros.
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/support/integer.h"

enum { MAX_SPATIAL_DIMENSIONS = 3, MAX_PHASES = 8 };

// A convolution with identity layouts that is yet to be built.
typedef struct Convolution {
  Hlo *input, *kernel;
  HloWindow window;
  int64_t groups;
} Convolution;

static Hlo *build(HloBuilder *b, Convolution c);

static int64_t output_size(const Convolution *c, int d) {
  return hlo_window_output_size(&c->window, d, hlo_dim(c->input, d + 1));
}

// Replaces dimension d of x by two dimensions.
static Hlo *split_dimension(HloBuilder *b, Hlo *x, int d, int64_t outer, int64_t inner) {
  Dims sizes = dims_insert(hlo_dims(x), d, outer);
  sizes.at[d + 1] = inner;
  return hlo_reshape(b, x, sizes);
}

// Makes dimension `from` the inner or outer part of another. `into` counts as if `from` were gone.
static Hlo *merge_dimension(HloBuilder *b, Hlo *x, int from, int into, bool as_inner) {
  Dims order = dims_erase(dims_range(0, hlo_rank(x)), from), sizes = dims_erase(hlo_dims(x), from);
  sizes.at[into] *= hlo_dim(x, from);
  return hlo_reshape(b, hlo_transpose(b, x, dims_insert(order, into + as_inner, from)), sizes);
}

// Makes spatial dimension d a plain one, whose `count` windows of `taps` start at input `first`.
static void set_plain_dimension(Convolution *c, int d, int64_t taps, int64_t first, int64_t count) {
  c->window.sizes.at[d] = taps;
  c->window.base_dilation.at[d] = 1;
  c->window.pad_low.at[d] = -first;
  c->window.pad_high.at[d] = first + count - 1 + taps - hlo_dim(c->input, d + 1);
}

// When every phase has as many taps, one convolution makes them all, as more output features.
static Hlo *phases_as_features(HloBuilder *b, Convolution c, int d) {
  int last = hlo_rank(c.input) - 1;
  int64_t phases = c.window.base_dilation.at[d], taps = c.window.sizes.at[d] / phases;
  int64_t size = output_size(&c, d), features = hlo_dim(c.kernel, last);
  // Output o is phase (o + shift) % phases of the window that starts at (o + shift) / phases.
  int64_t shift = phases - 1 - c.window.pad_low.at[d];
  int64_t first = floor_div(shift, phases), skipped = shift - first * phases;
  Hlo *kernel = hlo_reverse(b, split_dimension(b, c.kernel, d, taps, phases), DIMS(d + 1));
  c.kernel = merge_dimension(b, kernel, d + 1, last, false);
  set_plain_dimension(&c, d, taps, first, ceil_div(skipped + size, phases));
  Hlo *result = split_dimension(b, build(b, c), last, phases, features);
  return hlo_slice_in_dim(b, merge_dimension(b, result, last, d + 1, true), d + 1, skipped,
                          skipped + size);
}

// The `count` outputs phase, phase + phases, ... along spatial dimension d.
static Hlo *one_phase(HloBuilder *b, Convolution c, int d, int64_t phase, int64_t count) {
  int rank = hlo_rank(c.kernel);
  int64_t phases = c.window.base_dilation.at[d];
  int64_t first = ceil_div(phase - c.window.pad_low.at[d], phases);
  Dims starts = dims_filled(rank, 0), strides = dims_filled(rank, 1);
  starts.at[d] = first * phases - (phase - c.window.pad_low.at[d]);
  strides.at[d] = phases;
  if (starts.at[d] >= c.window.sizes.at[d]) {
    Dims sizes = DIMS(hlo_dim(c.input, 0));
    for (int i = 0; i < rank - 2; i++) dims_push(&sizes, i == d ? count : output_size(&c, i));
    dims_push(&sizes, hlo_dim(c.kernel, -1));
    return hlo_full(b, hlo_type(c.input), sizes, 0);
  }
  c.kernel = hlo_slice(b, c.kernel, starts, hlo_dims(c.kernel), strides);
  set_plain_dimension(&c, d, hlo_dim(c.kernel, d), first, count);
  return build(b, c);
}

static Hlo *interleave_phases(HloBuilder *b, Convolution c, int d) {
  int phases = (int)c.window.base_dilation.at[d];
  int64_t size = output_size(&c, d), count = ceil_div(size, phases);
  Hlo *parts[MAX_PHASES];
  for (int phase = 0; phase < phases; phase++) {
    parts[phase] = split_dimension(b, one_phase(b, c, d, phase, count), d + 1, count, 1);
  }
  Hlo *result = merge_dimension(b, hlo_concatenate(b, parts, phases, d + 2), d + 2, d + 1, true);
  return hlo_slice_in_dim(b, result, d + 1, 0, size);
}

// Takes out of the window, as a pad, the padding and dilation that a back end does not handle.
static void pad_explicitly(HloBuilder *b, Convolution *c) {
  HloWindow *window = &c->window;
  Dims zeros = dims_filled(hlo_rank(c->input), 0), low = zeros, high = zeros, interior = zeros;
  for (int d = 0; d < window->sizes.count; d++) {
    int64_t *window_low = &window->pad_low.at[d], *window_high = &window->pad_high.at[d];
    bool is_too_wide =
        d == window->sizes.count - 1 && max_int(*window_low, *window_high) > MAX_ROW_PADDING;
    bool leaves_nothing =
        min_int(*window_low, 0) + min_int(*window_high, 0) + hlo_dim(c->input, d + 1) <= 0;
    bool moves_all = is_too_wide || leaves_nothing || window->base_dilation.at[d] > 1;
    low.at[d + 1] = moves_all ? *window_low : min_int(*window_low, 0);
    high.at[d + 1] = moves_all ? *window_high : min_int(*window_high, 0);
    interior.at[d + 1] = window->base_dilation.at[d] - 1;
    *window_low -= low.at[d + 1];
    *window_high -= high.at[d + 1];
    window->base_dilation.at[d] = 1;
  }
  c->input = hlo_pad(b, c->input, hlo_scalar(b, hlo_type(c->input), 0), low, high, interior);
}

// Gives each output feature of a depthwise convolution an input channel of its own.
static void repeat_depthwise_channels(HloBuilder *b, Convolution *c) {
  int64_t features = hlo_dim(c->kernel, -1);
  if (c->groups == 1 || c->groups == features || hlo_dim(c->kernel, -2) != 1) return;
  int rank = hlo_rank(c->input);
  Dims sizes = dims_concat(hlo_dims(c->input), DIMS(features / c->groups));
  Hlo *repeated = hlo_broadcast(b, c->input, sizes, dims_range(0, rank));
  c->input = merge_dimension(b, repeated, rank, rank - 1, true);
  c->groups = features;
}

static Hlo *build(HloBuilder *b, Convolution c) {
  for (int d = 0; d < c.window.sizes.count && !hlo_failed(b); d++) {
    int64_t phases = c.window.base_dilation.at[d];
    if (phases == 1 || c.window.strides.at[d] != 1 || c.window.window_dilation.at[d] != 1) continue;
    if (c.groups == 1 && c.window.sizes.at[d] % phases == 0) return phases_as_features(b, c, d);
    if (phases <= MAX_PHASES) return interleave_phases(b, c, d);
  }
  repeat_depthwise_channels(b, &c);
  pad_explicitly(b, &c);
  Dims identity = dims_range(0, hlo_rank(c.input));
  return hlo_convolution(
      b, c.input, c.kernel,
      &(HloConvolution){identity, identity, identity, c.window, c.groups, 1, false});
}

// Each part of the batch becomes a group of channels.
static void batch_groups_to_features(HloBuilder *b, Convolution *c, int64_t groups) {
  Hlo *parts = split_dimension(b, c->input, 0, groups, hlo_dim(c->input, 0) / groups);
  c->input = merge_dimension(b, parts, 0, hlo_rank(c->input) - 1, false);
  c->groups = groups;
}

static Hlo *canonicalize(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_CONVOLUTION) return NULL;
  HloBuilder *b = rewriter->builder;
  const HloConvolution *original = x->attributes.convolution;
  int spatial = original->window.sizes.count;
  if (spatial > MAX_SPATIAL_DIMENSIONS) {
    return hlo_fail(b, "it has %d spatial dimensions, and at most %d are supported", spatial,
                    MAX_SPATIAL_DIMENSIONS);
  }
  HloType type = hlo_type_widened(hlo_type(x));
  Convolution c = {.window = original->window, .groups = original->feature_groups};
  c.input = hlo_transpose(b, hlo_convert(b, x->operands[0], type), original->input_layout);
  c.kernel = hlo_transpose(b, hlo_convert(b, x->operands[1], type), original->kernel_layout);
  if (original->batch_groups > 1) batch_groups_to_features(b, &c, original->batch_groups);
  if (spatial == 0) {
    c.input = split_dimension(b, c.input, 0, hlo_dim(c.input, 0), 1);
    c.kernel = split_dimension(b, c.kernel, 0, 1, hlo_dim(c.kernel, 0));
    c.window = hlo_plain_window(DIMS(1));
  }
  Hlo *result = hlo_reshape(b, build(b, c), dims_select(hlo_dims(x), original->output_layout));
  result = hlo_convert(b, result, hlo_type(x));
  return hlo_transpose(b, result, dims_inverse(original->output_layout));
}

bool canonicalize_convolutions(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, canonicalize, NULL, diagnostics);
}
