// kiln inspect
#include "compiler/inspect/inspect.h"

#include "compiler/cli/command.h"

typedef struct InspectSettings {
  CompileOptions options;
  const char *function;
  const char *out_config;
} InspectSettings;

static void *declare(FlagSet *flags) {
  InspectSettings *settings = ARENA_NEW(flags->arena, InspectSettings);
  declare_model_flags(flags, &settings->options, &settings->function);
  flag_string(flags, "out_config=FILE", &settings->out_config,
              "For a graph without --config: writes one to start from, as text");
  return settings;
}

static bool choose_model(CompileOptions *options, const StringVector *operands,
                         Diagnostics *diagnostics) {
  ModelOptions *model = &options->model;
  if (operands->count + !!model->graph + !!model->saved_model.directory +
          (options->functions.count > 0) !=
      1) {
    return report_error(diagnostics, "give one model: a graph's file or a SavedModel's directory");
  }
  if (operands->count > 0) model_set_path(model, operands->at[0]);
  return true;
}

static bool inspect_one(const ModelOptions *model, const char *out_config,
                        Diagnostics *diagnostics) {
  if (out_config && !inspect_guesses_config(model)) {
    return report_error(diagnostics, "--out_config is for a GraphDef that has no --config yet");
  }
  Text report = {.arena = diagnostics->arena}, config = {.arena = diagnostics->arena};
  bool ok = inspect_model(model, &report, &config, diagnostics);
  const char *text = text_string(&report);
  fputs(text + (*text == '\n'), stdout);
  if (!out_config || config.length == 0) return ok;
  OutputFile file = {out_config, {config.data, config.length}};
  return file_write_all(&file, 1, diagnostics) && ok;
}

static bool run(void *declared, const StringVector *operands, Diagnostics *diagnostics) {
  InspectSettings *settings = declared;
  FunctionSources sources;
  if (!choose_model(&settings->options, operands, diagnostics) ||
      !compile_list_functions(&settings->options, &sources, diagnostics))
    return false;
  if (settings->function || settings->out_config || sources.count == 1) {
    const int chosen = functions_find(&sources, settings->function, diagnostics);
    return chosen >= 0 && inspect_one(&sources.at[chosen].model, settings->out_config, diagnostics);
  }
  for (int i = 0; i < sources.count; i++) {
    printf("%sFunction %s\n\n", i > 0 ? "\n" : "", sources.at[i].name);
    if (!inspect_one(&sources.at[i].model, NULL, diagnostics)) return false;
  }
  return true;
}

const Command INSPECT_COMMAND = {
    .name = "inspect",
    .summary = "Shows a model's inputs, outputs, variables, costs and unsupported ops",
    .operands = "MODEL",
    .declare = declare,
    .run = run,
};
