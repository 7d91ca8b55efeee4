// Moves each dequantise after the operations that integers can do without rounding: data movement,
// maxima, sums and products. A dot of two dequantised arrays becomes the dequantise of a dot in
// s32.
#include <float.h>

#include "compiler/passes/dequantised.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

static Hlo *dequantised_sums(HloBuilder *b, Hlo *sums, Spread scale) {
  return build_dequantised(b, (Dequantised){sums, scale, scalar_spread(b, HLO_S32, 0)});
}

// Sums are not worth moving unless that is free: they are as wide as floats.
static Hlo *sink_past_movement(HloBuilder *b, const Hlo *x, Dequantised in) {
  if (hlo_type_bytes(hlo_type(in.levels)) > 2 && x->opcode != HLO_RESHAPE &&
      x->opcode != HLO_TRANSPOSE)
    return NULL;
  Dequantised out = {NULL, spread_moved(in.scale, x), spread_moved(in.zero, x)};
  if (!out.scale.values || !out.zero.values) return NULL;
  out.levels = with_first_operand(b, x, in.levels);
  return build_dequantised(b, out);
}

static bool is_zero(HloBuilder *b, Hlo *x) { return spread_is_within(spread_of(b, x), 0, 0); }

// Zero is the one value that is sure to be a level.
static Hlo *sink_past_zero(HloBuilder *b, const Hlo *x, Dequantised in, Hlo *other) {
  NnAffine affine;
  if (!is_byte_array(in.levels) || !affine_of(in, &affine) || !is_zero(b, other)) return NULL;
  if (x->opcode == HLO_PAD) {
    const HloPadding *padding = x->attributes.padding;
    in.levels =
        hlo_pad(b, in.levels, in.zero.values, padding->low, padding->high, padding->interior);
  } else {
    in.levels = hlo_binary(b, x->opcode, in.levels, in.zero.values);
  }
  return build_dequantised(b, in);
}

static Hlo *sink_past_concatenation(HloBuilder *b, const Hlo *x, Dequantised in) {
  NnAffine first, affine;
  if (!affine_of(in, &first)) return NULL;
  Hlo **parts = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++) {
    if (!match_dequantised(b, parts[k], &in) || !affine_of(in, &affine) ||
        !is_same_affine(affine, first)) {
      return NULL;
    }
    parts[k] = in.levels;
  }
  in.levels = hlo_concatenate(b, parts, x->operand_count, x->dimensions.at[0]);
  return build_dequantised(b, in);
}

static Hlo *sink_past_reduction(HloBuilder *b, const Hlo *x, Dequantised in) {
  NnAffine affine;
  HloOpcode opcode;
  if (!is_byte_array(in.levels) || !affine_of(in, &affine) ||
      !hlo_is_simple_reducer(x->callees[0], &opcode))
    return NULL;
  if ((opcode != HLO_ADD && opcode != HLO_MAXIMUM && opcode != HLO_MINIMUM) ||
      !reduces_by(b, x, opcode))
    return NULL;
  if (opcode != HLO_ADD) {
    in.levels = same_reduction_of(b, x, opcode, in.levels);
    return build_dequantised(b, in);
  }
  const Dims terms = x->opcode == HLO_REDUCE ? dims_select(hlo_dims(in.levels), x->dimensions)
                                             : x->attributes.window->sizes;
  if (dims_product(terms) > INT32_MAX / UINT8_MAX) return NULL;
  return dequantised_sums(b, same_reduction_of(b, x, HLO_ADD, centred_levels(b, in)), in.scale);
}

// A positive constant factor or divisor joins the scale.
static Hlo *sink_past_product(HloBuilder *b, const Hlo *x, Dequantised in, Hlo *other) {
  Dequantised factor;
  if (!keeps_order(in)) return NULL;
  if (x->opcode == HLO_MULTIPLY && is_byte_array(in.levels) &&
      match_dequantised(b, other, &factor) && is_byte_array(factor.levels)) {
    Hlo *left = centred_levels(b, in), *product = hlo_mul(b, left, centred_levels(b, factor));
    return dequantised_sums(b, product, spread_binary(b, HLO_MULTIPLY, in.scale, factor.scale));
  }
  const Spread constant = spread_of(b, other);
  if (!spread_is_within(constant, FLT_MIN, FLT_MAX)) return NULL;
  in.scale = spread_binary(b, x->opcode, in.scale, constant);
  return spread_is_within(in.scale, FLT_MIN, FLT_MAX) ? build_dequantised(b, in) : NULL;
}

// fold_zero_points then takes the subtractions out.
static Hlo *sink_past_contraction(HloBuilder *b, const Hlo *x) {
  Dequantised in[2];
  if (why_not_of_integers(b, x, in)) return NULL;
  Hlo *left = centred_levels(b, in[0]), *right = centred_levels(b, in[1]);
  Hlo *sums = x->opcode == HLO_DOT ? hlo_dot(b, left, right, x->attributes.dot)
                                   : hlo_convolution(b, left, right, x->attributes.convolution);
  const Spread scale =
      spread_binary(b, HLO_MULTIPLY, spread_renumbered(in[0].scale, dimensions_in_result(x, 0)),
                    spread_renumbered(in[1].scale, dimensions_in_result(x, 1)));
  return dequantised_sums(b, sums, scale);
}

static Hlo *sink(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  if (x->operand_count == 0 || hlo_type(x) != HLO_F32) return NULL;
  const bool swaps =
      hlo_opcode_is(x->opcode, HLO_COMMUTATIVE) && x->operands[0]->opcode != HLO_DEQUANTISE;
  Dequantised in;
  if (!match_dequantised(b, x->operands[swaps], &in)) return NULL;
  switch (x->opcode) {
    case HLO_CONCATENATE:
      return sink_past_concatenation(b, x, in);
    case HLO_CONVOLUTION:
    case HLO_DOT:
      return sink_past_contraction(b, x);
    case HLO_DIVIDE:
    case HLO_MULTIPLY:
      return sink_past_product(b, x, in, x->operands[!swaps]);
    case HLO_MAXIMUM:
    case HLO_MINIMUM:
    case HLO_PAD:
      return sink_past_zero(b, x, in, x->operands[!swaps]);
    case HLO_REDUCE:
    case HLO_REDUCE_WINDOW:
      return sink_past_reduction(b, x, in);
    default:
      return only_moves_elements(x) ? sink_past_movement(b, x, in) : NULL;
  }
}

bool sink_dequantisation(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, sink, NULL, diagnostics);
}
