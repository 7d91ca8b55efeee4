// kiln aot_compile_cpu, which stands in for saved_model_cli's command of that name.
#include <ctype.h>
#include <string.h>

#include "compiler/cli/command.h"
#include "compiler/cli/progress.h"

typedef struct AotSettings {
  CompileOptions options;
  const char *output_prefix;
  const char *multithreading;
} AotSettings;

// It names no path, so it stays right when the installation moves.
static const char MAKEFILE[] =
    "INC = $(shell pkg-config --cflags kiln)\n"
    "LIB = $(shell pkg-config --libs kiln)\n"
    "CXXFLAGS =\n";

static void *declare(FlagSet *flags) {
  AotSettings *settings = ARENA_NEW(flags->arena, AotSettings);
  CompileOptions *options = &settings->options;
  flag_string(flags, "dir=DIR", &options->model.saved_model.directory, "Required. The SavedModel");
  flag_string(flags, "output_prefix=P", &settings->output_prefix,
              "Required. Writes P.h, P.o, P_metadata.o, P_constants.o and P_makefile.inc");
  flag_string(flags, "cpp_class=NAME", &options->cpp_class,
              "Required. The class, such as ns::Model");
  declare_saved_model_flags(flags, &options->model.saved_model);
  declare_batch_sizes_flag(flags, &options->batch_sizes);
  flag_string(flags, "target_triple=TRIPLE", &options->target_triple,
              "LLVM triple. Default: the host's");
  declare_code_flags(flags, options);
  flag_string(flags, "multithreading=BOOL", &settings->multithreading,
              "Ignored: the code uses threads if, and only if, its caller gives it a pool");
  return settings;
}

// Each run of characters other than letters and digits becomes one underscore.
static const char *entry_point(const AotSettings *settings, Arena *arena) {
  char *name =
      arena_printf(arena, "_xla_%s_%s", settings->output_prefix, settings->options.cpp_class);
  char *last = name;
  for (const char *c = name + 1; *c; c++) {
    if (isalnum((unsigned char)*c)) {
      *++last = *c;
    } else if (*last != '_') {
      *++last = '_';
    }
  }
  last[1] = '\0';
  return name;
}

static bool write_outputs(const AotSettings *settings, const Artifacts *artifacts,
                          Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  const char *prefix = settings->output_prefix;
  ObjectFile empty_object = {0};
  if (!emit_empty_object(&settings->options, &empty_object, diagnostics)) return false;
  OutputFile files[] = {
      {arena_printf(arena, "%s.h", prefix), artifacts->header},
      {arena_printf(arena, "%s.o", prefix), object_bytes(artifacts->function_object)},
      {arena_printf(arena, "%s_metadata.o", prefix), object_bytes(artifacts->metadata_object)},
      {arena_printf(arena, "%s_constants.o", prefix), object_bytes(empty_object)},
      {arena_printf(arena, "%s_makefile.inc", prefix), {MAKEFILE, strlen(MAKEFILE)}},
  };
  const char *slash = strrchr(prefix, '/');
  const char *directory = slash ? arena_strndup(arena, prefix, (size_t)(slash - prefix)) : "";
  return (!*directory || directory_create(directory, diagnostics)) &&
         file_write_all_and_discard(files, COUNT_OF(files), diagnostics);
}

// A prefix such as DIR/, DIR/. or .. leaves the files with no name of their own.
static void check_prefix(const char *prefix, Diagnostics *diagnostics) {
  const char *slash = strrchr(prefix, '/');
  const char *name = slash ? slash + 1 : prefix;
  if (name[strspn(name, ".")]) return;
  report_warning(diagnostics,
                 "--output_prefix=%s: it names only a folder, so the outputs are the hidden files "
                 "%s.h and %s.o; add a name, as in %s%smodel",
                 prefix, prefix, prefix, prefix, *name ? "/" : "");
}

static bool run(void *declared, const StringVector *operands, Diagnostics *diagnostics) {
  (void)operands;
  AotSettings *settings = declared;
  CompileOptions *options = &settings->options;
  const char *missing = !options->model.saved_model.directory ? "dir"
                        : !settings->output_prefix            ? "output_prefix"
                        : !options->cpp_class                 ? "cpp_class"
                                                              : NULL;
  if (missing)
    return report_error(diagnostics, "--%s is required; --help lists the flags", missing);
  check_prefix(settings->output_prefix, diagnostics);
  options->entry_point = entry_point(settings, diagnostics->arena);
  options->gen_name_to_index = true;
  Artifacts artifacts;
  return compile_showing_progress(diagnostics->arena, *options, &artifacts, diagnostics) &&
         write_outputs(settings, &artifacts, diagnostics);
}

const Command AOT_COMPILE_CPU_COMMAND = {
    .name = "aot_compile_cpu",
    .summary = "Compiles a SavedModel, with saved_model_cli's flags and files",
    .declare = declare,
    .run = run,
};
