// The rules for convolutions and pools. Past its size, a dimension is filled as its padding is.
#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/import/sizes/tracker.h"

typedef struct Slide {
  HloBuilder *b;
  Hlo *x, *padding;
  HloWindow window;
  // For each dimension of the window, what the result's must become. A capacity of 0 is unchanged.
  SizedLength lengths[HLO_MAX_RANK];
} Slide;

static Hlo *divided_by(HloBuilder *b, Hlo *size, int64_t divisor) {
  return hlo_binary_int(b, HLO_DIVIDE, size, divisor);
}

typedef struct Margins {
  Hlo *before, *total;
} Margins;

// With a stride, SAME padding depends on the size.
static Margins same_margins(HloBuilder *b, Hlo *size, int64_t extent, int64_t stride) {
  Hlo *rest =
      hlo_binary_int(b, HLO_REMAINDER, hlo_binary_int(b, HLO_ADD, size, stride - 1), stride);
  Hlo *total = at_least(b, hlo_sub(b, size_constant(b, extent - 1), rest), 0);
  const bool odd_goes_before = tracker_of(b)->padding == SAME_ODD_BEFORE;
  return (Margins){divided_by(b, hlo_offset(b, total, odd_goes_before), 2), total};
}

static int64_t extent_along(const HloWindow *window, int i) {
  return (window->sizes.at[i] - 1) * window->window_dilation.at[i] + 1;
}

Hlo *sized_pad_for_window(HloBuilder *b, Hlo *x, Hlo *value, HloWindow *window) {
  const Dims none = dims_filled(hlo_rank(x), 0);
  for (int d = 0; d < none.count && x->sizes && tracker_of(b)->padding != NOT_SAME; d++) {
    Hlo *size = sized_dimension(x, d);
    if (!size || window->strides.at[d] == 1) continue;
    const Margins m = same_margins(b, size, extent_along(window, d), window->strides.at[d]);
    x = sized_pad(b, x, d, m.before, hlo_sub(b, m.total, m.before), SIZED_PAD_CONSTANT, value);
    window->pad_low.at[d] = window->pad_high.at[d] = 0;
  }
  if (x->sizes) tracker_of(b)->padding = NOT_SAME;
  x = hlo_pad(b, x, value, window->pad_low, window->pad_high, none);
  window->pad_low = window->pad_high = none;
  return x;
}

static void pad_by_size(Slide *s, int i, int64_t dimension, int64_t extent, Hlo *outputs) {
  HloBuilder *b = s->b;
  const int64_t stride = s->window.strides.at[i];
  Hlo *before = same_margins(b, sized_dimension(s->x, dimension), extent, stride).before;
  const int64_t most_outputs = hlo_window_output_size(&s->window, i, hlo_dim(s->x, dimension));
  Hlo *covered =
      hlo_binary_int(b, HLO_ADD, hlo_binary_int(b, HLO_MULTIPLY, outputs, stride), extent);
  Hlo *after = hlo_sub(b, covered, hlo_add(b, sized_dimension(s->x, dimension), before));
  s->x = sized_pad(b, s->x, dimension, before, after, SIZED_PAD_CONSTANT, s->padding);
  s->x = sized_fill_past(b, s->x, dimension, s->padding);
  s->x = with_capacity(b, s->x, dimension, (most_outputs - 1) * stride + extent);
  s->window.pad_low.at[i] = s->window.pad_high.at[i] = 0;
}

// Dimension i of the window slides along that dimension of x.
static void slide(Slide *s, int i, int64_t dimension) {
  HloBuilder *b = s->b;
  Hlo *size = sized_dimension(s->x, dimension);
  if (!size) return;
  const HloWindow *w = &s->window;
  const int64_t stride = w->strides.at[i], spacing = w->base_dilation.at[i];
  const int64_t extent = extent_along(w, i);
  const int64_t capacity = hlo_window_output_size(w, i, hlo_dim(s->x, dimension));
  const bool depends_on_size = stride > 1 && tracker_of(b)->padding != NOT_SAME;
  const int64_t slack =
      depends_on_size ? 0 : w->pad_low.at[i] + w->pad_high.at[i] + 2 - spacing - extent;
  Hlo *starts = hlo_binary_int(b, HLO_ADD, hlo_binary_int(b, HLO_MULTIPLY, size, spacing), slack);
  Hlo *outputs =
      divided_by(b, hlo_binary_int(b, HLO_ADD, at_least(b, starts, 0), stride - 1), stride);
  s->lengths[i] = derived_length(b, outputs);
  if (capacity < 2) {
    Hlo *is_whole = hlo_compare_to(b, HLO_EQ, outputs, (double)capacity);
    s->lengths[i] = (SizedLength){capacity, NULL, fault_unless(b, is_whole, KILN_SIZES_DO_NOT_FIT)};
  }
  if (depends_on_size && extent > 1) {
    pad_by_size(s, i, dimension, extent, outputs);
  } else if (extent > 1 || w->pad_high.at[i] > 0) {
    s->x = sized_fill_past(b, s->x, dimension, s->padding);
  }
}

// The result keeps the capacity that the formula expects.
static Hlo *with_length(HloBuilder *b, Hlo *y, int64_t dimension, SizedLength length) {
  if (!length.size && length.capacity > 0) return sized_cut(b, y, dimension, length);
  return checked(b, sized_attach(b, y, dimension, length.size), length.fault);
}

Hlo *size_convolution(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  HloConvolution convolution = *prototype->attributes.convolution;
  const Dims from = convolution.input_layout, to = convolution.output_layout;
  const int last = from.count - 1;
  for (int d = 0; d <= last; d++) {
    if (sized_dimension(operands[1], d)) return refuse_sized(b, operands[1], d);
  }
  if (sized_dimension(operands[0], from.at[last]))
    return refuse_sized(b, operands[0], from.at[last]);
  if (convolution.batch_groups > 1) return refuse_sized(b, operands[0], from.at[0]);
  Slide s = {.b = b,
             .x = operands[0],
             .padding = hlo_scalar_like(b, operands[0], 0),
             .window = convolution.window};
  HloSizes sizes = {0};
  sizes.at[to.at[0]] = sized_dimension(s.x, from.at[0]);
  for (int i = 0; i + 1 < last; i++) slide(&s, i, from.at[i + 1]);
  convolution.window = s.window;
  Hlo padded = *prototype;
  padded.attributes.convolution = arena_copy(b->arena, &convolution, sizeof convolution);
  // The caller marks what it is given, which may no longer be the convolution itself.
  Hlo *y =
      hlo_at_default_precision(build_with_sizes(b, &padded, (Hlo *[]){s.x, operands[1]}, &sizes));
  for (int i = 0; i + 1 < last; i++) y = with_length(b, y, to.at[i + 1], s.lengths[i]);
  return y;
}

Hlo *size_reduce_window(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  if (prototype->operand_count > 2) return hlo_fail(b, "it gives no positions where a size varies");
  Slide s = {
      .b = b, .x = operands[0], .padding = operands[1], .window = *prototype->attributes.window};
  for (int d = 0; d < s.window.sizes.count; d++) slide(&s, d, d);
  Hlo padded = *prototype;
  padded.attributes.window = arena_copy(b->arena, &s.window, sizeof s.window);
  Hlo *y = build_with_sizes(b, &padded, (Hlo *[]){s.x, operands[1]}, &(HloSizes){0});
  for (int d = 0; d < s.window.sizes.count; d++) y = with_length(b, y, d, s.lengths[d]);
  return y;
}
