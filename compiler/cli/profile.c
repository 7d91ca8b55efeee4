// kiln profile
#include <stdlib.h>
#include <string.h>

#include "compiler/cli/command.h"
#include "compiler/cli/loaded_model.h"
#include "compiler/cli/roofline.h"
#include "compiler/profile/saved.h"
#include "compiler/support/clock.h"

typedef enum Format { FORMAT_TABLE, FORMAT_JSON, FORMAT_TRACE, FORMAT_HTML, FORMAT_COUNT } Format;

static const char *const FORMAT_NAMES[] = {"table", "json", "trace", "html"};

typedef struct ProfileSettings {
  CompileOptions options;
  const char *function;
  const char *format;
  const char *out;
  int64_t runs;
  int64_t peak_gflops;
  int64_t peak_gbps;
} ProfileSettings;

static void *declare(FlagSet *flags) {
  ProfileSettings *settings = ARENA_NEW(flags->arena, ProfileSettings);
  declare_compiler_flags(flags, &settings->options, &settings->function);
  flag_string(flags, "format=NAME", &settings->format,
              "table (the default), json, trace (for Perfetto) or html");
  flag_string(flags, "out=FILE", &settings->out, "Default: standard output");
  flag_positive(flags, "runs=N", &settings->runs,
                "Counts N runs, after one to warm up. Default: half a second's worth");
  flag_positive(flags, "peak_gflops=N", &settings->peak_gflops,
                "The arithmetic roof. Default: measured, if a model is run");
  flag_positive(flags, "peak_gbps=N", &settings->peak_gbps,
                "The memory roof, in GB/s. Default: likewise");
  return settings;
}

static bool parse_format(const char *name, Format *format, Diagnostics *diagnostics) {
  for (*format = 0; *format < FORMAT_COUNT; ++*format) {
    if (!name || strcmp(name, FORMAT_NAMES[*format]) == 0) return true;
  }
  return report_error(diagnostics, "--format=%s: it must be table, json, trace or html", name);
}

static bool count_runs(LoadedModel *model, int64_t runs, Diagnostics *diagnostics) {
  const double default_seconds = 0.5;
  if (!loaded_model_run(model, diagnostics)) return false;
  kiln_reset_profile_counters(&model->instance);
  double end = clock_seconds() + default_seconds;
  for (int64_t i = 0; runs > 0 ? i < runs : clock_seconds() < end; i++) {
    if (!loaded_model_run(model, diagnostics)) return false;
  }
  return true;
}

static LoadedModel *load_model(const ProfileSettings *settings, CompileMetadata *metadata,
                               Diagnostics *diagnostics) {
  CompileOptions options = settings->options;
  options.xla_hlo_profile = true;
  options.metadata = metadata;
  return loaded_model_create(diagnostics->arena, options, diagnostics);
}

// Without input files every feed is zeros.
static bool run_function(LoadedModel *model, int function, int64_t runs, const StringVector *inputs,
                         KilnProfile *profile, Diagnostics *diagnostics) {
  loaded_model_select(model, function);
  if ((inputs->count > 0 && !loaded_model_read_inputs(model, inputs, diagnostics)) ||
      !count_runs(model, runs, diagnostics)) {
    return false;
  }
  *profile = loaded_model_profile(model);
  return true;
}

// `roofline` is null if the format shows none.
static bool run_model(const ProfileSettings *settings, const StringVector *inputs,
                      KilnProfile *profile, Roofline *roofline, Diagnostics *diagnostics) {
  const int function = loaded_model_find(&settings->options, settings->function, diagnostics);
  CompileMetadata metadata;
  LoadedModel *model = function < 0 ? NULL : load_model(settings, &metadata, diagnostics);
  if (!model || !run_function(model, function, settings->runs, inputs, profile, diagnostics))
    return false;
  int64_t model_bytes =
      metadata.weight_bytes + (int64_t)kiln_memory_bytes(model->instance.model, NULL);
  if (compiles_for_cuda(&settings->options)) model_bytes += metadata.arena_bytes;
  return !roofline || roofline_measure(&settings->options, model_bytes, roofline, diagnostics);
}

static bool read_saved(const StringVector *operands, KilnProfile *profile,
                       Diagnostics *diagnostics) {
  if (operands->count == 1) return profile_read_saved(operands->at[0], profile, diagnostics);
  return report_error(diagnostics,
                      "name one saved profile, or a model with --graph or --saved_model");
}

static Bytes format_table(const KilnProfile *profile, Arena *arena) {
  char *text = checked_allocation(kiln_profile_text(profile));
  arena_defer(arena, free, text);
  return (Bytes){text, strlen(text)};
}

static Bytes format_profile(Format format, const KilnProfile *profile,
                            const KilnProfileTables *tables, Roofline roofline, Arena *arena) {
  switch (format) {
    case FORMAT_JSON:
      return profile_json(tables, roofline, arena);
    case FORMAT_TRACE:
      return profile_trace(tables, arena);
    case FORMAT_HTML:
      return profile_html(tables, roofline, arena);
    default:
      return format_table(profile, arena);
  }
}

static bool write_output(const char *path, Bytes contents, Diagnostics *diagnostics) {
  if (path) return file_write_all(&(OutputFile){path, contents}, 1, diagnostics);
  fwrite(contents.data, 1, contents.size, stdout);
  return true;
}

static bool print_every_function(const ProfileSettings *settings, Diagnostics *diagnostics) {
  LoadedModel *model = load_model(settings, NULL, diagnostics);
  if (!model) return false;
  Text text = {.arena = diagnostics->arena};
  for (int i = 0; i < kiln_num_functions(&model->instance); i++) {
    KilnProfile profile;
    if (!run_function(model, i, settings->runs, &(StringVector){0}, &profile, diagnostics))
      return false;
    text_printf(&text, "%sFunction %s\n\n%s", i > 0 ? "\n" : "", model->function->name,
                format_table(&profile, diagnostics->arena).data);
  }
  return write_output(settings->out, (Bytes){text_string(&text), text.length}, diagnostics);
}

static bool run(void *declared, const StringVector *operands, Diagnostics *diagnostics) {
  const ProfileSettings *settings = declared;
  const char *model = compile_first_path(&settings->options);
  Roofline roofline = {1e9 * (double)settings->peak_gflops, 1e9 * (double)settings->peak_gbps};
  Format format;
  if (!parse_format(settings->format, &format, diagnostics)) return false;
  FunctionSources sources = {0};
  if (model && !compile_list_functions(&settings->options, &sources, diagnostics)) return false;
  if (sources.count > 1 && !settings->function && format == FORMAT_TABLE && operands->count == 0)
    return print_every_function(settings, diagnostics);
  Roofline *shown = format == FORMAT_JSON || format == FORMAT_HTML ? &roofline : NULL;
  KilnProfile profile;
  if (!(model ? run_model(settings, operands, &profile, shown, diagnostics)
              : read_saved(operands, &profile, diagnostics)))
    return false;
  KilnProfileTables tables;
  bool ok =
      kiln_profile_tables_read(&profile, &tables) ||
      report_error(diagnostics, "%s: the profile is damaged", model ? model : operands->at[0]);
  ok = ok && write_output(settings->out,
                          format_profile(format, &profile, &tables, roofline, diagnostics->arena),
                          diagnostics);
  kiln_profile_tables_free(&tables);
  return ok;
}

const Command PROFILE_COMMAND = {
    .name = "profile",
    .summary = "Shows where the time goes, in a saved profile or in a model that it runs",
    .operands = "PROFILE | [[NAME=]INPUT.npy...]",
    .declare = declare,
    .run = run,
};
