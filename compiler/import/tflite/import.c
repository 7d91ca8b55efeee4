#include "compiler/import/tflite/import.h"

#include <string.h>

#include "compiler/hlo/evaluator.h"
#include "compiler/import/tflite/interface.h"
#include "compiler/import/tflite/ops/levels.h"
#include "compiler/import/tflite/registry.h"
#include "compiler/support/mapped_file.h"
#include "compiler/support/sort.h"

typedef struct Import {
  Arena *arena, *scratch;
  const char *path;
  const TfliteModel *model;
  const TfliteOptions *options;
  TfliteInterface interface;
  TfliteIndices subgraphs;  // Those that the chosen one reaches, and itself.
  Diagnostics *diagnostics;
} Import;

static void find_subgraphs(Import *import) {
  bool *is_found = ARENA_ARRAY(import->scratch, bool, import->model->subgraphs.count);
  VECTOR_PUSH(import->scratch, &import->subgraphs, import->interface.subgraph);
  is_found[import->interface.subgraph] = true;
  for (int g = 0; g < import->subgraphs.count; g++) {
    const TfliteSubgraph *graph = &import->model->subgraphs.at[import->subgraphs.at[g]];
    for (int i = 0; i < graph->operators.count; i++) {
      const TfliteIndices callees = graph->operators.at[i].callees;
      for (int k = 0; k < callees.count; k++) {
        if (!is_found[callees.at[k]])
          VECTOR_PUSH(import->scratch, &import->subgraphs, callees.at[k]);
        is_found[callees.at[k]] = true;
      }
    }
  }
}

static const char *advice_for(const TfliteOperator *node) {
  if (!node->is_custom) return "";
  if (strncmp(node->name, "Flex", strlen("Flex")) != 0)
    return ": a custom op, whose code is not in the file";
  return ": a TensorFlow op; compile the SavedModel that the model was converted from";
}

static bool check_ops(const Import *import, StringVector *unsupported_ops) {
  Map examples = {.arena = import->scratch};
  StringVector names = {0};
  for (int g = 0; g < import->subgraphs.count; g++) {
    const TfliteSubgraph *graph = &import->model->subgraphs.at[import->subgraphs.at[g]];
    for (int i = 0; i < graph->operators.count; i++) {
      TfliteOperator *node = &graph->operators.at[i];
      if (tflite_find_lowering(node) || map_get_string(&examples, node->name)) continue;
      map_put_string(&examples, node->name, node);
      VECTOR_PUSH(import->arena, &names, arena_strdup(import->arena, node->name));
    }
  }
  if (names.count == 0) return true;
  strings_sort(&names);
  if (unsupported_ops) *unsupported_ops = names;
  Text text = {.arena = import->scratch};
  for (int i = 0; i < names.count; i++)
    text_printf(&text, "\n  %s%s", names.at[i], advice_for(map_get_string(&examples, names.at[i])));
  return report_error(
      import->diagnostics,
      "%s: it needs %d unsupported op%s (`kiln ops --format=tflite` lists the supported ones):%s",
      import->path, names.count, names.count == 1 ? "" : "s", text_string(&text));
}

// A variable tensor starts as zeros. Of 8-bit levels, that is the zero point.
static void add_variable_tensor(TfliteImporter *importer, const TfliteTensor *tensor) {
  HloBuilder *b = importer->entry;
  tflite_check_tensor(b, tensor);
  if (!nn_check(b, dims_product(tensor->dims) <= HLO_MOST_GROWN_ELEMENTS,
                "the variable '%s' is too large", tensor->name))
    return;
  HloLiteral *initial = hlo_literal_release_with(
      importer->scratch, hlo_literal_new(tensor->type.held_as, tensor->dims));
  if (tflite_is_quantised(tensor) && tensor->type.held_as == HLO_S8)
    memset(initial->data, tflite_affine(b, tensor).zero_point, (size_t)dims_product(tensor->dims));
  TfliteVariable *variable = tflite_add_variable(importer, tensor->name);
  tflite_initialise_variable(importer, variable, initial);
  map_put_pointer(&importer->variables_by_tensor, tensor, variable);
}

static void add_variable_tensors(const Import *import, TfliteImporter *importer) {
  for (int g = 0; g < import->subgraphs.count; g++) {
    const TfliteSubgraph *graph = &import->model->subgraphs.at[import->subgraphs.at[g]];
    for (int i = 0; i < graph->tensors.count; i++) {
      if (graph->tensors.at[i].is_variable) add_variable_tensor(importer, &graph->tensors.at[i]);
    }
  }
}

static HloQuantisation quantisation_of(HloBuilder *b, const TfliteTensor *tensor) {
  if (!tflite_is_quantised(tensor)) return (HloQuantisation){0};
  const NnAffine affine = tflite_affine(b, tensor);
  return (HloQuantisation){affine.scale, affine.zero_point};
}

static TfliteValue *add_arguments(const Import *import, HloBuilder *b, HloFunction *imported) {
  const TflitePorts inputs = import->interface.inputs;
  TfliteValue *values = ARENA_ARRAY(import->scratch, TfliteValue, inputs.count);
  for (int i = 0; i < inputs.count && tflite_check_tensor(b, inputs.at[i].tensor); i++) {
    const TfliteTensor *tensor = inputs.at[i].tensor;
    nn_check(b, !tensor->type.packed_bits && !tensor->is_variable,
             "the input '%s' is packed or a variable, which is not supported", tensor->name);
    const HloArgument argument = {
        .kind = HLO_FEED,
        .name = arena_strdup(import->arena, inputs.at[i].name),
        .node = arena_strdup(import->arena, tensor->name),
        .shape = hlo_array_shape(tensor->type.held_as, inputs.at[i].shape.dims),
        .quantisation = quantisation_of(b, tensor)};
    VECTOR_PUSH(import->arena, &imported->arguments, argument);
    values[i].array = sized_feed(b, hlo_parameter(b, argument.shape), &inputs.at[i].shape);
  }
  return values;
}

static HloVector add_results(const Import *import, HloBuilder *b, const TfliteValue *values,
                             HloFunction *imported) {
  HloVector roots = {0};
  for (int i = 0; values && i < import->interface.outputs.count; i++) {
    const TflitePort *port = &import->interface.outputs.at[i];
    VECTOR_PUSH(import->scratch, &roots, tflite_array(b, values[i]));
    const HloResult result = {.name = arena_strdup(import->arena, port->name),
                              .node = arena_strdup(import->arena, port->tensor->name),
                              .shape = roots.at[i]->shape,
                              .quantisation = quantisation_of(b, port->tensor)};
    VECTOR_PUSH(import->arena, &imported->results, result);
  }
  return roots;
}

static void thaw_shared_state(const TfliteImporter *importer, StringVector shared_state) {
  for (int i = 0; i < shared_state.count; i++) {
    TfliteVariable *variable = map_get_string(&importer->variables_by_name, shared_state.at[i]);
    if (variable) variable->is_written = true;
  }
}

// Only now is it known which variables are written. They become state, and the others constants.
static void finish_entry(const TfliteImporter *importer, HloVector roots, HloFunction *imported) {
  HloComputation *draft = importer->entry->computation;
  HloBuilder b = hlo_builder(hlo_computation_create(imported->module, "entry"));
  Hlo **arguments = ARENA_ARRAY(importer->scratch, Hlo *, draft->parameters.count);
  for (int i = 0; i < imported->arguments.count; i++)
    arguments[i] = hlo_parameter(&b, imported->arguments.at[i].shape);
  for (int i = 0; i < importer->variables.count; i++) {
    const TfliteVariable *variable = importer->variables.at[i];
    if (!variable->initial) continue;
    HloLiteral *initial = hlo_literal_retain(variable->initial);
    Hlo **argument = &arguments[variable->parameter->attributes.number];
    *argument =
        variable->is_written ? hlo_parameter(&b, initial->shape) : hlo_constant(&b, initial);
    if (!variable->is_written) continue;
    const HloArgument state = {
        .kind = HLO_STATE,
        .name = "",
        .node = arena_strdup(b.arena, variable->name),
        .shape = initial->shape,
        .is_written = true,
        .initial = hlo_literal_release_with(b.arena, initial),
        .identity = variable->key ? arena_strdup(b.arena, variable->key) : NULL};
    VECTOR_PUSH(b.arena, &imported->arguments, state);
    VECTOR_PUSH(importer->scratch, &roots, variable->value);
  }
  sized_close_results(importer->entry, &roots);
  hlo_finish(importer->entry, hlo_tuple(importer->entry, roots.at, roots.count));
  hlo_computation_sweep(draft);
  imported->module->entry = hlo_finish(&b, hlo_inline(&b, draft, arguments));
  hlo_computation_reorder(draft, (HloVector){0});
}

// Only if the first attempt fails are shapes left to be computed at run time.
static bool lower_model(const Import *import, HloFunction *imported, bool computes_sizes) {
  Arena *scratch = import->scratch;
  *imported = (HloFunction){.module = hlo_module_create(import->arena, "tflite")};
  HloBuilder b = hlo_builder(hlo_computation_create(imported->module, "draft"));
  TfliteImporter importer = {.scratch = scratch,
                             .model = import->model,
                             .entry = &b,
                             .constants = import_constants_create(scratch),
                             .literals.arena = scratch,
                             .variables_by_name.arena = scratch,
                             .variables_by_tensor.arena = scratch,
                             .initialisers.arena = scratch};
  sized_begin(scratch, imported, importer.constants, import->options->bounds, computes_sizes);
  const TfliteValue *inputs = add_arguments(import, &b, imported);
  add_variable_tensors(import, &importer);
  const TfliteValue *outputs = tflite_lower_subgraph(&importer, &b, import->interface.subgraph,
                                                     inputs, import->interface.inputs.count);
  const HloVector roots = add_results(import, &b, outputs, imported);
  if (import->model->buffer.error)
    return tflite_report_damage(import->model, import->path, import->diagnostics);
  if (hlo_failed(&b) && !computes_sizes) return lower_model(import, imported, true);
  thaw_shared_state(&importer, import->options->shared_state);
  if (!hlo_failed(&b)) finish_entry(&importer, roots, imported);
  const char *fault = hlo_failed(&b) ? b.error : hlo_function_finish_interface(imported);
  if (!fault) fault = sized_end(imported);
  if (fault && importer.failed_op)
    fault = arena_printf(scratch, "%s: %s", importer.failed_op, fault);
  return !fault || report_error(import->diagnostics, "%s: %s", import->path, fault);
}

bool tflite_import(Arena *arena, const char *path, Bytes contents, const TfliteOptions *options,
                   HloFunction *imported, StringVector *unsupported_ops, Diagnostics *diagnostics) {
  Import import = {.arena = arena,
                   .scratch = arena_create(),
                   .path = path,
                   .options = options,
                   .diagnostics = diagnostics};
  import.model = tflite_read_model(import.scratch, path, contents, diagnostics);
  bool ok = import.model && tflite_choose_interface(import.scratch, path, import.model, options,
                                                    &import.interface, diagnostics);
  if (ok) find_subgraphs(&import);
  ok = ok && check_ops(&import, unsupported_ops) &&
       lower_model(&import, imported,
                   options->bounds.count > 0 || sized_any_varies(options->input_shapes));
  arena_destroy(import.scratch);
  return ok;
}

// Weights of a mapped file are used where they lie. `copy` is set if the file was read instead.
static bool open_model(const char *path, Bytes *contents, Bytes *copy, Diagnostics *diagnostics) {
  *copy = (Bytes){0};
  if (mapped_file_open(path, INT64_MAX, contents, diagnostics)) return true;
  if (!file_read(path, copy, diagnostics)) return false;
  *contents = *copy;
  return true;
}

bool tflite_import_file(Arena *arena, const char *path, const TfliteOptions *options,
                        HloFunction *imported, StringVector *unsupported_ops,
                        Diagnostics *diagnostics) {
  Bytes contents, copy;
  if (!open_model(path, &contents, &copy, diagnostics)) return false;
  const bool ok =
      tflite_import(arena, path, contents, options, imported, unsupported_ops, diagnostics);
  file_free(&copy);
  return ok;
}

bool tflite_describe(const char *path, Text *text, Diagnostics *diagnostics) {
  Bytes contents, copy;
  if (!open_model(path, &contents, &copy, diagnostics)) return false;
  const TfliteModel *model = tflite_read_model(text->arena, path, contents, diagnostics);
  if (model) tflite_describe_signatures(model, text);
  file_free(&copy);
  return model != NULL;
}
