// Gives a dot or convolution in s32 the operands that the integer kernels take: the converts of an
// array of 8 bits, and of weights in s8. With x and w as stored, and u and v as their zero points,
//
//   sum((x - u) * (w - v)) = sum(x * w) - u * sum(w - v) - v * sum(x)
//
// The second term is a constant for constant weights, and joins the bias. The third is there only
// for weights that do not fit s8 once they are centred. A convolution's x is padded with u.
#include "compiler/hlo/formula.h"
#include "compiler/passes/dequantised.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

typedef struct Centred {
  Hlo *levels;  // Of 8 bits, or null if the operand is nothing of the kind.
  Spread zero;  // In their type.
} Centred;

static Centred match_centred(HloBuilder *b, Hlo *x) {
  const Centred none = {.levels = NULL};
  if (hlo_type(x) != HLO_S32 && hlo_type(x) != HLO_S16) return none;
  if (x->opcode == HLO_CONVERT) {
    Hlo *source = x->operands[0];
    if (is_byte_array(source)) return (Centred){source, scalar_spread(b, hlo_type(source), 0)};
    return match_centred(b, source);
  }
  if (x->opcode != HLO_SUBTRACT && !only_moves_elements(x)) return none;
  Centred found = match_centred(b, x->operands[0]);
  if (!found.levels) return none;
  if (x->opcode == HLO_SUBTRACT) {
    if (!spread_is_within(found.zero, 0, 0)) return none;
    found.zero = spread_as_levels(b, spread_of(b, x->operands[1]), hlo_type(found.levels));
  } else {
    found = (Centred){with_first_operand(b, x, found.levels), spread_moved(found.zero, x)};
  }
  return found.zero.values ? found : none;
}

// Constant weights less their one zero point, in s8, or null if they do not fit.
static Hlo *centred_constant(HloBuilder *b, const Hlo *weights, int zero) {
  const uint8_t *from = weights->attributes.literal->data,
                sign = hlo_type(weights) == HLO_S8 ? 0x80 : 0;
  HloLiteral *result = hlo_literal_new(HLO_S8, hlo_dims(weights));
  int8_t *to = result->data;
  bool fits = true;
  for (int64_t i = 0, count = hlo_element_count(weights); i < count; i++) {
    const int centred = (from[i] ^ sign) - sign - zero;
    to[i] = (int8_t)centred;
    fits &= centred >= INT8_MIN && centred <= INT8_MAX;
  }
  if (fits) return hlo_constant(b, result);
  hlo_literal_release(result);
  return NULL;
}

// Its zero point is s32.
static Centred signed_weights(HloBuilder *b, Centred w) {
  w = (Centred){folded(b, w.levels), spread_convert(b, w.zero, HLO_S32)};
  const bool is_constant = w.levels->opcode == HLO_CONSTANT,
             is_signed = hlo_type(w.levels) == HLO_S8;
  double zero;
  if (is_constant && spread_is_scalar(w.zero, &zero) && (zero != 0 || !is_signed)) {
    Hlo *centred = centred_constant(b, w.levels, (int)zero);
    if (centred) return (Centred){centred, scalar_spread(b, HLO_S32, 0)};
  }
  if (is_signed) return w;
  Hlo *shifted = is_constant ? centred_constant(b, w.levels, 128)
                             : hlo_convert(b, hlo_binary_int(b, HLO_XOR, w.levels, 128), HLO_S8);
  return (Centred){shifted, spread_binary(b, HLO_SUBTRACT, w.zero, scalar_spread(b, HLO_S32, 128))};
}

// The sums that an operand would give if the other were all ones. It is not a convolution's input.
static Spread totals_of(HloBuilder *b, const Hlo *contraction, int operand, Hlo *wide) {
  const Dims to = dimensions_in_result(contraction, operand);
  Dims summed = NO_DIMS, kept = NO_DIMS, order = NO_DIMS, axes = NO_DIMS;
  for (int d = 0; d < to.count; d++)
    dims_push(to.at[d] < 0 ? &summed : &kept, to.at[d] < 0 ? d : to.at[d]);
  for (int d = 0; d < hlo_rank(contraction); d++) {
    if (dims_find(kept, d) < 0) continue;
    dims_push(&order, dims_find(kept, d));
    dims_push(&axes, d);
  }
  Hlo *totals = hlo_transpose(b, hlo_reduce_with(b, HLO_ADD, wide, summed), order);
  return spread_renumbered(spread_of(b, totals), axes);
}

static Dims around_spatial(Dims spatial, int64_t value) {
  return dims_concat(DIMS(value), dims_concat(spatial, DIMS(value)));
}

// The same for a convolution's input.
static Spread window_totals(HloBuilder *b, const HloConvolution *c, Hlo *wide, Dims result) {
  const int last = hlo_rank(wide) - 1;
  wide = hlo_transpose(b, wide, c->input_layout);
  const Dims places = dims_slice(hlo_dims(wide), 0, last);
  wide = hlo_reshape(
      b, wide,
      dims_concat(places, DIMS(c->feature_groups, hlo_dim(wide, last) / c->feature_groups)));
  const HloWindow *w = &c->window;
  const HloWindow window = {
      around_spatial(w->sizes, 1),         around_spatial(w->strides, 1),
      around_spatial(w->pad_low, 0),       around_spatial(w->pad_high, 0),
      around_spatial(w->base_dilation, 1), around_spatial(w->window_dilation, 1)};
  Hlo *totals = hlo_reduce_window_with(b, HLO_ADD,
                                       hlo_reduce_with(b, HLO_ADD, wide, DIMS(last + 1)), &window);
  if (c->feature_groups > 1) {
    const Dims dims = dims_select(result, c->output_layout);
    const Dims repeated = dims_concat(hlo_dims(totals), DIMS(dims.at[last] / c->feature_groups));
    totals = hlo_reshape(b, hlo_broadcast(b, totals, repeated, dims_range(0, last + 1)), dims);
  }
  return spread_of(b, hlo_transpose(b, totals, dims_inverse(c->output_layout)));
}

static Hlo *take_out_padding(HloBuilder *b, HloConvolution *c, Centred x) {
  const Dims roles = dims_inverse(c->input_layout);
  Hlo *padded = hlo_pad(
      b, x.levels, x.zero.values, dims_select(around_spatial(c->window.pad_low, 0), roles),
      dims_select(around_spatial(c->window.pad_high, 0), roles), dims_filled(roles.count, 0));
  c->window.pad_low = c->window.pad_high = dims_filled(c->window.sizes.count, 0);
  return padded;
}

static Hlo *fold_contraction(HloBuilder *b, const Hlo *x) {
  if (hlo_element_count(x->operands[0]) == 0 || hlo_element_count(x->operands[1]) == 0) return NULL;
  Centred input = match_centred(b, x->operands[0]), weights = match_centred(b, x->operands[1]);
  if (!input.levels || !weights.levels) return NULL;
  const bool has_zero = !spread_is_within(input.zero, 0, 0), is_dot = x->opcode == HLO_DOT;
  if (!has_zero && hlo_type(weights.levels) == HLO_S8 && spread_is_within(weights.zero, 0, 0) &&
      x->operands[0]->opcode == HLO_CONVERT && x->operands[1]->opcode == HLO_CONVERT) {
    return NULL;
  }
  HloConvolution convolution =
      is_dot ? (HloConvolution){.batch_groups = 1} : *x->attributes.convolution;
  // Filling the holes of a transposed convolution with u would multiply its work.
  if (convolution.batch_groups > 1 ||
      (has_zero && !dims_all_equal(convolution.window.base_dilation, 1)))
    return NULL;
  const Spread u =
      spread_renumbered(spread_convert(b, input.zero, HLO_S32), dimensions_in_result(x, 0));
  if (!u.values || !spread_renumbered(weights.zero, dimensions_in_result(x, 1)).values) return NULL;
  weights = signed_weights(b, weights);
  const Spread v = spread_renumbered(weights.zero, dimensions_in_result(x, 1));
  if (!is_dot && has_zero) input.levels = take_out_padding(b, &convolution, input);

  const Dims dims = hlo_dims(x);
  Hlo *left = hlo_convert(b, input.levels, HLO_S32),
      *right = hlo_convert(b, weights.levels, HLO_S32);
  Hlo *sums = is_dot ? hlo_dot(b, left, right, x->attributes.dot)
                     : hlo_convolution(b, left, right, &convolution);
  if (!spread_is_within(v, 0, 0)) {
    const Spread totals =
        is_dot ? totals_of(b, x, 0, left) : window_totals(b, &convolution, left, dims);
    sums = hlo_sub(b, sums, spread_over(b, spread_binary(b, HLO_MULTIPLY, totals, v), dims));
  }
  if (!has_zero) return sums;
  const Spread excess =
      spread_binary(b, HLO_MULTIPLY, v, scalar_spread(b, HLO_S32, (double)contraction_depth(x)));
  const Spread negated = spread_binary(b, HLO_SUBTRACT, excess, totals_of(b, x, 1, right));
  return hlo_add(b, sums, spread_over(b, spread_binary(b, HLO_MULTIPLY, negated, u), dims));
}

static bool is_sum_of_products(const Hlo *x) {
  if (x->opcode == HLO_SUBTRACT) x = x->operands[0];
  return x->opcode == HLO_DOT || x->opcode == HLO_CONVOLUTION;
}

static Hlo *join_biases(HloBuilder *b, const Hlo *x) {
  const Hlo *inner = x->operands[0];
  if (inner->opcode != HLO_ADD || !is_sum_of_products(inner->operands[0])) return NULL;
  const Spread first = spread_of(b, inner->operands[1]), second = spread_of(b, x->operands[1]);
  if (second.axes.count > 1 ||
      (second.axes.count > 0 && first.axes.count > 0 && !dims_equal(first.axes, second.axes)))
    return NULL;
  return hlo_add(b, inner->operands[0],
                 spread_over(b, spread_binary(b, HLO_ADD, first, second), hlo_dims(x)));
}

static Hlo *fold(HloRewriter *rewriter, Hlo *x) {
  if (hlo_type(x) != HLO_S32) return NULL;
  if (x->opcode == HLO_ADD) return join_biases(rewriter->builder, x);
  return x->opcode == HLO_DOT || x->opcode == HLO_CONVOLUTION
             ? fold_contraction(rewriter->builder, x)
             : NULL;
}

bool fold_zero_points(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, fold, NULL, diagnostics);
}
