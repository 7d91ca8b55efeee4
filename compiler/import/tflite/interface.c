#include "compiler/import/tflite/interface.h"

#include <inttypes.h>
#include <string.h>

static TflitePorts ports_of(Arena *arena, const TfliteSubgraph *graph, TfliteIndices tensors,
                            TfliteAliases aliases) {
  Map names = {.arena = arena};
  for (int i = 0; i < aliases.count; i++)
    map_put(&names, &aliases.at[i].tensor, sizeof(int), (void *)aliases.at[i].name);
  TflitePorts ports = {0};
  for (int i = 0; i < tensors.count; i++) {
    const TfliteTensor *tensor = &graph->tensors.at[tensors.at[i]];
    const char *alias = map_get(&names, &tensors.at[i], sizeof(int));
    VECTOR_PUSH(arena, &ports,
                (TflitePort){tensor, alias ? alias : tensor->name, {.dims = tensor->dims}});
  }
  return ports;
}

static TfliteInterface interface_of(Arena *arena, const TfliteModel *model,
                                    const TfliteSignature *signature) {
  const TfliteSubgraph *graph = &model->subgraphs.at[signature->subgraph];
  return (TfliteInterface){signature->subgraph,
                           ports_of(arena, graph, graph->inputs, signature->inputs),
                           ports_of(arena, graph, graph->outputs, signature->outputs)};
}

static void list_name(Text *list, const char *name) {
  text_printf(list, "%s'%s'", list->length ? ", " : "", name);
}

static const char *listed(const Text *list) { return list->length ? text_string(list) : "none"; }

// Without a key it is the first subgraph's, which need not have one. Null after an error.
static const TfliteSignature *find_signature(const TfliteModel *model, const char *key,
                                             const char *path, Diagnostics *diagnostics) {
  static const TfliteSignature NAMELESS = {0};
  Text keys = {.arena = diagnostics->arena};
  for (int i = 0; i < model->signatures.count; i++) {
    const TfliteSignature *signature = &model->signatures.at[i];
    if (key ? strcmp(signature->key, key) == 0 : signature->subgraph == 0) return signature;
    list_name(&keys, signature->key);
  }
  if (!key) return &NAMELESS;
  report_error(diagnostics, "%s: --signature_def_key names '%s', but the signatures are: %s", path,
               key, listed(&keys));
  return NULL;
}

// A size that may vary is a question mark.
static const char *declared_dims(Arena *arena, const TfliteTensor *tensor) {
  Text text = {.arena = arena};
  for (int d = 0; d < tensor->dims.count; d++) {
    const bool is_open = dims_find(tensor->open_dims, d) >= 0;
    text_printf(&text, "%s%s", d ? "," : "",
                is_open ? "?" : arena_printf(arena, "%" PRId64, tensor->dims.at[d]));
  }
  return arena_printf(arena, "[%s]", text_string(&text));
}

// As in TFLite, any size may be changed. The ops decide whether they can take it.
static bool apply_input_shape(TflitePorts inputs, const char *flag, const char *path,
                              Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  const char *colon = strrchr(flag, ':');
  GivenShape given;
  if (!colon || !sized_parse_shape(arena, colon + 1, &given))
    return report_error(diagnostics,
                        "--input_shape=%s: expected a name and sizes, as in x:1,2,3 or x:1,..512",
                        flag);
  const char *name = arena_strndup(arena, flag, (size_t)(colon - flag));
  Text names = {.arena = arena};
  for (int i = 0; i < inputs.count; i++) {
    TflitePort *input = &inputs.at[i];
    list_name(&names, input->name);
    if (strcmp(input->name, name) != 0 && strcmp(input->tensor->name, name) != 0 &&
        !sized_names_position(arena, name, i))
      continue;
    input->shape = given;
    return input->tensor->dims.count == given.dims.count || input->tensor->dims.count == 0 ||
           report_error(diagnostics, "%s: input '%s' is %s, so --input_shape cannot make it %s",
                        path, name, declared_dims(arena, input->tensor),
                        sized_given_string(arena, &given));
  }
  return report_error(diagnostics, "%s: --input_shape names '%s', but the inputs are: %s", path,
                      name, listed(&names));
}

static bool apply_batch_size(TflitePorts inputs, int64_t size, const char *path,
                             Diagnostics *diagnostics) {
  bool applies = false;
  for (int i = 0; i < inputs.count; i++) {
    if (dims_find(inputs.at[i].tensor->open_dims, 0) < 0) continue;
    inputs.at[i].shape.dims.at[0] = size;
    applies = true;
  }
  return applies || report_error(diagnostics,
                                 "%s: no input has a leading size that may vary, for --batch_size; "
                                 "--input_shape changes any size",
                                 path);
}

static void warn_of_open_sizes(TflitePorts inputs, const char *path, Diagnostics *diagnostics) {
  for (int i = 0; i < inputs.count; i++) {
    const TflitePort *input = &inputs.at[i];
    const Dims open = input->tensor->open_dims;
    if (open.count == 0 || open.at[open.count - 1] == 0) continue;
    report_warning(
        diagnostics,
        "%s: input '%s' is %s, and was compiled as %s; --input_shape=%s:N,... gives other sizes",
        path, input->name, declared_dims(diagnostics->arena, input->tensor),
        dims_string(diagnostics->arena, input->shape.dims), input->name);
  }
}

bool tflite_choose_interface(Arena *arena, const char *path, const TfliteModel *model,
                             const TfliteOptions *options, TfliteInterface *interface,
                             Diagnostics *diagnostics) {
  const TfliteSignature *signature =
      find_signature(model, options->signature_def_key, path, diagnostics);
  if (!signature) return false;
  *interface = interface_of(arena, model, signature);
  if (options->batch_size &&
      !apply_batch_size(interface->inputs, options->batch_size, path, diagnostics))
    return false;
  for (int i = 0; i < options->input_shapes.count; i++) {
    if (!apply_input_shape(interface->inputs, options->input_shapes.at[i], path, diagnostics))
      return false;
  }
  if (options->input_shapes.count == 0) warn_of_open_sizes(interface->inputs, path, diagnostics);
  return true;
}

static void describe_ports(const char *role, TflitePorts ports, Text *text) {
  for (int i = 0; i < ports.count; i++) {
    const TfliteTensor *tensor = ports.at[i].tensor;
    text_printf(text, "    %s %s: %s%s\n", role, ports.at[i].name, tensor->type.name,
                declared_dims(text->arena, tensor));
  }
}

void tflite_describe_signatures(const TfliteModel *model, Text *text) {
  if (model->signatures.count > 0) text_append(text, "Signatures\n");
  for (int i = 0; i < model->signatures.count; i++) {
    const TfliteSignature *signature = &model->signatures.at[i];
    const TfliteInterface interface = interface_of(text->arena, model, signature);
    text_printf(text, "  %s%s\n", signature->key, signature->subgraph == 0 ? " (the default)" : "");
    describe_ports("input", interface.inputs, text);
    describe_ports("output", interface.outputs, text);
  }
}
