// kiln run
#include <inttypes.h>
#include <string.h>

#include "compiler/calibrate/comparison.h"
#include "compiler/cli/command.h"
#include "compiler/cli/loaded_model.h"
#include "compiler/import/numpy/npy.h"
#include "compiler/import/numpy/npz.h"
#include "compiler/support/json.h"

enum { PRINTED_ELEMENTS = 16 };

typedef struct RunSettings {
  CompileOptions options;
  const char *function;
  const char *out_dir, *out_npz;
  int64_t runs;
  bool compares;
} RunSettings;

static void *declare(FlagSet *flags) {
  RunSettings *settings = ARENA_NEW(flags->arena, RunSettings);
  settings->runs = 1;
  declare_compiler_flags(flags, &settings->options, &settings->function);
  flag_string(flags, "out_dir=DIR", &settings->out_dir, "Writes result0.npy, result1.npy, ...");
  flag_string(flags, "out_npz=FILE", &settings->out_npz, "Writes all the results, by their names");
  flag_positive(flags, "runs=N", &settings->runs,
                "Runs N times, keeping variables and state. Default: 1");
  flag_bool(flags, "compare", &settings->compares,
            "Also runs the model in plain f32, and prints each result's error");
  return settings;
}

static void print_element(const HloLiteral *values, int64_t position) {
  HloType type = values->shape.type;
  if (hlo_type_is(type, HLO_KIND_FLOAT)) {
    printf(" %.*g", type == HLO_F64 ? 15 : 7, hlo_literal_get_double(values, position));
  } else if (hlo_type_is(type, HLO_KIND_UNSIGNED)) {
    printf(" %" PRIu64, (uint64_t)hlo_literal_get_int(values, position));
  } else {
    printf(" %" PRId64, hlo_literal_get_int(values, position));
  }
}

static const char *name_of(const HloResult *result) {
  return *result->name ? result->name : result->node;
}

// A complex element is printed as its two parts.
static void print_result(const HloResult *result, int index, const HloLiteral *real, Arena *arena) {
  HloType type = hlo_type_component(real->shape.type);
  int64_t count = hlo_array_bytes(&real->shape) / hlo_type_bytes(type);
  HloLiteral *values =
      hlo_literal_from(type, DIMS(count < PRINTED_ELEMENTS ? count : PRINTED_ELEMENTS), real->data);
  printf("result%d (%s) %s:", index, name_of(result), hlo_shape_string(arena, &real->shape));
  for (int64_t i = 0; i < values->shape.dims.at[0]; i++) print_element(values, i);
  puts(count > PRINTED_ELEMENTS ? " ..." : "");
  hlo_literal_release(values);
}

static bool is_utf8(const char *text) {
  json_t *string = json_string(text);
  const bool is_valid = string != NULL;
  json_decref(string);
  return is_valid;
}

static bool names_can_be_keys(const HloFunction *function, Arena *arena) {
  Map seen = {.arena = arena};
  for (int i = 0; i < function->results.count; i++) {
    const char *name = name_of(&function->results.at[i]);
    if (!*name || strlen(name) > NPZ_LONGEST_KEY || !is_utf8(name) || map_get_string(&seen, name))
      return false;
    map_put_string(&seen, name, &seen);
  }
  return true;
}

static bool write_results(const LoadedModel *model, const RunSettings *settings,
                          Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  const HloFunction *function = model->function;
  const bool has_names = names_can_be_keys(function, arena);
  VECTOR(OutputFile) files = {0};
  NpzArrays arrays = {0};
  for (int i = 0; i < function->results.count; i++) {
    HloLiteral *real = (HloLiteral *)loaded_model_result(model, i, arena);
    const char *stem = arena_printf(arena, "result%d", i);
    const char *key = has_names ? name_of(&function->results.at[i]) : stem;
    VECTOR_PUSH(arena, &arrays, (NpzArray){.key = key, .value = real});
    if (!settings->out_dir) continue;
    VECTOR_PUSH(arena, &files,
                (OutputFile){arena_printf(arena, "%s/%s.npy", settings->out_dir, stem),
                             npy_format(arena, &real->shape, real->data)});
  }
  if (settings->out_npz)
    VECTOR_PUSH(arena, &files, (OutputFile){settings->out_npz, npz_format(arena, arrays)});
  return (!settings->out_dir || directory_create(settings->out_dir, diagnostics)) &&
         file_write_all(files.at, files.count, diagnostics);
}

static LoadedModel *compile_and_run(CompileOptions options, const RunSettings *settings,
                                    const StringVector *inputs, Diagnostics *diagnostics) {
  const int function = loaded_model_find(&options, settings->function, diagnostics);
  if (function < 0) return NULL;
  LoadedModel *model = loaded_model_create(diagnostics->arena, options, diagnostics);
  if (!model) return NULL;
  loaded_model_select(model, function);
  if (!loaded_model_read_inputs(model, inputs, diagnostics)) return NULL;
  for (int64_t i = 0; i < settings->runs; i++) {
    if (!loaded_model_run(model, diagnostics)) return NULL;
  }
  return model;
}

static bool is_narrowed(const CompileOptions *options) {
  return options->cuda.allows_tf32 || options->weight_type ||
         (options->compute_type && strcmp(options->compute_type, "f32") != 0);
}

static CompileOptions in_f32(CompileOptions options, Arena *arena) {
  const FunctionOptionsVector given = options.functions;
  options.functions = (FunctionOptionsVector){0};
  for (int i = 0; i < given.count; i++) {
    FunctionOptions *function = arena_copy(arena, given.at[i], sizeof *function);
    function->calibration = NULL;
    VECTOR_PUSH(arena, &options.functions, function);
  }
  options.compute_type = options.weight_type = options.calibration = options.xla_dump_to = NULL;
  options.cuda.allows_tf32 = false;
  options.memory_limit = 0;
  return options;
}

// Each part of a complex element is a row by itself, which has no argmax to compare.
static HloLiteral *copy_result(const LoadedModel *model, int index, Arena *arena) {
  const HloLiteral *real = loaded_model_result(model, index, arena);
  const HloShape *shape = &real->shape;
  const HloType type = hlo_type_component(shape->type);
  const Dims dims = type == shape->type ? shape->dims : DIMS(2 * dims_product(shape->dims), 1);
  return hlo_literal_release_with(arena, hlo_literal_from(type, dims, real->data));
}

static void print_errors(const LoadedModel *model, const LoadedModel *reference, Arena *arena) {
  const HloFunction *function = model->function;
  Text text = {.arena = arena};
  for (int i = 0; i < function->results.count; i++) {
    const HloLiteral *exact = copy_result(reference, i, arena), *own = copy_result(model, i, arena);
    if (!hlo_shape_equal(&exact->shape, &own->shape)) {
      text_printf(&text, "  result%d has another size: %s in f32\n", i,
                  hlo_shape_string(arena, &exact->shape));
      continue;
    }
    Comparison comparison = {0};
    comparison_add(&comparison, exact, own);
    const ResultFinding finding = comparison_finding(&comparison, &function->results.at[i]);
    findings_print_result(&text, i, &finding);
  }
  printf("Against f32:\n%s", text_string(&text));
}

static bool run(void *declared, const StringVector *inputs, Diagnostics *diagnostics) {
  const RunSettings *settings = declared;
  if (settings->compares && !is_narrowed(&settings->options)) {
    return report_error(
        diagnostics,
        "--compare needs --compute_type=bf16, --compute_type=int8, --weight_type or --cuda_tf32");
  }
  const LoadedModel *model = compile_and_run(settings->options, settings, inputs, diagnostics);
  if (!model) return false;
  const HloFunction *function = model->function;
  for (int i = 0; i < function->results.count; i++) {
    print_result(&function->results.at[i], i, loaded_model_result(model, i, diagnostics->arena),
                 diagnostics->arena);
  }
  if (settings->compares) {
    const LoadedModel *reference = compile_and_run(in_f32(settings->options, diagnostics->arena),
                                                   settings, inputs, diagnostics);
    if (!reference) return false;
    print_errors(model, reference, diagnostics->arena);
  }
  return !(settings->out_dir || settings->out_npz) || write_results(model, settings, diagnostics);
}

const Command RUN_COMMAND = {
    .name = "run",
    .summary = "Compiles a model for this machine and runs it on .npy or .npz files",
    .operands = "[NAME=]INPUT.npy... | INPUTS.npz...",
    .declare = declare,
    .run = run,
};
