#include "compiler/calibrate/layers.h"

#include <float.h>
#include <math.h>

#include "compiler/hlo/rewrite.h"

// With fewer products in a sum, conversions cost what integers save. More could overflow an s32.
enum { LEAST_DEPTH = 8, MOST_DEPTH = INT32_MAX / (UINT8_MAX * INT8_MAX) };

static bool is_uniform(const Hlo *x, double value) {
  return x->opcode == HLO_CONSTANT && hlo_rank(x) == 0 &&
         hlo_literal_get_double(x->attributes.literal, 0) == value;
}

static bool is_constant(const Hlo *x) {
  return (x->opcode == HLO_BROADCAST ? x->operands[0] : x)->opcode == HLO_CONSTANT;
}

// Whether it gives the same on levels as on what they stand for.
static bool keeps_levels(const Hlo *x) {
  HloOpcode reducer = HLO_ADD;
  switch (x->opcode) {
    case HLO_RESHAPE:
    case HLO_TRANSPOSE:
      return true;
    case HLO_PAD:
      return is_uniform(x->operands[1], 0);
    case HLO_REDUCE_WINDOW:
      return hlo_is_simple_reducer(x->callees[0], &reducer) && reducer == HLO_MAXIMUM &&
             is_uniform(x->operands[1], -INFINITY);
    default:
      return false;
  }
}

static const Hlo *origin_of(const Hlo *x) {
  while (keeps_levels(x)) x = x->operands[0];
  return x;
}

static int64_t feature_dimension(const Hlo *product) {
  const int last = hlo_rank(product->operands[1]) - 1;
  const bool is_transposed =
      product->opcode == HLO_DOT && product->attributes.dot->rhs_contracting.at[0] == last;
  return last - is_transposed;
}

static int64_t depth_of(const Hlo *product) {
  const Hlo *weights = product->operands[1];
  return product->opcode == HLO_DOT
             ? hlo_dim(weights, product->attributes.dot->rhs_contracting.at[0])
             : dims_product(dims_slice(hlo_dims(weights), 0, hlo_rank(weights) - 1));
}

static bool quantise_weights(Arena *arena, const Hlo *product, Layer *layer) {
  const Hlo *weights = product->operands[1];
  const UnalignedFloat *values = weights->attributes.literal->data;
  const int64_t dimension = feature_dimension(product), features = hlo_dim(weights, dimension);
  const int64_t run = dims_strides(hlo_dims(weights)).at[dimension];
  const int64_t size = hlo_element_count(weights);
  layer->weight_scales = hlo_literal_release_with(arena, hlo_literal_new(HLO_F32, DIMS(features)));
  float *scales = layer->weight_scales->data;
  for (int64_t i = 0; i < size; i++) {
    if (!isfinite(values[i])) return false;
    float *scale = &scales[i / run % features];
    *scale = fmaxf(*scale, fabsf(values[i]) / INT8_MAX);
  }
  float greatest = FLT_MIN;
  for (int64_t n = 0; n < features; n++) greatest = fmaxf(greatest, scales[n]);
  // A dead feature still has its bias, which is kept in its steps.
  for (int64_t n = 0; n < features; n++) scales[n] = scales[n] < FLT_MIN ? greatest : scales[n];
  layer->greatest_weight_scale = greatest;
  layer->weights = hlo_literal_release_with(arena, hlo_literal_new(HLO_S8, hlo_dims(weights)));
  int8_t *levels = layer->weights->data;
  for (int64_t i = 0; i < size; i++)
    levels[i] = (int8_t)lrintf(values[i] / scales[i / run % features]);
  return true;
}

// Returns null, or why the product cannot be quantised.
static const char *describe(Arena *arena, const Hlo *product, HloVector users, Layer *layer) {
  if (hlo_type(product) != HLO_F32) return "it does not compute in f32";
  if (product->operands[1]->opcode != HLO_CONSTANT) return "it has no constant weights";
  if (depth_of(product) < LEAST_DEPTH) return "its sums are too short to gain from integers";
  if (depth_of(product) > MOST_DEPTH) return "its sums could overflow 32 bits";
  if (!quantise_weights(arena, product, layer)) return "its weights are not all finite";
  const bool has_bias =
      users.count == 1 && users.at[0]->opcode == HLO_ADD && is_constant(users.at[0]->operands[1]);
  layer->product = product->position;
  layer->output = has_bias ? users.at[0]->position : product->position;
  layer->origin = origin_of(product->operands[0])->position;
  return NULL;
}

static const char *name_of(Arena *arena, const Hlo *x) {
  if (x->source && x->source->node) return x->source->node;
  return arena_printf(arena, "%s %s", hlo_shape_string(arena, &x->shape),
                      hlo_opcode_name(x->opcode));
}

Layers layers_find(Arena *arena, const HloModule *module) {
  Layers layers = {0};
  const HloVector *users = hlo_computation_users(module->entry, arena);
  const HloComputationVector computations = hlo_module_post_order(module, arena);
  for (int c = computations.count - 1; c >= 0; c--) {
    for (int i = 0; i < computations.at[c]->instructions.count; i++) {
      const Hlo *x = computations.at[c]->instructions.at[i];
      if (x->opcode != HLO_DOT && x->opcode != HLO_CONVOLUTION) continue;
      Layer layer = {.finding = {.node = name_of(module->arena, x), .error = NAN}};
      layer.finding.why_not_quantised = computations.at[c] == module->entry
                                            ? describe(arena, x, users[i], &layer)
                                            : "it is inside a loop or a branch";
      VECTOR_PUSH(arena, &layers, layer);
    }
  }
  return layers;
}

static Hlo *quantise(HloBuilder *b, Hlo *x, HloQuantisation by) {
  return hlo_quantise(b, x, hlo_scalar(b, HLO_F32, by.scale), hlo_scalar(b, HLO_F32, by.zero_point),
                      HLO_U8);
}

static Hlo *dequantise(HloBuilder *b, Hlo *levels, HloQuantisation by) {
  return hlo_ternary(b, HLO_DEQUANTISE, levels, hlo_scalar(b, HLO_F32, by.scale),
                     hlo_scalar(b, HLO_F32, by.zero_point));
}

static Hlo *product_of_levels(HloBuilder *b, const Hlo *product, Hlo *levels, const Layer *layer) {
  Hlo *weights = hlo_constant(b, hlo_literal_retain(layer->weights));
  Hlo *scales = hlo_broadcast(b, hlo_constant(b, hlo_literal_retain(layer->weight_scales)),
                              hlo_dims(weights), DIMS(feature_dimension(product)));
  Hlo *input = dequantise(b, levels, layer->input);
  weights = hlo_ternary(b, HLO_DEQUANTISE, weights, scales, hlo_scalar(b, HLO_F32, 0));
  return hlo_clone(b, product, (Hlo *[]){input, weights});
}

Hlo *layer_build_quantised(HloBuilder *b, const Layer *layer) {
  const Hlo *product = b->computation->instructions.at[layer->product];
  return product_of_levels(b, product, quantise(b, product->operands[0], layer->input), layer);
}

// What is to be done with one instruction of the entry.
typedef struct Step {
  const Layer *layer;        // Whose product it is.
  const Layer *corrected;    // Whose output it is, if that has a drift.
  const Layer *reader;       // A quantised layer that reads it, or what is moved from it.
  bool has_float_reader;     // Of an origin: a layer that reads it stays in f32.
  bool ends_in_levels;       // It, or a sum or a ReLU of it, is an origin.
  struct Step *operands[2];  // Those of which it takes the levels.
  Hlo *levels;               // Once they are built.
} Step;

static Hlo *move_levels(HloBuilder *b, const Hlo *x, Hlo *levels, HloQuantisation by) {
  if (x->opcode == HLO_REDUCE_WINDOW)
    return hlo_reduce_window_with(b, HLO_MAXIMUM, levels, x->attributes.window);
  if (x->opcode == HLO_RESHAPE) return hlo_reshape(b, levels, hlo_dims(x));
  if (x->opcode == HLO_TRANSPOSE) return hlo_transpose(b, levels, x->dimensions);
  const HloPadding *padding = x->attributes.padding;
  return hlo_pad(b, levels, hlo_scalar(b, HLO_U8, by.zero_point), padding->low, padding->high,
                 padding->interior);
}

// The drift is taken off the bias, where it costs nothing.
static Hlo *remove_drift(HloBuilder *b, Hlo *output, const Layer *layer) {
  const bool has_bias = layer->output != layer->product;
  Hlo *bias = has_bias ? output->operands[1] : hlo_like(b, output, 0);
  if (bias->opcode == HLO_BROADCAST && hlo_rank(bias->operands[0]) == 0) bias = bias->operands[0];
  if (bias->opcode == HLO_BROADCAST && dims_equal(bias->dimensions, DIMS(hlo_rank(bias) - 1)))
    bias = bias->operands[0];
  bias = hlo_sub(b, bias, hlo_constant(b, hlo_literal_retain(layer->drift)));
  return hlo_add(b, has_bias ? output->operands[0] : output, bias);
}

static Hlo *take_step(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  Step *step = &((Step *)rewriter->context)[x->position];
  Hlo *value = x;
  if (step->layer) {
    value = product_of_levels(b, x, step->operands[0]->levels, step->layer);
  } else if (x->opcode == HLO_ADD && (step->operands[0] || step->operands[1])) {
    Hlo *terms[2];
    for (int k = 0; k < 2; k++) {
      const Step *term = step->operands[k];
      terms[k] = term ? dequantise(b, term->levels, term->reader->input) : x->operands[k];
    }
    value = hlo_add(b, terms[0], terms[1]);
  }
  if (step->corrected) value = remove_drift(b, value, step->corrected);
  if (step->reader) {
    step->levels = step->reader->origin == x->position
                       ? quantise(b, value, step->reader->input)
                       : move_levels(b, x, step->operands[0]->levels, step->reader->input);
  }
  return value;
}

static void plan_layer(Step *steps, const HloComputation *entry, const Layer *layer) {
  const Hlo *x = entry->instructions.at[layer->product];
  steps[x->position].layer = layer;
  if (layer->drift) steps[layer->output].corrected = layer;
  do {
    steps[x->position].operands[0] = &steps[x->operands[0]->position];
    x = x->operands[0];
    steps[x->position].reader = layer;
  } while (x->position != layer->origin);
  steps[layer->origin].ends_in_levels = true;
}

// A skip connection whose sum is quantised anyway reads the levels that its tensor already has, so
// that the tensor need not be kept in f32 too.
static void plan_skip_connections(Step *steps, const HloComputation *entry) {
  for (int i = entry->instructions.count - 1; i >= 0; i--) {
    const Hlo *x = entry->instructions.at[i];
    const bool is_sum = x->opcode == HLO_ADD;
    if (!steps[i].ends_in_levels || !(is_sum || x->opcode == HLO_MAXIMUM ||
                                      x->opcode == HLO_MINIMUM || x->opcode == HLO_CLAMP)) {
      continue;
    }
    for (int k = 0; k < x->operand_count; k++) {
      Step *operand = &steps[x->operands[k]->position];
      operand->ends_in_levels = true;
      if (is_sum && operand->reader && !steps[operand->reader->origin].has_float_reader)
        steps[i].operands[k] = operand;
    }
  }
}

bool layers_quantise(HloComputation *entry, Layers layers, Diagnostics *diagnostics) {
  Arena *scratch = arena_create();
  Step *steps = ARENA_ARRAY(scratch, Step, entry->instructions.count);
  for (int i = 0; i < layers.count; i++) {
    const Layer *layer = &layers.at[i];
    if (is_quantised(layer)) {
      plan_layer(steps, entry, layer);
    } else if (layer->weights) {
      steps[layer->origin].has_float_reader = true;
    }
  }
  plan_skip_connections(steps, entry);
  const int earlier_errors = diagnostics->errors.count;
  hlo_rewrite_computation(entry, take_step, steps, diagnostics);
  arena_destroy(scratch);
  return diagnostics->errors.count == earlier_errors;
}
