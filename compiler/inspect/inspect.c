#include "compiler/inspect/inspect.h"

#include <inttypes.h>

#include "compiler/hlo/cost.h"
#include "compiler/import/saved_model/variables.h"
#include "compiler/import/tflite/import.h"
#include "compiler/inspect/quantised_layers.h"
#include "compiler/inspect/starting_config.h"
#include "compiler/passes/pipeline.h"
#include "compiler/support/proto.h"

typedef struct Inspection {
  const ModelOptions *options;
  Text *report;
  Diagnostics *diagnostics;
  HloFunction imported;
  StringVector unsupported_ops;
} Inspection;

static void describe_tensor(Text *report, int index, const char *name, const char *node,
                            const HloShape *shape, Dims size_slots, HloQuantisation quantisation) {
  text_printf(report, "  %d %s: %s", index, *name ? name : node,
              hlo_bounded_shape_string(report->arena, shape, size_slots));
  if (quantisation.scale != 0)
    text_printf(report, ", scale %.9g, zero point %d", quantisation.scale, quantisation.zero_point);
  if (*name && node && *node) text_printf(report, ", at %s", node);
}

static const char *role_of(const HloArgument *argument) {
  if (argument->kind == HLO_FEED) return argument->is_donated ? " (donated)" : "";
  if (argument->kind == HLO_STATE) return " (state of the instance)";
  return argument->is_written ? " (variable, updated)" : " (variable, read-only)";
}

static void describe_interface(const HloFunction *imported, Text *report) {
  text_append(report, "\nArguments\n");
  for (int i = 0; i < imported->arguments.count - imported->has_sizes; i++) {
    const HloArgument *argument = &imported->arguments.at[i];
    describe_tensor(report, i, argument->name, argument->node, &argument->shape,
                    argument->size_slots, argument->quantisation);
    text_printf(report, "%s\n", role_of(argument));
  }
  if (imported->given_sizes.count > 0) text_append(report, "\nSizes that the program sets\n");
  for (int i = 0; i < imported->given_sizes.count; i++) {
    text_printf(report, "  %s: up to %" PRId64 "\n", imported->given_sizes.at[i].name,
                imported->given_sizes.at[i].bound);
  }
  text_append(report, "\nResults\n");
  for (int i = 0; i < imported->results.count; i++) {
    const HloResult *result = &imported->results.at[i];
    describe_tensor(report, i, result->name, result->node, &result->shape, result->size_slots,
                    result->quantisation);
    text_append(report, "\n");
  }
}

static int64_t constant_bytes(const HloModule *module) {
  int64_t bytes = 0;
  HloComputationVector computations = hlo_module_post_order(module, module->arena);
  for (int c = 0; c < computations.count; c++) {
    HloVector instructions = computations.at[c]->instructions;
    for (int i = 0; i < instructions.count; i++) {
      const Hlo *x = instructions.at[i];
      if (x->opcode == HLO_CONSTANT) bytes += hlo_array_bytes(&x->shape);
    }
  }
  return bytes;
}

static bool describe_costs(HloModule *module, Text *report, Diagnostics *diagnostics) {
  if (!run_passes(module, &TYPICAL_CPU, NULL, NULL, diagnostics)) return false;
  HloCost cost = hlo_computation_cost(module->entry, sizeof(void *));
  text_printf(report,
              "\nCosts after optimisation, with each loop's body counted once\n"
              "  flops: %" PRId64 "\n  transcendentals: %" PRId64 "\n  bytes accessed: %" PRId64
              "\n  bytes of weights: %" PRId64 "\n",
              cost.flops, cost.transcendentals, cost.bytes_accessed, constant_bytes(module));
  return true;
}

static bool import_as_given(Inspection *it) {
  return model_import(it->report->arena, it->options, &it->imported, &it->unsupported_ops,
                      it->diagnostics);
}

static bool import_with_config(Inspection *it, const Kiln__GraphDef *graph) {
  TfInterface interface = {0};
  if (!tf_read_config(it->report->arena, it->options->config, &interface, it->diagnostics))
    return false;
  describe_variables(graph, &interface, it->report);
  return import_as_given(it);
}

static bool import_with_guess(Inspection *it, const Kiln__GraphDef *graph, Text *config) {
  Arena *arena = it->report->arena;
  const SavedModelOptions *given = &it->options->saved_model;
  StartingConfig guess = starting_config(arena, graph, given->batch_size, !given->checkpoint_path);
  CheckpointedGraph source = {it->options->graph, graph, given->checkpoint_path, NULL};
  if (graph->n_node == 0)
    return report_error(it->diagnostics, "%s: it is empty, or a graph without nodes", source.path);
  if (guess.interface.fetches.count == 0) {
    return report_error(it->diagnostics,
                        "%s: no node looks like an output; name some with --config", source.path);
  }
  guess.interface.path = source.path;
  bool ok =
      source.checkpoint_path
          ? read_saver(arena, it->options->freeze_saver, &source.restore_op, it->diagnostics) &&
                import_with_checkpoint(arena, &source, &guess.interface, &it->imported,
                                       &it->unsupported_ops, it->diagnostics)
          : tf_import_graph(arena, source.path, graph, &guess.interface, &it->imported,
                            &it->unsupported_ops, it->diagnostics);
  starting_config_print(&guess, ok ? &it->imported : NULL, config);
  text_printf(it->report, "The rest is about this guess at a config:\n\n%s", text_string(config));
  if (guess.has_unknown_shapes) {
    report_warning(
        it->diagnostics,
        "%s: the graph leaves a feed's shape open, so an unknown size was tried as 1 and "
        "an unknown rank as 0; fill in the config, and give it with --config",
        source.path);
  }
  describe_variables(graph, &guess.interface, it->report);
  return ok;
}

static bool import_graph(Inspection *it, Text *config) {
  Kiln__GraphDef *graph = tf_read_graph(it->options->graph, it->diagnostics);
  bool ok = graph && (it->options->config ? import_with_config(it, graph)
                                          : import_with_guess(it, graph, config));
  proto_free(graph);
  return ok;
}

bool inspect_guesses_config(const ModelOptions *options) {
  return model_is_graph_def(options) && !options->config;
}

bool inspect_model(const ModelOptions *options, Text *report, Text *config,
                   Diagnostics *diagnostics) {
  if (!model_check_options(options, diagnostics)) return false;
  if (options->saved_model.directory &&
      !saved_model_describe(&options->saved_model, report, diagnostics)) {
    return false;
  }
  if (model_is_tflite(options) && !tflite_describe(options->graph, report, diagnostics))
    return false;
  ModelOptions described = *options;
  described.symbolic_shapes = report;
  Inspection it = {.options = &described, .report = report, .diagnostics = diagnostics};
  bool ok = model_is_graph_def(options) ? import_graph(&it, config) : import_as_given(&it);
  if (it.unsupported_ops.count > 0) text_append(report, "\nUnsupported ops\n");
  for (int i = 0; i < it.unsupported_ops.count; i++) {
    text_printf(report, "  %s\n", it.unsupported_ops.at[i]);
  }
  if (!ok) return false;
  describe_interface(&it.imported, report);
  return describe_float_layers(it.imported.module, report, diagnostics) &&
         describe_costs(it.imported.module, report, diagnostics);
}
