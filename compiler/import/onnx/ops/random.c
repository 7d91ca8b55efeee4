// Random ops. ONNX names no generator, so these use Philox: each run of a node has a stream of its
// own, which the node's seed, or else its place in the graph, picks.
#include <string.h>

#include "compiler/import/math/philox.h"
#include "compiler/import/nn/categorical.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"

enum { UNIFORM, NORMAL };

static uint64_t seed_of(OnnxOp *op) {
  if (!onnx_has_attr(op, "seed")) return onnx_node_hash(op);
  if (strcmp(op->type, "Dropout") == 0) return (uint64_t)onnx_attr_int(op, "seed", 0);
  float seed = onnx_attr_float(op, "seed", 0);
  uint32_t bits = 0;
  memcpy(&bits, &seed, sizeof bits);
  return bits;
}

static Philox next_generator(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Philox generator = {.key = hlo_scalar_int(b, HLO_U64, (int64_t)seed_of(op))};
  generator.counter_low = hlo_scalar_int(b, HLO_U64, 0);
  generator.counter_high = onnx_next_random_counter(op);
  return generator;
}

static Hlo *draw(OnnxOp *op, int distribution, HloType type, Dims dims) {
  HloBuilder *b = op->builder;
  Hlo *zeros = hlo_full(b, type, dims, 0);  // Checks the shape.
  if (!nn_check(b, hlo_type_is(type, HLO_KIND_FLOAT), "it cannot draw %s", hlo_type_name(type)) ||
      dims_product(dims) == 0) {
    return zeros;
  }
  Hlo *x = (distribution == UNIFORM ? philox_uniform : philox_normal)(b, next_generator(op), type,
                                                                      dims_product(dims));
  return hlo_reshape(b, x, dims);
}

// Uniform numbers are drawn in their own type, since rounding wider ones could reach the bound.
static void set_samples(OnnxOp *op, Dims dims, HloType fallback) {
  HloBuilder *b = op->builder;
  HloType type = onnx_attr_plain_type(op, "dtype", fallback);
  bool is_uniform = op->variant == UNIFORM;
  double origin = onnx_attr_float(op, is_uniform ? "low" : "mean", 0);
  double scale =
      is_uniform ? onnx_attr_float(op, "high", 1) - origin : onnx_attr_float(op, "scale", 1);
  Hlo *x = hlo_widen(b, draw(op, op->variant, is_uniform ? type : hlo_type_widened(type), dims));
  onnx_set_output(op, 0, hlo_convert(b, hlo_offset(b, hlo_scale(b, x, scale), origin), type));
}

static void lower_random(OnnxOp *op) {
  onnx_require_attr(op, "shape");
  set_samples(op, onnx_attr_ints(op, "shape", NO_DIMS), HLO_F32);
}

static void lower_random_like(OnnxOp *op) {
  Hlo *x = onnx_input(op, 0);
  set_samples(op, hlo_dims(x), hlo_type(x));
}

static void lower_bernoulli(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *chances = onnx_wide_input(op, 0);
  Hlo *hits =
      hlo_compare(b, HLO_LT, draw(op, UNIFORM, hlo_type(chances), hlo_dims(chances)), chances);
  onnx_set_output(
      op, 0, hlo_convert(b, hits, onnx_attr_plain_type(op, "dtype", hlo_type(onnx_input(op, 0)))));
}

static void lower_multinomial(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *logits = onnx_real_input(op, 0);
  onnx_check_rank(op, "the input", logits, 2);
  int64_t samples = onnx_attr_int(op, "sample_size", 1);
  nn_check(b, samples > 0 && dims_product(DIMS(hlo_dim(logits, 0), samples)) <= INT32_MAX,
           "'sample_size' must be positive, and not too large");
  if (!nn_check(b, hlo_dim(logits, 1) > 0, "there are no classes")) return;
  Hlo *classes = nn_draw_classes(b, next_generator(op), logits, samples);
  onnx_set_output(op, 0, hlo_convert(b, classes, onnx_attr_plain_type(op, "dtype", HLO_S32)));
}

// The share that is dropped, which is 0 outside training. Null if it is known to be 0.
static Hlo *dropped_share(OnnxOp *op) {
  HloBuilder *b = op->builder;
  if (!onnx_has_input(op, 2)) return NULL;
  Hlo *is_training = onnx_scalar_input(op, 2);
  const HloLiteral *known = onnx_try_constant(op, is_training);
  if (known && !hlo_literal_get_int(known, 0)) return NULL;
  Hlo *ratio = onnx_has_input(op, 1) ? onnx_scalar_input(op, 1) : hlo_scalar(b, HLO_F32, 0.5);
  nn_check(b, hlo_type_is(hlo_type(ratio), HLO_KIND_FLOAT), "the ratio cannot be of type %s",
           onnx_type_name(onnx_input_type(op, 1)));
  return hlo_keep_where(b, is_training, ratio);
}

static void lower_dropout(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *ratio = dropped_share(op);
  if (!ratio) {
    onnx_set_output(op, 0, x);
    onnx_set_output(op, 1, hlo_full(b, op->opset < 10 ? hlo_type(x) : HLO_PRED, hlo_dims(x), 1));
    return;
  }
  x = onnx_wide_input(op, 0);
  ratio = hlo_convert(b, ratio, hlo_type(x));
  Hlo *is_kept = hlo_compare(b, HLO_GE, draw(op, UNIFORM, hlo_type(x), hlo_dims(x)), ratio);
  onnx_set_narrowed_output(op, 0,
                           hlo_keep_where(b, is_kept, hlo_div(b, x, hlo_one_minus(b, ratio))));
  onnx_set_output(op, 1, is_kept);
}

static const OnnxLowering LOWERINGS[] = {
    {"Bernoulli", lower_bernoulli, .since = 15, .inputs = {1, 1}, .attributes = "dtype seed"},
    {"Dropout", lower_dropout, .inputs = {1, 3}, .attributes = "ratio seed",
     .narrow = ONNX_MOVES_NARROW},
    {"Multinomial", lower_multinomial, .inputs = {1, 1}, .attributes = "dtype sample_size seed"},
    {"RandomNormal", lower_random, NORMAL, .attributes = "dtype mean scale seed shape"},
    {"RandomNormalLike", lower_random_like, NORMAL, .inputs = {1, 1},
     .attributes = "dtype mean scale seed"},
    {"RandomUniform", lower_random, UNIFORM, .attributes = "dtype high low seed shape"},
    {"RandomUniformLike", lower_random_like, UNIFORM, .inputs = {1, 1},
     .attributes = "dtype high low seed"},
};

const OnnxFamily onnx_random_family = {"Random numbers", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
