// Gives an integer dot or convolution the narrow operands that were converted for it, and the
// narrowest type that holds its constant weights. A product of bytes is then fitted to the CPU's
// multiply:
//
// - Its inputs get the sign that the multiply takes, by flipping their top bit where they are made.
//   That moves each by 128, which the sum of the weights makes good.
// - Padding that has become zeros goes into the window, and is never written out.
// - Each run of terms is filled up to whole words, with weights of zero.
#include "compiler/hlo/formula.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/support/integer.h"

enum { TOP_BIT = 0x80, MOST_MOVES = 8 };

// A contraction that is yet to be built. A dot has no use for `convolution`.
typedef struct Product {
  const Hlo *original;
  Hlo *input, *weights;
  HloConvolution convolution;
} Product;

static bool is_byte(const Hlo *x) { return hlo_type(x) == HLO_S8 || hlo_type(x) == HLO_U8; }

static bool holds(HloType type, int64_t least, int64_t most) {
  const int64_t count = (int64_t)1 << 8 * hlo_type_bytes(type);
  const int64_t first = hlo_type_is(type, HLO_KIND_SIGNED) ? -count / 2 : 0;
  return first <= least && most < first + count;
}

static Hlo *narrowest_constant(HloBuilder *b, Hlo *x) {
  int64_t least = 0, most = 0;
  for (int64_t i = 0, count = hlo_element_count(x); i < count; i++) {
    const int64_t value = hlo_literal_get_int(x->attributes.literal, i);
    least = min_int(least, value);
    most = max_int(most, value);
  }
  static const HloType TYPES[] = {HLO_S8, HLO_U8, HLO_S16};
  for (int i = 0; i < COUNT_OF(TYPES); i++) {
    if (holds(TYPES[i], least, most)) return hlo_convert(b, x, TYPES[i]);
  }
  return x;
}

// The same values in the type that they were converted from, or x itself.
static Hlo *narrowed(HloBuilder *b, Hlo *x, int moves) {
  if (x->opcode == HLO_CONSTANT) return narrowest_constant(b, x);
  if (x->opcode == HLO_CONVERT) {
    const HloType from = hlo_type(x->operands[0]);
    const bool widens =
        hlo_type_is(from, HLO_KIND_INTEGER) && hlo_type_bytes(from) < hlo_type_bytes(hlo_type(x));
    return widens ? x->operands[0] : x;
  }
  const bool moves_elements = x->opcode == HLO_RESHAPE || x->opcode == HLO_TRANSPOSE ||
                              x->opcode == HLO_SLICE || x->opcode == HLO_REVERSE ||
                              x->opcode == HLO_BROADCAST ||
                              (x->opcode == HLO_PAD && is_splat_of(x->operands[1], 0));
  Hlo *source = moves_elements && moves > 0 ? narrowed(b, x->operands[0], moves - 1) : NULL;
  if (source == NULL || source == x->operands[0]) return x;
  return hlo_clone(b, x, (Hlo *[]){source, hlo_scalar_like(b, source, 0)});
}

static HloType other_sign(const Hlo *x) { return hlo_type(x) == HLO_S8 ? HLO_U8 : HLO_S8; }

static Hlo *flip_top_bit(HloBuilder *b, Hlo *x) {
  return hlo_convert(b, hlo_binary_int(b, HLO_XOR, x, TOP_BIT), other_sign(x));
}

// What x is flip_top_bit of, or null.
static Hlo *before_flip(const Hlo *x) {
  double value;
  const Hlo *inner = x->opcode == HLO_CONVERT && is_byte(x) ? x->operands[0] : NULL;
  const bool is_flip =
      inner != NULL && inner->opcode == HLO_XOR && hlo_type(inner) == other_sign(x) &&
      splat_value(inner->operands[1], &value) && ((int64_t)value & UINT8_MAX) == TOP_BIT;
  return is_flip ? inner->operands[0] : NULL;
}

// Signed bytes plus 128 as unsigned ones, or the reverse. It is done as early as it can be.
static Hlo *flipped(HloBuilder *b, Hlo *x, int moves) {
  double value;
  if (hlo_rank(x) == 0 && splat_value(x, &value))
    return hlo_scalar_int(b, other_sign(x), (int64_t)value ^ TOP_BIT);
  if (before_flip(x) != NULL) return before_flip(x);
  if (moves == 0 || (x->opcode != HLO_PAD && x->opcode != HLO_RESHAPE)) return flip_top_bit(b, x);
  Hlo **operands = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++) operands[k] = flipped(b, operands[k], moves - 1);
  return hlo_clone(b, x, operands);
}

static bool is_convolution(const Product *p) { return p->original->opcode == HLO_CONVOLUTION; }

static bool has_window_padding(const Product *p) {
  const HloWindow *window = &p->convolution.window;
  return !dims_all_equal(window->pad_low, 0) || !dims_all_equal(window->pad_high, 0);
}

static Dims with_batch_and_features(Dims spatial) {
  return dims_concat(DIMS(0), dims_concat(spatial, DIMS(0)));
}

static void write_out_padding(HloBuilder *b, Product *p) {
  if (!has_window_padding(p)) return;
  HloWindow *window = &p->convolution.window;
  p->input = hlo_pad(b, p->input, hlo_scalar_like(b, p->input, 0),
                     with_batch_and_features(window->pad_low),
                     with_batch_and_features(window->pad_high), dims_filled(hlo_rank(p->input), 0));
  window->pad_low = window->pad_high = dims_filled(window->sizes.count, 0);
}

static bool pads_only_space(const Product *p) {
  if (!is_convolution(p) || p->input->opcode != HLO_PAD || has_window_padding(p)) return false;
  const HloPadding *padding = p->input->attributes.padding;
  const int last = hlo_rank(p->input) - 1;
  return dims_all_equal(padding->interior, 0) &&
         dims_equal(padding->low, with_batch_and_features(dims_slice(padding->low, 1, last))) &&
         dims_equal(padding->high, with_batch_and_features(dims_slice(padding->high, 1, last))) &&
         max_int(padding->low.at[last - 1], padding->high.at[last - 1]) <= MAX_ROW_PADDING;
}

static void absorb_zero_padding(Product *p) {
  if (!pads_only_space(p) || !is_splat_of(p->input->operands[1], 0)) return;
  const HloPadding *padding = p->input->attributes.padding;
  p->convolution.window.pad_low = dims_slice(padding->low, 1, hlo_rank(p->input) - 1);
  p->convolution.window.pad_high = dims_slice(padding->high, 1, hlo_rank(p->input) - 1);
  p->input = p->input->operands[0];
}

static bool is_depthwise(const Product *p) {
  return p->convolution.feature_groups > 1 && hlo_dim(p->weights, -2) == 1;
}

static bool has_wrong_sign(const WordMultiply *multiply, const Hlo *x) {
  return multiply != NULL &&
         multiply->inputs == (hlo_type(x) == HLO_S8 ? UNSIGNED_INPUTS : SIGNED_INPUTS);
}

// Where either sign will do, the better is the one in which the padding is zeros.
static bool should_flip(const WordMultiply *multiply, const Product *p) {
  if (multiply != NULL && multiply->inputs != EITHER_SIGN && !is_depthwise(p))
    return has_wrong_sign(multiply, p->input);
  if (before_flip(p->input) != NULL) return true;
  return pads_only_space(p) &&
         is_splat_of(p->input->operands[1], hlo_type(p->input) == HLO_S8 ? -TOP_BIT : TOP_BIT);
}

// What flipping the input, which is about to be done, takes off each sum.
static Hlo *loss_by_flipping(HloBuilder *b, const Product *p) {
  const Hlo *x = p->original;
  const int last = hlo_rank(x) - 1;
  Hlo *totals =
      hlo_reduce_with(b, HLO_ADD, x->operands[1],
                      is_convolution(p) ? dims_range(0, last) : x->attributes.dot->rhs_contracting);
  totals =
      hlo_binary_int(b, HLO_MULTIPLY, totals, hlo_type(p->input) == HLO_S8 ? -TOP_BIT : TOP_BIT);
  return hlo_broadcast(b, totals, hlo_dims(x), hlo_rank(totals) == 2 ? DIMS(0, last) : DIMS(last));
}

static Hlo *extended(HloBuilder *b, Hlo *x, int64_t dimension, int64_t count) {
  return hlo_pad_in_dim(b, x, hlo_scalar_like(b, x, 0), dimension, 0, count);
}

// Makes one dimension of the last spatial one and the channels, whose padding goes along with it.
static Hlo *merged_rows(HloBuilder *b, Hlo *x, int64_t extra) {
  const int row = hlo_rank(x) - 2;
  const int64_t depth = hlo_dim(x, -1);
  Dims none = dims_filled(row + 2, 0), low = none, high = none;
  Hlo *value = hlo_scalar_like(b, x, 0);
  if (x->opcode == HLO_PAD && hlo_dim(x->operands[0], -1) == depth &&
      dims_all_equal(x->attributes.padding->interior, 0)) {
    low = x->attributes.padding->low;
    high = x->attributes.padding->high;
    value = x->operands[1];
    x = x->operands[0];
  }
  low.at[row] *= depth;
  high.at[row] = high.at[row] * depth + extra;
  Dims merged = dims_concat(dims_slice(hlo_dims(x), 0, row), DIMS(hlo_dim(x, row) * depth, 1));
  return hlo_pad(b, hlo_reshape(b, x, merged), value, low, high, none);
}

// A first layer has few channels, but those of neighbouring taps are one run of bytes.
static void make_channels_taps(HloBuilder *b, Product *p) {
  write_out_padding(b, p);
  HloWindow *window = &p->convolution.window;
  const int last = window->sizes.count - 1;
  const int64_t depth = hlo_dim(p->input, -1), run = window->sizes.at[last] * depth;
  window->sizes.at[last] = round_up(run, BYTES_IN_A_WORD);
  window->strides.at[last] *= depth;
  const int64_t extra = window->sizes.at[last] - run;
  p->input = merged_rows(b, p->input, extra);
  Dims filter = dims_slice(hlo_dims(p->weights), 0, last);
  filter = dims_concat(filter, DIMS(run, 1, hlo_dim(p->weights, -1)));
  p->weights = extended(b, hlo_reshape(b, p->weights, filter), last, extra);
}

static void fill_words(HloBuilder *b, Product *p) {
  const int rank = hlo_rank(p->input);
  const HloDotDims *dot = is_convolution(p) ? NULL : p->original->attributes.dot;
  const int64_t contracted = dot != NULL ? dot->lhs_contracting.at[0] : rank - 1;
  const int64_t depth = hlo_dim(p->input, contracted);
  const int64_t extra = round_up(depth, BYTES_IN_A_WORD) - depth;
  if (extra == 0 || p->convolution.feature_groups > 1) return;
  if (dot == NULL && p->convolution.window.window_dilation.at[rank - 3] == 1) {
    make_channels_taps(b, p);
    return;
  }
  p->input = extended(b, p->input, contracted, extra);
  p->weights = extended(b, p->weights, dot != NULL ? dot->rhs_contracting.at[0] : rank - 2, extra);
}

static Hlo *build(HloBuilder *b, const Product *p) {
  Hlo prototype = *p->original;
  prototype.operands = (Hlo *[]){p->input, p->weights};
  prototype.name = NULL;
  if (is_convolution(p))
    prototype.attributes.convolution = arena_copy(b->arena, &p->convolution, sizeof p->convolution);
  return hlo_build(b, &prototype);
}

static Hlo *narrow_product(HloBuilder *b, const WordMultiply *multiply, const Hlo *x) {
  Product p = {.original = x,
               .input = narrowed(b, x->operands[0], MOST_MOVES),
               .weights = narrowed(b, x->operands[1], MOST_MOVES)};
  if (p.input == x->operands[0] && p.weights == x->operands[1]) return NULL;
  if (is_convolution(&p)) p.convolution = *x->attributes.convolution;
  if (hlo_type(x) != HLO_S32 || hlo_type(p.weights) != HLO_S8) multiply = NULL;
  Hlo *loss = NULL;
  if (is_byte(p.input) && should_flip(multiply, &p)) {
    write_out_padding(b, &p);
    loss = loss_by_flipping(b, &p);
    p.input = flipped(b, p.input, MOST_MOVES);
  }
  if (is_byte(p.input) && multiply != NULL) fill_words(b, &p);
  if (hlo_dim(p.input, -1) > 1 || multiply == NULL) absorb_zero_padding(&p);
  return loss != NULL ? hlo_add(b, build(b, &p), loss) : build(b, &p);
}

static bool is_integer_product(const Hlo *x) {
  return hlo_is_contraction(x) && (hlo_type(x) == HLO_S32 || hlo_type(x) == HLO_S64) &&
         hlo_type(x->operands[0]) == hlo_type(x) && hlo_type(x->operands[1]) == hlo_type(x);
}

// Bytes less their zero point, without the flip that would bring them back to their own sign.
static Hlo *centre_unflipped(HloBuilder *b, const Hlo *x) {
  const Hlo *wide = x->operands[0];
  Hlo *stored = wide->opcode == HLO_CONVERT ? before_flip(wide->operands[0]) : NULL;
  double zero_point;
  if (stored == NULL || !splat_value(x->operands[1], &zero_point)) return NULL;
  return hlo_binary_int(b, HLO_SUBTRACT, hlo_convert(b, stored, HLO_S32),
                        (int64_t)zero_point + (hlo_type(stored) == HLO_U8 ? TOP_BIT : -TOP_BIT));
}

// A microcontroller has no room for a second copy, so its choice is made with the result: if the
// zero point is the least s8, the next layer's padding is zeros in u8.
static bool is_better_unsigned(const Device *device, const Hlo *x) {
  const Hlo *clamp = x->operands[0];
  const WordMultiply *multiply = word_multiply(device->cpu.byte_multiply);
  if (multiply != NULL && multiply->inputs != EITHER_SIGN) return false;
  return device_is_microcontroller(device) && hlo_type(x) == HLO_S8 && clamp->opcode == HLO_CLAMP &&
         clamp->operands[1]->opcode == HLO_ADD &&
         is_splat_of(clamp->operands[1]->operands[1], -TOP_BIT);
}

static Hlo *narrow(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  const Device *device = rewriter->context;
  const WordMultiply *multiply = word_multiply(device->cpu.byte_multiply);
  if (is_integer_product(x)) return narrow_product(b, multiply, x);
  if (x->opcode == HLO_SUBTRACT && hlo_type(x) == HLO_S32) return centre_unflipped(b, x);
  // A layer's result is made with the sign that products take. Its other users flip it back.
  if (x->opcode != HLO_CONVERT || hlo_type(x->operands[0]) != HLO_S32 || !is_byte(x) ||
      hlo_rank(x) < 2 || !(has_wrong_sign(multiply, x) || is_better_unsigned(device, x))) {
    return NULL;
  }
  Hlo *moved = hlo_binary_int(b, HLO_ADD, x->operands[0], TOP_BIT);
  return flip_top_bit(b, hlo_convert(b, moved, other_sign(x)));
}

bool narrow_integer_products(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  Device copy = *device;
  return hlo_rewrite_module(module, narrow, &copy, diagnostics);
}
