// Simplifies reductions and contractions, mostly by absorbing the pad or transpose before them.
#include "compiler/hlo/view.h"
#include "compiler/passes/simplify.h"

static bool is_plain_pad(const Hlo *x) {
  return x->opcode == HLO_PAD && only_adds(x->attributes.padding) &&
         dims_all_equal(x->attributes.padding->interior, 0);
}

static bool pads_dimension(const HloPadding *padding, int64_t d) {
  return padding->low.at[d] != 0 || padding->high.at[d] != 0;
}

// `padded` lists the pad's dimension for each of the window's.
static void add_padding(HloWindow *window, const HloPadding *padding, Dims padded) {
  for (int d = 0; d < window->sizes.count; d++) {
    window->pad_low.at[d] += padding->low.at[padded.at[d]];
    window->pad_high.at[d] += padding->high.at[padded.at[d]];
  }
}

static Hlo *absorb_convolution_pad(HloBuilder *b, const Hlo *x) {
  const Hlo *pad = x->operands[0];
  if (!is_plain_pad(pad) || !is_splat_of(pad->operands[1], 0)) return NULL;
  HloConvolution convolution = *x->attributes.convolution;
  HloWindow *window = &convolution.window;
  const HloPadding *padding = pad->attributes.padding;
  int last = window->sizes.count - 1;
  const Dims roles = convolution.input_layout;
  if (last < 0 || !dims_all_equal(window->base_dilation, 1) ||
      pads_dimension(padding, roles.at[0]) || pads_dimension(padding, roles.at[last + 2])) {
    return NULL;
  }
  add_padding(window, padding, dims_slice(roles, 1, last + 2));
  if (window->pad_low.at[last] > MAX_ROW_PADDING || window->pad_high.at[last] > MAX_ROW_PADDING) {
    return NULL;
  }
  return hlo_convolution(b, pad->operands[0], x->operands[1], &convolution);
}

// Takes a swap of a matrix's last two dimensions into the dot's dimension numbers.
static bool absorb_swap(Hlo **operand, Dims batch, Dims *contracting) {
  int rank = hlo_rank(*operand);
  if ((*operand)->opcode != HLO_TRANSPOSE || contracting->count != 1 || batch.count != rank - 2 ||
      !dims_are_identity(batch) || !dims_equal((*operand)->dimensions, swap_of_last_two(rank))) {
    return false;
  }
  *contracting = dims_select((*operand)->dimensions, *contracting);
  *operand = (*operand)->operands[0];
  return true;
}

static Hlo *absorb_dot_transposes(HloBuilder *b, const Hlo *x) {
  HloDotDims dims = *x->attributes.dot;
  Hlo *lhs = x->operands[0], *rhs = x->operands[1];
  bool changed = absorb_swap(&lhs, dims.lhs_batch, &dims.lhs_contracting);
  changed |= absorb_swap(&rhs, dims.rhs_batch, &dims.rhs_contracting);
  return changed ? hlo_dot(b, lhs, rhs, &dims) : NULL;
}

static Hlo *simplify_reduce(HloBuilder *b, const Hlo *x) {
  HloOpcode opcode;
  if (x->operand_count != 2 || hlo_element_count(x->operands[0]) != hlo_element_count(x) ||
      !hlo_is_simple_reducer(x->callees[0], &opcode)) {
    return NULL;
  }
  return hlo_binary(b, opcode, hlo_reshape(b, x->operands[0], hlo_dims(x)), x->operands[1]);
}

static bool is_dense(const HloWindow *window) {
  return dims_all_equal(window->pad_low, 0) && dims_all_equal(window->pad_high, 0) &&
         dims_all_equal(window->base_dilation, 1) && dims_all_equal(window->window_dilation, 1);
}

static Hlo *reduce_whole_dimensions(HloBuilder *b, const Hlo *x) {
  const HloWindow *window = x->attributes.window;
  if (!is_dense(window)) return NULL;
  for (int d = 0; d < hlo_rank(x); d++) {
    int64_t size = hlo_dim(x->operands[0], d);
    bool is_kept = window->sizes.at[d] == 1 && hlo_dim(x, d) == size;
    if (!is_kept && window->sizes.at[d] != size) return NULL;
  }
  Hlo *reduced = hlo_reduce(b, &x->operands[0], &x->operands[1], 1,
                            non_unit_dimensions(window->sizes), x->callees[0]);
  return hlo_reshape(b, reduced, hlo_dims(x));
}

// Whether x is never below `value`, as a rectifier is never below 0.
static bool is_at_least(const Hlo *x, double value) {
  double bound;
  return x->opcode == HLO_MAXIMUM && splat_value(x->operands[1], &bound) && bound >= value;
}

// Padding cannot change a maximum if it is no greater than the input, which every window meets.
static bool padding_never_wins(const Hlo *x, const Hlo *pad) {
  const HloWindow *window = x->attributes.window;
  HloOpcode opcode;
  double value;
  if (!hlo_is_simple_reducer(x->callees[0], &opcode) || opcode != HLO_MAXIMUM ||
      !hlo_type_is(hlo_type(x), HLO_KIND_FLOAT) || !is_dense(window) ||
      !splat_value(pad->operands[1], &value) || !is_at_least(pad->operands[0], value)) {
    return false;
  }
  for (int d = 0; d < hlo_rank(x); d++) {
    const HloPadding *padding = pad->attributes.padding;
    if (padding->low.at[d] >= window->sizes.at[d] || padding->high.at[d] >= window->sizes.at[d]) {
      return false;
    }
  }
  return true;
}

static Hlo *absorb_reduce_window_pad(HloBuilder *b, const Hlo *x) {
  const Hlo *pad = x->operands[0];
  HloWindow window = *x->attributes.window;
  if (!is_plain_pad(pad) || pads_dimension(pad->attributes.padding, hlo_rank(pad) - 1) ||
      !dims_all_equal(window.base_dilation, 1) ||
      (pad->operands[1] != x->operands[1] && !padding_never_wins(x, pad))) {
    return NULL;
  }
  add_padding(&window, pad->attributes.padding, dims_range(0, hlo_rank(x)));
  return hlo_reduce_window(b, &pad->operands[0], &x->operands[1], 1, &window, x->callees[0]);
}

static Hlo *simplify_reduce_window(HloBuilder *b, const Hlo *x) {
  if (x->operand_count != 2) return NULL;
  Hlo *reduced = reduce_whole_dimensions(b, x);
  return reduced != NULL ? reduced : absorb_reduce_window_pad(b, x);
}

Hlo *simplify_windows(HloRewriter *rewriter, Hlo *x) {
  // narrow_integer_products has given such a one its final form.
  if (hlo_is_contraction(x) &&
      (hlo_type(x->operands[0]) != hlo_type(x) || hlo_type(x->operands[1]) != hlo_type(x))) {
    return NULL;
  }
  switch (x->opcode) {
    case HLO_CONVOLUTION:
      return absorb_convolution_pad(rewriter->builder, x);
    case HLO_DOT:
      return absorb_dot_transposes(rewriter->builder, x);
    case HLO_REDUCE:
      return simplify_reduce(rewriter->builder, x);
    case HLO_REDUCE_WINDOW:
      return simplify_reduce_window(rewriter->builder, x);
    default:
      return NULL;
  }
}
