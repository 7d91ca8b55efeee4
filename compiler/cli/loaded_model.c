#include "compiler/cli/loaded_model.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "compiler/cli/progress.h"
#include "compiler/codegen/cuda/emit.h"
#include "compiler/import/numpy/npy.h"
#include "runtime/cuda/program.h"

static bool check_status(const LoadedModel *model, KilnStatus status, Diagnostics *diagnostics) {
  return status == KILN_OK || report_error(diagnostics, "cannot run the model: %s",
                                           kiln_error_message(&model->instance, status));
}

static void destroy_instance(void *instance) { kiln_destroy(instance); }

static void exit_on_foreign_instruction(int signal_number) {
  (void)signal_number;
  static const char MESSAGE[] =
      "kiln: error: this machine lacks instructions that --target_cpu or --target_features allow\n";
  ssize_t written = write(STDERR_FILENO, MESSAGE, sizeof(MESSAGE) - 1);
  (void)written;
  _exit(1);
}

LoadedModel *loaded_model_create(Arena *arena, CompileOptions options, Diagnostics *diagnostics) {
  if (options.target_cpu || options.target_features) signal(SIGILL, exit_on_foreign_instruction);
  if (!options.target_cpu) options.target_cpu = "native";
  LoadedModel *model = ARENA_NEW(arena, LoadedModel);
  if (!compile_showing_progress(arena, options, &model->artifacts, diagnostics)) return NULL;
  model->function = model->artifacts.function;
  Bytes objects[] = {object_bytes(model->artifacts.function_object),
                     object_bytes(model->artifacts.metadata_object)};
  model->loader = loader_create(arena, objects, COUNT_OF(objects), diagnostics);
  if (!model->loader ||
      !loader_define(model->loader, CUDA_DEVICE_SYMBOL, &kiln_cuda_device, diagnostics)) {
    return NULL;
  }
  const KilnModel *descriptor =
      loader_find(model->loader, model->artifacts.model_symbol, diagnostics);
  if (!descriptor) return NULL;
  arena_defer(arena, destroy_instance, &model->instance);
  return check_status(model, kiln_init(&model->instance, descriptor, NULL), diagnostics) ? model
                                                                                         : NULL;
}

int loaded_model_find(const CompileOptions *options, const char *name, Diagnostics *diagnostics) {
  FunctionSources sources;
  if (!compile_list_functions(options, &sources, diagnostics)) return -1;
  return functions_find(&sources, name, diagnostics);
}

void loaded_model_select(LoadedModel *model, int function) {
  kiln_select_function(&model->instance, function);
  model->function = model->artifacts.program.functions.at[function];
}

// After its feeds, a function has the variables of all.
static const HloArgument *argument_of(const LoadedModel *model, int index) {
  const int feeds = kiln_num_args(&model->instance) - kiln_num_variables(&model->instance);
  return index < feeds ? &model->function->arguments.at[index]
                       : &model->artifacts.program.variables.at[index - feeds];
}

static const char *describe_argument(const LoadedModel *model, int index, Arena *arena) {
  const HloArgument *argument = argument_of(model, index);
  return arena_printf(arena, "argument %d (\"%s\", %s)", index,
                      *argument->name ? argument->name : argument->node,
                      hlo_bounded_shape_string(arena, &argument->shape, argument->size_slots));
}

// Copies the elements that are within `sizes`, between arrays of other dimensions.
static void copy_corner(char *to, Dims to_dims, const char *from, Dims from_dims, Dims sizes,
                        int64_t element_bytes) {
  if (dims_product(sizes) == 0) return;
  if (sizes.count <= 1 || dims_equal(to_dims, from_dims)) {
    memcpy(to, from, (size_t)(dims_product(sizes) * element_bytes));
    return;
  }
  const Dims to_row = dims_erase(to_dims, 0), from_row = dims_erase(from_dims, 0);
  for (int64_t i = 0; i < sizes.at[0]; i++) {
    copy_corner(to + i * dims_product(to_row) * element_bytes, to_row,
                from + i * dims_product(from_row) * element_bytes, from_row, dims_erase(sizes, 0),
                element_bytes);
  }
}

static bool fits(const HloShape *given, const HloArgument *argument) {
  const Dims bounds = argument->shape.dims;
  if (given->type != argument->shape.type || given->dims.count != bounds.count) return false;
  for (int d = 0; d < bounds.count; d++) {
    const bool varies = argument->size_slots.count > 0 && argument->size_slots.at[d] > 0;
    if (varies ? given->dims.at[d] > bounds.at[d] : given->dims.at[d] != bounds.at[d]) return false;
  }
  return true;
}

// `setters` has, for each size, the path of the file that gave it.
static bool set_sizes(LoadedModel *model, int index, Dims sizes, const char *path,
                      const char **setters, Diagnostics *diagnostics) {
  const HloFunction *function = model->function;
  const Dims slots = argument_of(model, index)->size_slots;
  for (int d = 0; d < slots.count; d++) {
    if (slots.at[d] == 0) continue;
    const int64_t number = slots.at[d] - KILN_FIRST_GIVEN_SIZE;
    const size_t earlier = kiln_arg_dim(&model->instance, index, d);
    if (setters[number] && earlier != (size_t)sizes.at[d]) {
      return report_error(diagnostics, "%s: the size '%s' is %" PRId64 " here, but %zu in %s", path,
                          function->given_sizes.at[number].name, sizes.at[d], earlier,
                          setters[number]);
    }
    setters[number] = path;
    kiln_set_arg_dim(&model->instance, index, d, (size_t)sizes.at[d]);
  }
  return true;
}

static bool read_input(LoadedModel *model, int index, const char *path, const char **setters,
                       Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  Bytes file;
  if (!file_read(path, &file, diagnostics)) return false;
  const HloLiteral *value = npy_parse(arena, path, file, diagnostics);
  file_free(&file);
  if (!value) return false;
  const HloArgument *argument = argument_of(model, index);
  if (!fits(&value->shape, argument)) {
    return report_error(diagnostics, "%s: it holds %s, which does not fit %s", path,
                        hlo_shape_string(arena, &value->shape),
                        describe_argument(model, index, arena));
  }
  const Dims sizes = value->shape.dims;
  copy_corner(kiln_arg_data(&model->instance, index), argument->shape.dims, value->data, sizes,
              sizes, hlo_type_bytes(value->shape.type));
  return set_sizes(model, index, sizes, path, setters, diagnostics);
}

// The argument that NAME=FILE names, by its name or its node, or -1.
static int find_named_argument(const LoadedModel *model, const char *input, Arena *arena) {
  const char *name = arena_strndup(arena, input, strcspn(input, "="));
  int by_node = -1;
  for (int i = 0; *name && i < kiln_num_args(&model->instance); i++) {
    const HloArgument *argument = argument_of(model, i);
    if (strcmp(argument->name, name) == 0) return i;
    if (strcmp(argument->node, name) == 0) by_node = i;
  }
  return by_node;
}

// Fills `paths`, by argument. A word with "=" that is not a file's name must name an argument.
static bool assign_inputs(const LoadedModel *model, const StringVector *inputs, const char **paths,
                          Diagnostics *diagnostics) {
  int count = kiln_num_args(&model->instance);
  int next = 0;
  for (int i = 0; i < inputs->count; i++) {
    const char *input = inputs->at[i];
    const char *equals = access(input, F_OK) == 0 ? NULL : strchr(input, '=');
    int index = equals ? find_named_argument(model, input, diagnostics->arena) : next++;
    if (index < 0) return report_error(diagnostics, "%s: no argument has that name", input);
    if (index >= count) {
      return report_error(diagnostics, "%s: the model has only %d arguments", input, count);
    }
    if (paths[index]) {
      return report_error(diagnostics, "%s: %s already has a file", input,
                          describe_argument(model, index, diagnostics->arena));
    }
    paths[index] = equals ? equals + 1 : input;
  }
  return true;
}

bool loaded_model_read_inputs(LoadedModel *model, const StringVector *inputs,
                              Diagnostics *diagnostics) {
  int count = kiln_num_args(&model->instance);
  const char **paths = ARENA_ARRAY(diagnostics->arena, const char *, count);
  if (!assign_inputs(model, inputs, paths, diagnostics)) return false;
  const char **setters =
      ARENA_ARRAY(diagnostics->arena, const char *, model->function->given_sizes.count);
  bool ok = true;
  for (int i = 0; i < count; i++) {
    if (paths[i]) {
      ok = read_input(model, i, paths[i], setters, diagnostics) && ok;
    } else if (argument_of(model, i)->kind == HLO_FEED && !argument_of(model, i)->shared) {
      ok = report_error(diagnostics, "%s needs a .npy file",
                        describe_argument(model, i, diagnostics->arena));
    }
  }
  return ok;
}

bool loaded_model_run(LoadedModel *model, Diagnostics *diagnostics) {
  return check_status(model, kiln_run(&model->instance), diagnostics);
}

const HloLiteral *loaded_model_result(const LoadedModel *model, int index, Arena *arena) {
  const HloShape *bounds = &model->function->results.at[index].shape;
  Dims sizes = bounds->dims;
  for (int d = 0; d < sizes.count; d++)
    sizes.at[d] = (int64_t)kiln_result_dim(&model->instance, index, d);
  HloLiteral *result = hlo_literal_release_with(arena, hlo_literal_new(bounds->type, sizes));
  copy_corner(result->data, sizes, kiln_result_data(&model->instance, index), bounds->dims, sizes,
              hlo_type_bytes(bounds->type));
  return result;
}

KilnProfile loaded_model_profile(const LoadedModel *model) {
  Bytes printer_data = model->artifacts.printer_data[kiln_selected_function(&model->instance)];
  return kiln_profile(&model->instance, (KilnBytes){printer_data.data, printer_data.size});
}
