#include "compiler/calibrate/trial.h"

#include <string.h>

#include "compiler/calibrate/samples.h"
#include "compiler/codegen/loader.h"
#include "compiler/hlo/program.h"
#include "runtime/runtime.h"

struct Trial {
  Arena *arena;
  HloFunction function;
  HloBuilder builder;
  HloVector observed;
  KilnInstance instance;
};

// `copies` has those of its callees.
static HloComputation *copy_computation(HloModule *module, const HloComputation *original,
                                        const Map *copies) {
  HloComputation *copy = hlo_computation_create(module, original->name);
  for (int i = 0; i < original->instructions.count; i++) {
    Hlo *x = hlo_computation_append(copy, original->instructions.at[i]);
    for (int k = 0; k < x->operand_count; k++)
      x->operands[k] = copy->instructions.at[x->operands[k]->position];
    for (int k = 0; k < x->callee_count; k++)
      x->callees[k] = map_get_pointer(copies, x->callees[k]);
  }
  copy->root = copy->instructions.at[original->root->position];
  return copy;
}

static HloModule *copy_module(Arena *arena, const HloModule *original) {
  HloModule *module = hlo_module_create(arena, original->name);
  const HloComputationVector order = hlo_module_post_order(original, arena);
  Map copies = {.arena = arena};
  for (int i = 0; i < order.count; i++)
    map_put_pointer(&copies, order.at[i], copy_computation(module, order.at[i], &copies));
  module->entry = map_get_pointer(&copies, original->entry);
  return module;
}

Trial *trial_create(Arena *arena, const HloFunction *function) {
  Trial *trial = ARENA_NEW(arena, Trial);
  trial->arena = arena;
  trial->function.module = copy_module(arena, function->module);
  trial->builder = hlo_builder(trial->function.module->entry);
  for (int i = 0; i < function->arguments.count; i++)
    VECTOR_PUSH(arena, &trial->function.arguments, function->arguments.at[i]);
  for (int i = 0; i < function->results.count; i++)
    VECTOR_PUSH(arena, &trial->function.results, function->results.at[i]);
  return trial;
}

HloBuilder *trial_builder(Trial *trial) { return &trial->builder; }

int trial_observe(Trial *trial, Hlo *value) {
  VECTOR_PUSH(trial->arena, &trial->observed, value);
  VECTOR_PUSH(trial->arena, &trial->function.results,
              (HloResult){.name = "", .node = "", .shape = value->shape});
  return trial->function.results.count - 1;
}

// The observed values go between the results and the new values of variables.
static void extend_root(Trial *trial) {
  const Hlo *root = trial->builder.computation->root;
  const int first = trial->function.results.count - trial->observed.count;
  const int count = root->operand_count + trial->observed.count;
  Hlo **elements = ARENA_ARRAY(trial->arena, Hlo *, count);
  for (int i = 0; i < root->operand_count; i++)
    elements[i < first ? i : i + trial->observed.count] = root->operands[i];
  for (int i = 0; i < trial->observed.count; i++) elements[first + i] = trial->observed.at[i];
  hlo_finish(&trial->builder, hlo_tuple(&trial->builder, elements, count));
}

static bool check_status(const Trial *trial, KilnStatus status, Diagnostics *diagnostics) {
  return status == KILN_OK || report_error(diagnostics, "cannot run the model to calibrate it: %s",
                                           kiln_error_message(&trial->instance, status));
}

static void destroy_instance(void *instance) { kiln_destroy(instance); }

bool trial_compile(Trial *trial, const HostCompiler *compiler, Diagnostics *diagnostics) {
  extend_root(trial);
  if (hlo_failed(&trial->builder))
    return report_error(diagnostics, "cannot calibrate the model: %s", trial->builder.error);
  HostCode code;
  if (!compiler->compile(compiler->context, trial->arena, &trial->function, &code)) return false;
  Loader *loader = loader_create(trial->arena, &code.object, 1, diagnostics);
  const KilnModel *model = loader ? loader_find(loader, code.model_symbol, diagnostics) : NULL;
  if (!model) return false;
  arena_defer(trial->arena, destroy_instance, &trial->instance);
  return check_status(trial, kiln_init(&trial->instance, model, NULL), diagnostics);
}

bool trial_run(Trial *trial, const Samples *samples, int64_t sample, Diagnostics *diagnostics) {
  for (int i = 0; i < hlo_feed_count(&trial->function); i++) {
    const int64_t bytes = hlo_array_bytes(&trial->function.arguments.at[i].shape);
    if (bytes == 0) continue;
    memcpy(kiln_arg_data(&trial->instance, i),
           (const char *)samples->feeds[i]->data + sample * bytes, (size_t)bytes);
  }
  return check_status(trial, kiln_run(&trial->instance), diagnostics);
}

const void *trial_result(const Trial *trial, int result) {
  return kiln_result_data(&trial->instance, result);
}
