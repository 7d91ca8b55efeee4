// Folds constant scales and shifts of a dot's or convolution's output features, such as a batch
// normalisation, into its constant weights and one bias.
//
// That reorders the arithmetic, so it is done only where the new order has the old one's range. No
// weight underflows, and no weight or bias grows past MOST_GROWN, so a sum overflows sooner only
// for inputs within that factor of overflowing by themselves.
#include <float.h>
#include <math.h>

#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

static const double MOST_GROWN = 65536;

// The dimension of the weights that makes the last dimension of the result, or -1.
static int64_t weight_feature_dimension(const Hlo *x) {
  if (x->opcode != HLO_CONVOLUTION && x->opcode != HLO_DOT) return -1;
  int rank = hlo_rank(x->operands[1]);
  if (x->opcode == HLO_CONVOLUTION) {
    return has_identity_layouts(x->attributes.convolution) ? rank - 1 : -1;
  }
  const HloDotDims *dims = x->attributes.dot;
  Dims free = dims_complement(rank, dims_concat(dims->rhs_batch, dims->rhs_contracting));
  return free.count > 0 ? free.at[free.count - 1] : -1;
}

static bool is_finite(const HloLiteral *literal) {
  for (int64_t i = 0, size = dims_product(literal->shape.dims); i < size; i++) {
    if (!isfinite(hlo_literal_get_double(literal, i))) return false;
  }
  return true;
}

// The finite scalar or vector that x repeats along all but its last dimension, or null.
static Hlo *feature_constant(Hlo *x) {
  if (!is_broadcast_constant(x)) return NULL;
  Hlo *constant = x->opcode == HLO_BROADCAST ? x->operands[0] : x;
  Dims dimensions = x == constant ? dims_range(0, hlo_rank(x)) : x->dimensions;
  for (int d = 0; d < dimensions.count; d++) {
    if (dimensions.at[d] != hlo_rank(x) - 1 && hlo_dim(constant, d) != 1) return NULL;
  }
  return is_finite(constant->attributes.literal) ? constant : NULL;
}

static double value_for(const Hlo *constant, int64_t feature) {
  return hlo_literal_get_double(constant->attributes.literal,
                                hlo_element_count(constant) == 1 ? 0 : feature);
}

static double factor_for(HloOpcode opcode, const Hlo *scale, int64_t feature) {
  const double value = fabs(value_for(scale, feature));
  return opcode == HLO_DIVIDE ? 1 / value : value;
}

static bool grows_too_far(double magnitude, double factor) {
  return factor > 1 && !(magnitude * factor <= MOST_GROWN);
}

static bool scaled_weights_stay_in_range(const Hlo *product, HloOpcode opcode, const Hlo *scale) {
  const Hlo *weights = product->operands[1];
  hlo_literal_align(weights->attributes.literal);
  const HloLiteral *literal = weights->attributes.literal;
  const bool is_f32 = hlo_type(weights) == HLO_F32;
  const double least_normal = is_f32 ? FLT_MIN : DBL_MIN;
  const int64_t dimension = weight_feature_dimension(product),
                features = hlo_dim(weights, dimension);
  const int64_t run = dims_strides(hlo_dims(weights)).at[dimension];
  Arena *arena = arena_create();
  double *factors = ARENA_ARRAY(arena, double, features);
  for (int64_t n = 0; n < features; n++) factors[n] = factor_for(opcode, scale, n);
  bool stays = true;
  for (int64_t i = 0, size = hlo_element_count(weights); i < size && stays;) {
    for (int64_t n = 0; n < features; n++) {
      for (const int64_t end = i + run; i < end; i++) {
        const double weight = fabs(is_f32 ? ((const UnalignedFloat *)literal->data)[i]
                                          : hlo_literal_get_double(literal, i));
        const bool underflows =
            weight >= least_normal && factors[n] > 0 && weight * factors[n] < least_normal;
        stays &= !underflows && !grows_too_far(weight, factors[n]);
      }
    }
  }
  arena_destroy(arena);
  return stays;
}

static bool is_moderate(const Hlo *shift) {
  for (int64_t n = 0; n < hlo_element_count(shift); n++) {
    if (fabs(value_for(shift, n)) > MOST_GROWN) return false;
  }
  return true;
}

static Hlo *as_vector(HloBuilder *b, Hlo *constant, int64_t features) {
  Hlo *flat = hlo_reshape(b, constant, DIMS(hlo_element_count(constant)));
  return hlo_broadcast_to(b, flat, DIMS(features));
}

// product + bias, where nothing else needs either the product or the sum.
typedef struct Layer {
  Hlo *product;
  Hlo *bias;  // A feature constant, or null.
} Layer;

static bool match_layer(const HloRewriter *rewriter, Hlo *x, Layer *layer) {
  bool is_sum = x->opcode == HLO_ADD;
  *layer = (Layer){.product = is_sum ? x->operands[0] : x};
  if (weight_feature_dimension(layer->product) < 0 || hlo_use_count(rewriter, x) != 1 ||
      hlo_use_count(rewriter, layer->product) != 1) {
    return false;
  }
  if (is_sum) layer->bias = feature_constant(x->operands[1]);
  return !is_sum || layer->bias != NULL;
}

static Hlo *scale_weights(HloBuilder *b, const Hlo *product, HloOpcode opcode, Hlo *scale) {
  Hlo *weights = product->operands[1];
  Hlo *spread = hlo_broadcast(b, scale, hlo_dims(weights), DIMS(weight_feature_dimension(product)));
  return hlo_clone(b, product,
                   (Hlo *[]){product->operands[0], hlo_binary(b, opcode, weights, spread)});
}

// Weights that have other users would be stored twice, and those of 16 bits rounded again.
static bool can_scale(const HloRewriter *rewriter, Layer layer, HloOpcode opcode,
                      const Hlo *scale) {
  const Hlo *weights = layer.product->operands[1];
  if (weights->opcode != HLO_CONSTANT || hlo_use_count(rewriter, weights) != 1) return false;
  if (hlo_type(weights) != hlo_type(layer.product) || layer.product->precision == HLO_HOLDS_BF16 ||
      layer.product->precision == HLO_HOLDS_F16) {
    return false;
  }
  for (int64_t n = 0; layer.bias != NULL && n < hlo_dim(layer.product, -1); n++) {
    if (grows_too_far(fabs(value_for(layer.bias, n)), factor_for(opcode, scale, n))) return false;
  }
  return scaled_weights_stay_in_range(layer.product, opcode, scale);
}

// A huge shift may be there to round the sum, or to be taken off again.
static bool can_shift(Layer layer, HloOpcode opcode, const Hlo *shift) {
  return layer.bias == NULL ? opcode == HLO_SUBTRACT
                            : is_moderate(layer.bias) && is_moderate(shift);
}

static Hlo *fold(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  bool scales = x->opcode == HLO_MULTIPLY || x->opcode == HLO_DIVIDE;
  bool shifts = x->opcode == HLO_ADD || x->opcode == HLO_SUBTRACT;
  Layer layer;
  if ((!scales && !shifts) || (hlo_type(x) != HLO_F32 && hlo_type(x) != HLO_F64) ||
      !match_layer(rewriter, x->operands[0], &layer)) {
    return NULL;
  }
  Hlo *constant = feature_constant(x->operands[1]);
  if (constant == NULL || !(scales ? can_scale(rewriter, layer, x->opcode, constant)
                                   : can_shift(layer, x->opcode, constant))) {
    return NULL;
  }
  Hlo *vector = as_vector(b, constant, hlo_dim(x, -1));
  Hlo *product = scales ? scale_weights(b, layer.product, x->opcode, vector) : layer.product;
  if (layer.bias == NULL) return scales ? product : hlo_add(b, product, hlo_neg(b, vector));
  return hlo_add(b, product,
                 hlo_binary(b, x->opcode, as_vector(b, layer.bias, hlo_dim(x, -1)), vector));
}

bool fold_scales(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, fold, NULL, diagnostics);
}
