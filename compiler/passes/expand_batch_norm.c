// Writes the three batch normalisations as elementwise operations and sums, in at least f32.
#include "compiler/hlo/library_call.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

typedef struct Expansion {
  HloBuilder *b;
  const Hlo *instruction;
  Dims sizes;
  int feature;
} Expansion;

static Hlo *operand(const Expansion *e, int i) {
  Hlo *x = e->instruction->operands[i];
  return hlo_convert(e->b, x, hlo_type_widened(hlo_type(x)));
}

static Hlo *spread(const Expansion *e, Hlo *per_feature) {
  return hlo_broadcast(e->b, per_feature, e->sizes, DIMS(e->feature));
}

static Hlo *sum_by_feature(const Expansion *e, Hlo *x) {
  return hlo_reduce_with(e->b, HLO_ADD, x, dims_complement(e->sizes.count, DIMS(e->feature)));
}

static Hlo *per_sample(const Expansion *e, Hlo *sum) {
  double samples = (double)dims_product(dims_erase(e->sizes, e->feature));
  return hlo_div(e->b, sum, hlo_like(e->b, sum, samples));
}

static Hlo *inverse_deviation(const Expansion *e, Hlo *variance) {
  Hlo *epsilon = hlo_like(e->b, variance, e->instruction->attributes.batch_norm.epsilon);
  return hlo_unary(e->b, HLO_RSQRT, hlo_add(e->b, variance, epsilon));
}

static Hlo *normalise(const Expansion *e, Hlo *centred, Hlo *variance) {
  Hlo *scale = hlo_mul(e->b, operand(e, 1), inverse_deviation(e, variance));
  Hlo *scaled = hlo_mul(e->b, centred, spread(e, scale));
  return hlo_add(e->b, scaled, spread(e, operand(e, 2)));
}

static Hlo *narrowed_tuple(const Expansion *e, Hlo **elements, int count) {
  for (int i = 0; i < count; i++) {
    elements[i] = hlo_convert(e->b, elements[i], e->instruction->shape.elements[i].type);
  }
  return hlo_tuple(e->b, elements, count);
}

static Hlo *expand_inference(const Expansion *e) {
  Hlo *x = operand(e, 0);
  Hlo *centred = hlo_sub(e->b, x, spread(e, operand(e, 3)));
  return hlo_convert(e->b, normalise(e, centred, operand(e, 4)), hlo_type(e->instruction));
}

static Hlo *expand_training(const Expansion *e) {
  Hlo *x = operand(e, 0);
  Hlo *mean = per_sample(e, sum_by_feature(e, x));
  Hlo *centred = hlo_sub(e->b, x, spread(e, mean));
  Hlo *variance = per_sample(e, sum_by_feature(e, hlo_mul(e->b, centred, centred)));
  return narrowed_tuple(e, HLO_LIST(normalise(e, centred, variance), mean, variance));
}

static Hlo *expand_gradient(const Expansion *e) {
  HloBuilder *b = e->b;
  Hlo *x = operand(e, 0);
  Hlo *gradient = operand(e, 4);
  Hlo *inverse = inverse_deviation(e, operand(e, 3));
  Hlo *centred = hlo_sub(b, x, spread(e, operand(e, 2)));
  Hlo *of_offset = sum_by_feature(e, gradient);
  Hlo *of_scale = hlo_mul(b, sum_by_feature(e, hlo_mul(b, gradient, centred)), inverse);
  Hlo *slope = spread(e, hlo_mul(b, per_sample(e, of_scale), inverse));
  Hlo *residual = hlo_sub(b, gradient, spread(e, per_sample(e, of_offset)));
  residual = hlo_sub(b, residual, hlo_mul(b, centred, slope));
  Hlo *of_x = hlo_mul(b, residual, spread(e, hlo_mul(b, operand(e, 1), inverse)));
  return narrowed_tuple(e, HLO_LIST(of_x, of_scale, of_offset));
}

static Hlo *expand(HloRewriter *rewriter, Hlo *x) {
  if (!hlo_is_batch_norm(x)) return NULL;
  Expansion e = {rewriter->builder, x, hlo_dims(x->operands[0]),
                 x->attributes.batch_norm.feature_index};
  if (x->opcode == HLO_BATCH_NORM_INFERENCE) return expand_inference(&e);
  return x->opcode == HLO_BATCH_NORM_TRAINING ? expand_training(&e) : expand_gradient(&e);
}

bool expand_batch_norm(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, expand, NULL, diagnostics);
}

static bool is_within_cudnn_limits(const Hlo *x) {
  enum { MOST_IMAGES = 65535 };
  const HloType type = hlo_type(x->operands[0]);
  for (int k = 0; k < x->operand_count; k++) {
    if (hlo_type(x->operands[k]) != type) return false;
  }
  const BatchNormImages images = hlo_batch_norm_images(x);
  return (type == HLO_F32 || type == HLO_F64) && hlo_fits_library(x) && images.channels > 0 &&
         images.batch <= MOST_IMAGES && images.batch * images.pixels > 1 &&
         x->attributes.batch_norm.epsilon >= 0;
}

// Such a one folds into the weights before it, and then costs nothing.
static bool is_frozen(const Hlo *x) {
  for (int k = 1; k < x->operand_count; k++) {
    if (!is_broadcast_constant(x->operands[k])) return false;
  }
  return x->opcode == HLO_BATCH_NORM_INFERENCE;
}

// Keras writes a layer norm so, with a feature for each row. As plain operations it is one kernel,
// along with its real scale and offset.
static bool is_layer_norm(const Hlo *x) {
  if (x->opcode != HLO_BATCH_NORM_TRAINING) return false;
  const BatchNormImages images = hlo_batch_norm_images(x);
  return images.batch == 1 && x->attributes.batch_norm.feature_index == 1 &&
         is_splat_of(x->operands[1], 1) && is_splat_of(x->operands[2], 0);
}

static Hlo *expand_unless_for_cudnn(HloRewriter *rewriter, Hlo *x) {
  if (hlo_is_batch_norm(x) && is_within_cudnn_limits(x) && !is_frozen(x) && !is_layer_norm(x))
    return NULL;
  return hlo_is_batch_norm(x) ? expand(rewriter, x) : forward_tuple_element(rewriter, x);
}

bool expand_batch_norm_beyond_cudnn(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, expand_unless_for_cudnn, NULL, diagnostics);
}
