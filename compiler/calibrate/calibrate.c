// The model is compiled and run three times. The first shows the range of each layer's input. The
// second has a quantised twin beside each layer, and shows what that layer alone would lose. The
// third is the quantised model, whose results are compared with those of the first.
#include "compiler/calibrate/calibrate.h"

#include <math.h>
#include <string.h>

#include "compiler/calibrate/comparison.h"
#include "compiler/calibrate/histogram.h"
#include "compiler/calibrate/layers.h"
#include "compiler/calibrate/loss.h"
#include "compiler/calibrate/samples.h"
#include "compiler/passes/pipeline.h"

static const double MOST_LAYER_ERROR = 0.1, MOST_QUIET_RESULT_ERROR = 0.2;

typedef struct Calibration {
  Arena *arena;  // Lasts until the calibration ends.
  HloFunction *function;
  const HostCompiler *compiler;
  Diagnostics *diagnostics;
  Samples samples;
  Layers layers;
  HloLiteral **references;  // The f32 model's results, for one sample after another.
  Findings *findings;
} Calibration;

static HloLiteral *copy_result(const Calibration *c, const Trial *trial, int result) {
  const HloShape *shape = &c->function->results.at[result].shape;
  return hlo_literal_from(shape->type, shape->dims, trial_result(trial, result));
}

// A tensor that layers read.
typedef struct Origin {
  Histogram *histogram;
  int result;
  int64_t size;
} Origin;

static bool find_ranges(Calibration *c, Trial *trial, Arena *arena) {
  const HloVector instructions = trial_builder(trial)->computation->instructions;
  Origin *origins = ARENA_ARRAY(arena, Origin, instructions.count);
  for (int i = 0; i < c->layers.count; i++) {
    const int position = c->layers.at[i].origin;
    if (!is_quantised(&c->layers.at[i]) || origins[position].histogram) continue;
    Hlo *x = instructions.at[position];
    origins[position] =
        (Origin){histogram_create(arena), trial_observe(trial, x), hlo_element_count(x)};
  }
  if (!trial_compile(trial, c->compiler, c->diagnostics)) return false;
  const int results = c->function->results.count;
  c->references = ARENA_ARRAY(c->arena, HloLiteral *, c->samples.count * results);
  for (int64_t sample = 0; sample < c->samples.count; sample++) {
    if (!trial_run(trial, &c->samples, sample, c->diagnostics)) return false;
    for (const Origin *origin = origins; origin < origins + instructions.count; origin++) {
      if (origin->histogram)
        histogram_add(origin->histogram, trial_result(trial, origin->result), origin->size);
    }
    for (int i = 0; i < results; i++) {
      c->references[sample * results + i] =
          hlo_literal_release_with(c->arena, copy_result(c, trial, i));
    }
  }
  for (int i = 0; i < c->layers.count; i++) {
    Layer *layer = &c->layers.at[i];
    if (!is_quantised(layer)) continue;
    layer->finding.why_not_quantised =
        histogram_choose_levels(origins[layer->origin].histogram, &layer->input);
  }
  return true;
}

static int observe_feature_sums(Trial *trial, Hlo *x) {
  const Dims rows = dims_range(0, hlo_rank(x) - 1);
  return trial_observe(trial, hlo_reduce_with(trial_builder(trial), HLO_ADD, x, rows));
}

// In steps of the layer's sums, so that the squares stay in range.
static Hlo *squares(HloBuilder *b, const Layer *layer, Hlo *x) {
  x = hlo_div(b, x, hlo_like(b, x, (double)layer->input.scale * layer->greatest_weight_scale));
  return hlo_mul(b, x, x);
}

// Adds the three results that loss_add takes, and returns the number of the first.
static int observe_twin(Trial *trial, const Layer *layer) {
  HloBuilder *b = trial_builder(trial);
  Hlo *twin = layer_build_quantised(b, layer);
  Hlo *output = b->computation->instructions.at[layer->output];
  if (layer->output != layer->product) twin = hlo_add(b, twin, output->operands[1]);
  Hlo *change = hlo_sub(b, twin, output);
  const int first = observe_feature_sums(trial, squares(b, layer, change));
  observe_feature_sums(trial, squares(b, layer, output));
  observe_feature_sums(trial, change);
  return first;
}

static bool judge_layers(Calibration *c, Trial *trial, Arena *arena) {
  int *results = ARENA_ARRAY(arena, int, c->layers.count);
  Loss *losses = ARENA_ARRAY(arena, Loss, c->layers.count);
  for (int i = 0; i < c->layers.count; i++) {
    const Layer *layer = &c->layers.at[i];
    if (!is_quantised(layer)) continue;
    results[i] = observe_twin(trial, layer);
    const Hlo *output = c->function->module->entry->instructions.at[layer->output];
    losses[i] = loss_create(arena, c->samples.count, hlo_dims(output));
  }
  if (!trial_compile(trial, c->compiler, c->diagnostics)) return false;
  for (int64_t sample = 0; sample < c->samples.count; sample++) {
    if (!trial_run(trial, &c->samples, sample, c->diagnostics)) return false;
    for (int i = 0; i < c->layers.count; i++) {
      if (!is_quantised(&c->layers.at[i])) continue;
      loss_add(&losses[i], sample, trial_result(trial, results[i]),
               trial_result(trial, results[i] + 1), trial_result(trial, results[i] + 2));
    }
  }
  for (int i = 0; i < c->layers.count; i++) {
    if (!is_quantised(&c->layers.at[i])) continue;
    c->layers.at[i].drift = loss_drift(&losses[i], c->arena);
    LayerFinding *finding = &c->layers.at[i].finding;
    finding->error = loss_error(&losses[i], arena);
    if (finding->error <= MOST_LAYER_ERROR) continue;
    finding->why_not_quantised =
        arena_printf(c->function->module->arena, "its output would have an error of %.3g%%",
                     100 * finding->error);
  }
  return true;
}

static void note_result(Calibration *c, ResultFinding finding) {
  VECTOR_PUSH(c->function->module->arena, &c->findings->results, finding);
  if (finding.is_integer || finding.error <= MOST_QUIET_RESULT_ERROR) return;
  report_warning(c->diagnostics,
                 "--compute_type=int8 gives the result \"%s\" an error of %.3g%% on the samples; "
                 "check that the model is still accurate enough",
                 finding.name, 100 * finding.error);
}

static bool measure_results(Calibration *c, Trial *trial, Arena *arena) {
  if (!trial_compile(trial, c->compiler, c->diagnostics)) return false;
  const int results = c->function->results.count;
  Comparison *comparisons = ARENA_ARRAY(arena, Comparison, results);
  for (int64_t sample = 0; sample < c->samples.count; sample++) {
    if (!trial_run(trial, &c->samples, sample, c->diagnostics)) return false;
    for (int i = 0; i < results; i++) {
      HloLiteral *values = copy_result(c, trial, i);
      comparison_add(&comparisons[i], c->references[sample * results + i], values);
      hlo_literal_release(values);
    }
  }
  for (int i = 0; i < results; i++)
    note_result(c, comparison_finding(&comparisons[i], &c->function->results.at[i]));
  return true;
}

static bool with_trial(Calibration *c, bool (*use)(Calibration *, Trial *, Arena *)) {
  Arena *arena = arena_create();
  const bool ok = use(c, trial_create(arena, c->function), arena);
  arena_destroy(arena);
  return ok;
}

static bool quantise_model(Calibration *c) {
  HloModule *module = c->function->module;
  c->layers = layers_find(c->arena, module);
  if (!with_trial(c, find_ranges) || !with_trial(c, judge_layers) ||
      !layers_quantise(module->entry, c->layers, c->diagnostics)) {
    return false;
  }
  c->findings->samples = c->samples.count;
  bool has_quantised = false;
  for (int i = 0; i < c->layers.count; i++) {
    VECTOR_PUSH(module->arena, &c->findings->layers, c->layers.at[i].finding);
    has_quantised |= is_quantised(&c->layers.at[i]);
  }
  if (!has_quantised) report_warning(c->diagnostics, "--compute_type=int8 quantised no layer");
  return with_trial(c, measure_results);
}

const Findings *calibrate(HloFunction *function, const char *samples_path, const Device *device,
                          const HostCompiler *compiler, Diagnostics *diagnostics) {
  Calibration c = {.arena = arena_create(),
                   .function = function,
                   .compiler = compiler,
                   .diagnostics = diagnostics,
                   .findings = ARENA_NEW(function->module->arena, Findings)};
  const bool ok = samples_read(c.arena, samples_path, function, &c.samples, diagnostics) &&
                  run_passes_through_layouts(function->module, device, diagnostics) &&
                  quantise_model(&c);
  arena_destroy(c.arena);
  return ok ? c.findings : NULL;
}
