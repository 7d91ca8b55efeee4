// kiln freeze
#include "compiler/cli/command.h"
#include "compiler/import/saved_model/frozen_graph.h"
#include "compiler/support/mapped_file.h"

typedef struct FreezeSettings {
  FreezeFiles files;
  const char *out_graph;
} FreezeSettings;

static void *declare(FlagSet *flags) {
  FreezeSettings *settings = ARENA_NEW(flags->arena, FreezeSettings);
  flag_string(flags, "graph=FILE", &settings->files.graph, "Required. A GraphDef");
  flag_string(flags, "config=FILE", &settings->files.config,
              "Required. Its fetches say which nodes to keep");
  flag_string(flags, "checkpoint_path=PATH", &settings->files.checkpoint,
              "Required. The variables' values");
  flag_string(flags, "freeze_saver=FILE", &settings->files.saver,
              "The SaverDef that goes with the checkpoint");
  flag_string(flags, "out_graph=FILE", &settings->out_graph, "Required. A binary GraphDef");
  return settings;
}

static bool run(void *declared, const StringVector *operands, Diagnostics *diagnostics) {
  (void)operands;
  const FreezeSettings *settings = declared;
  const FreezeFiles *files = &settings->files;
  if (!files->graph || !files->config || !files->checkpoint || !settings->out_graph) {
    return report_error(diagnostics,
                        "--graph, --config, --checkpoint_path and --out_graph are required");
  }
  OutputFile output = {.path = settings->out_graph};
  return freeze_graph(diagnostics->arena, files, &output.contents, diagnostics) &&
         mapped_files_are_unchanged(diagnostics) && file_write_all(&output, 1, diagnostics);
}

const Command FREEZE_COMMAND = {
    .name = "freeze",
    .summary = "Writes a graph with a checkpoint's variables as constants",
    .declare = declare,
    .run = run,
};
