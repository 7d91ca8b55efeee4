#include "compiler/cli/loaded_model.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/cli/progress.h"
#include "compiler/codegen/cuda/emit.h"
#include "compiler/import/numpy/npy.h"
#include "compiler/import/numpy/npz.h"
#include "compiler/support/file_kind.h"
#include "compiler/support/mapped_file.h"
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

// What an argument is given.
typedef struct Input {
  const char *place;  // For messages. Without a value, it is the path of a .npy file.
  const HloLiteral *value;
} Input;

static const HloLiteral *read_npy(const char *path, Diagnostics *diagnostics) {
  Bytes file;
  if (!file_read(path, &file, diagnostics)) return NULL;
  const HloLiteral *value = npy_parse(diagnostics->arena, path, file, diagnostics);
  file_free(&file);
  return value;
}

static bool read_input(LoadedModel *model, int index, Input input, const char **setters,
                       Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  const HloLiteral *value = input.value ? input.value : read_npy(input.place, diagnostics);
  if (!value) return false;
  const HloArgument *argument = argument_of(model, index);
  if (!fits(&value->shape, argument)) {
    return report_error(diagnostics, "%s: it holds %s, which does not fit %s", input.place,
                        hlo_shape_string(arena, &value->shape),
                        describe_argument(model, index, arena));
  }
  const Dims sizes = value->shape.dims;
  copy_corner(kiln_arg_data(&model->instance, index), argument->shape.dims, value->data, sizes,
              sizes, hlo_type_bytes(value->shape.type));
  return set_sizes(model, index, sizes, input.place, setters, diagnostics);
}

// By its name or its node, or -1.
static int find_named_argument(const LoadedModel *model, const char *name) {
  int by_node = -1;
  for (int i = 0; *name && i < kiln_num_args(&model->instance); i++) {
    const HloArgument *argument = argument_of(model, i);
    if (strcmp(argument->name, name) == 0) return i;
    if (strcmp(argument->node, name) == 0) by_node = i;
  }
  return by_node;
}

// numpy.savez calls the arrays that it gets by position arr_0, arr_1 and so on.
static int find_argument_of_key(const LoadedModel *model, const char *key, Arena *arena) {
  const int named = find_named_argument(model, key);
  if (named >= 0 || strncmp(key, "arr_", strlen("arr_")) != 0) return named;
  const long position = strtol(key + strlen("arr_"), NULL, 10);
  const bool is_argument = position >= 0 && position < kiln_num_args(&model->instance);
  return is_argument && strcmp(key, arena_printf(arena, "arr_%ld", position)) == 0 ? (int)position
                                                                                   : -1;
}

static bool assign(const LoadedModel *model, int index, Input input, Input *inputs,
                   Diagnostics *diagnostics) {
  if (inputs[index].place) {
    return report_error(diagnostics, "%s: %s already has a file, %s", input.place,
                        describe_argument(model, index, diagnostics->arena), inputs[index].place);
  }
  inputs[index] = input;
  return true;
}

// `named` is the argument of NAME=FILE, which takes its own array or the only one. Otherwise it is
// -1.
static bool assign_archive(const LoadedModel *model, const char *path, int named, Input *inputs,
                           Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  NpzArrays arrays = {0};
  if (!npz_read(arena, path, &arrays, diagnostics)) return false;
  Text unused = {.arena = arena};
  bool is_used = false;
  for (int i = 0; i < arrays.count; i++) {
    const NpzArray *array = &arrays.at[i];
    const int index =
        named >= 0 && arrays.count == 1 ? named : find_argument_of_key(model, array->key, arena);
    if (index < 0 || (named >= 0 && index != named)) {
      text_printf(&unused, "%s\"%s\"", unused.length > 0 ? ", " : "", array->key);
      continue;
    }
    if (!array->value) return report_error(diagnostics, "%s", array->problem);
    const Input input = {arena_printf(arena, "%s: array \"%s\"", path, array->key), array->value};
    if (!assign(model, index, input, inputs, diagnostics)) return false;
    is_used = true;
  }
  if (named >= 0 && !is_used) {
    return report_error(diagnostics, "%s: none of its arrays has the name of %s; it has %s", path,
                        describe_argument(model, named, arena), text_string(&unused));
  }
  if (named < 0 && unused.length > 0)
    report_warning(diagnostics, "%s: no argument takes %s", path, text_string(&unused));
  return true;
}

// Fills `inputs`, by argument. A word with "=" that is not a file's name must name an argument.
static bool assign_inputs(const LoadedModel *model, const StringVector *words, Input *inputs,
                          Diagnostics *diagnostics) {
  const int count = kiln_num_args(&model->instance);
  int next = 0;
  bool ok = true;
  for (int i = 0; ok && i < words->count; i++) {
    const char *word = words->at[i];
    const char *equals = access(word, F_OK) == 0 ? NULL : strchr(word, '=');
    const char *path = equals ? equals + 1 : word;
    const char *name =
        equals ? arena_strndup(diagnostics->arena, word, (size_t)(equals - word)) : "";
    const int named = find_named_argument(model, name);
    if (equals && named < 0)
      return report_error(diagnostics, "%s: no argument has that name", word);
    if (file_has_format(path, ".npz")) {
      ok = assign_archive(model, path, named, inputs, diagnostics);
    } else if (!equals && next == count) {
      ok = report_error(diagnostics, "%s: the model has only %d arguments", word, count);
    } else {
      ok = assign(model, equals ? named : next++, (Input){path, NULL}, inputs, diagnostics);
    }
  }
  return ok;
}

bool loaded_model_read_inputs(LoadedModel *model, const StringVector *words,
                              Diagnostics *diagnostics) {
  int count = kiln_num_args(&model->instance);
  Input *inputs = ARENA_ARRAY(diagnostics->arena, Input, count);
  if (!assign_inputs(model, words, inputs, diagnostics)) return false;
  const char **setters =
      ARENA_ARRAY(diagnostics->arena, const char *, model->function->given_sizes.count);
  bool ok = true;
  for (int i = 0; i < count; i++) {
    if (inputs[i].place) {
      ok = read_input(model, i, inputs[i], setters, diagnostics) && ok;
    } else if (argument_of(model, i)->kind == HLO_FEED && !argument_of(model, i)->shared) {
      ok =
          report_error(diagnostics, "%s needs a .npy file, or an array of that name in a .npz file",
                       describe_argument(model, i, diagnostics->arena));
    }
  }
  return ok && mapped_files_are_unchanged(diagnostics);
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
