// kiln compile, also known as tfcompile.
#include <string.h>

#include "compiler/cli/command.h"
#include "compiler/cli/progress.h"
#include "compiler/cli/sudden_exit.h"
#include "compiler/import/tensorflow/import.h"

// tfcompile's flags for machinery that kiln does not have.
typedef struct ForeignFlags {
  const char *mlir_components;
  const char *hlo_module;
  bool sanitize_dataflow;
  const char *ignored_string;
  bool ignored_bool;
} ForeignFlags;

typedef struct CompileSettings {
  CompileOptions options;
  const char *out_header;
  const char *out_function_object;
  const char *out_metadata_object;
  const char *out_constant_buffers_object;
  const char *out_weights;
  const char *out_shared_library;
  const char *out_session_module;
  const char *out_compile_report;
  bool dump_fetch_nodes;
  ForeignFlags foreign;
} CompileSettings;

static void declare_foreign_flags(FlagSet *flags, ForeignFlags *foreign) {
  flag_string(flags, "mlir_components", &foreign->mlir_components, NULL);
  flag_string(flags, "hlo_module", &foreign->hlo_module, NULL);
  flag_bool(flags, "sanitize_dataflow", &foreign->sanitize_dataflow, NULL);
  flag_string(flags, "sanitize_abilists_dataflow", &foreign->ignored_string, NULL);
  flag_string(flags, "debug_info", &foreign->ignored_string, NULL);
  flag_string(flags, "debug_info_path_begin_marker", &foreign->ignored_string, NULL);
  flag_bool(flags, "experimental_quantize", &foreign->ignored_bool, NULL);
  flag_bool(flags, "use_xla_nanort_runtime", &foreign->ignored_bool, NULL);
}

// They chose among tfcompile's ways to lower a graph, and kiln has one.
static bool are_mlir_components(const char *list) {
  static const char *const NAMES[] = {"None", "Bridge", "HloLowering"};
  while (*list) {
    const size_t length = strcspn(list, ",");
    bool is_known = false;
    for (int i = 0; i < COUNT_OF(NAMES); i++) {
      is_known |= strlen(NAMES[i]) == length && strncmp(list, NAMES[i], length) == 0;
    }
    if (!is_known) return false;
    list += length + (list[length] == ',');
  }
  return true;
}

static bool check_foreign_flags(const ForeignFlags *foreign, Diagnostics *diagnostics) {
  const char *components = foreign->mlir_components;
  if (components && !are_mlir_components(components)) {
    return report_error(
        diagnostics,
        "--mlir_components=%s: it must be HloLowering, None or Bridge, or several with commas",
        components);
  }
  if (foreign->hlo_module) {
    return report_error(diagnostics, "--hlo_module: kiln reads HLO as text, with --graph=FILE.hlo");
  }
  return !foreign->sanitize_dataflow ||
         report_error(diagnostics, "--sanitize_dataflow: kiln cannot instrument code for it");
}

static const char DEFAULT_HEADER[] = "out.h";
static const char DEFAULT_FUNCTION_OBJECT[] = "out_model.o";
static const char DEFAULT_METADATA_OBJECT[] = "out_helper.o";

static void drop_default_outputs(CompileSettings *settings) {
  if (settings->out_header == DEFAULT_HEADER) settings->out_header = NULL;
  if (settings->out_function_object == DEFAULT_FUNCTION_OBJECT)
    settings->out_function_object = NULL;
  if (settings->out_metadata_object == DEFAULT_METADATA_OBJECT)
    settings->out_metadata_object = NULL;
}

static void declare_output_flags(FlagSet *flags, CompileSettings *settings) {
  settings->out_header = DEFAULT_HEADER;
  settings->out_function_object = DEFAULT_FUNCTION_OBJECT;
  settings->out_metadata_object = DEFAULT_METADATA_OBJECT;
  flag_string(flags, "out_header=FILE", &settings->out_header, "Default: out.h");
  flag_string(flags, "out_function_object=FILE", &settings->out_function_object,
              "Code and weights. Default: out_model.o");
  flag_string(flags, "out_object", &settings->out_function_object, NULL);
  flag_string(flags, "out_metadata_object=FILE", &settings->out_metadata_object,
              "Embedded protos. Default: out_helper.o");
  flag_string(flags, "out_weights=FILE", &settings->out_weights,
              "The packed weights, for the program to map. Default: they are in the object");
  flag_string(flags, "out_shared_library=FILE", &settings->out_shared_library,
              "The model and its runtime, for any language. Other outputs then have no default");
  flag_string(flags, "out_session_module=FILE", &settings->out_session_module,
              "The module before optimisation, as XLA's binary HloSnapshot");
  flag_string(flags, "out_compile_report=FILE", &settings->out_compile_report,
              "Errors, times, costs and sizes as JSON, written on failure too");
  flag_string(flags, "out_constant_buffers_object", &settings->out_constant_buffers_object, NULL);
}

static void *declare(FlagSet *flags) {
  CompileSettings *settings = ARENA_NEW(flags->arena, CompileSettings);
  CompileOptions *options = &settings->options;
  options->metadata = ARENA_NEW(flags->arena, CompileMetadata);
  declare_compiler_flags(flags, options, NULL);
  flag_string(flags, "target_triple=TRIPLE", &options->target_triple,
              "LLVM triple. Default: the host's");
  flag_string(flags, "cpp_class=NAME", &options->cpp_class,
              "Required. The class, such as ns::Model; C functions start with ns_Model_");
  flag_string(flags, "entry_point=SYMBOL", &options->entry_point,
              "Unique for each model in a program. Default: entry");
  declare_output_flags(flags, settings);
  flag_bool(flags, "gen_name_to_index", &options->gen_name_to_index, "Makes HasNameIndices() true");
  flag_bool(flags, "gen_program_shape", &options->gen_program_shape,
            "Embeds the data for ProgramShape()");
  flag_bool(flags, "dump_fetch_nodes", &settings->dump_fetch_nodes,
            "Only prints the nodes that --config fetches");
  declare_foreign_flags(flags, &settings->foreign);
  return settings;
}

static bool dump_fetch_nodes(const char *config, Diagnostics *diagnostics) {
  if (!config) return report_error(diagnostics, "--dump_fetch_nodes needs --config");
  TfInterface interface = {0};
  if (!tf_read_config(diagnostics->arena, config, &interface, diagnostics)) return false;
  fputs(tf_fetch_nodes(diagnostics->arena, &interface), stdout);
  return true;
}

// Its path is null if no report is wanted.
static OutputFile report_file(const CompileSettings *settings, const Diagnostics *diagnostics) {
  if (!settings->out_compile_report) return (OutputFile){0};
  CompileMetadata metadata = *settings->options.metadata;
  metadata.diagnostics = *diagnostics;  // The command may have added its own.
  return (OutputFile){settings->out_compile_report, report_json(&metadata, diagnostics->arena)};
}

static bool write_outputs(const CompileSettings *settings, const Artifacts *artifacts,
                          Diagnostics *diagnostics) {
  ObjectFile empty_object = {0};
  if (settings->out_constant_buffers_object &&
      !emit_empty_object(&settings->options, &empty_object, diagnostics)) {
    return false;
  }
  OutputFile files[] = {
      {settings->out_header, artifacts->header},
      {settings->out_function_object, object_bytes(artifacts->function_object)},
      {settings->out_metadata_object, object_bytes(artifacts->metadata_object)},
      {settings->out_constant_buffers_object, object_bytes(empty_object)},
      {settings->out_weights, artifacts->weights_file},
      {settings->out_shared_library, artifacts->shared_library},
      {settings->out_session_module, artifacts->session_module},
      report_file(settings, diagnostics),
  };
  int count = 0;
  for (int i = 0; i < COUNT_OF(files); i++) {
    if (files[i].path) files[count++] = files[i];
  }
  return file_write_all_and_discard(files, count, diagnostics);
}

// Such as libm.so, libm.so.1 or m.dll.
static bool is_named_as_library(const char *path) {
  static const char *const SUFFIXES[] = {".so", ".dylib", ".dll", ".a", ".lib"};
  for (int i = 0; i < COUNT_OF(SUFFIXES); i++) {
    if (path_has_suffix(path, SUFFIXES[i])) return true;
  }
  const char *slash = strrchr(path, '/');
  const char *version = strstr(slash ? slash : path, ".so.");
  return version && !version[strlen(".so") + strspn(version + strlen(".so"), ".0123456789")];
}

static void check_object_name(const char *flag, const char *path, Diagnostics *diagnostics) {
  if (!path || !is_named_as_library(path)) return;
  report_warning(diagnostics,
                 "--%s=%s: this is a relocatable object, whatever its name; "
                 "--out_shared_library writes a shared library",
                 flag, path);
}

static void prepare_for_sudden_exit(void *context, CompileStage stage) {
  (void)stage;
  const CompileSettings *settings = context;
  const char *path = compile_first_path(&settings->options);
  sudden_exit_prepare_report(settings->out_compile_report, path ? path : "the model",
                             settings->options.metadata);
}

static bool compile_to_files(CompileSettings *settings, Diagnostics *diagnostics) {
  CompileOptions options = settings->options;
  options.gen_session_module = settings->out_session_module != NULL;
  options.gen_weights_file = settings->out_weights != NULL;
  options.gen_shared_library = settings->out_shared_library != NULL;
  if (options.gen_shared_library) drop_default_outputs(settings);
  if (settings->out_compile_report) {
    options.on_stage = prepare_for_sudden_exit;
    options.stage_context = settings;
  } else {
    options.metadata = NULL;
  }
  if (!check_foreign_flags(&settings->foreign, diagnostics)) return false;
  if (!options.cpp_class && (!options.gen_shared_library || settings->out_header)) {
    return report_error(diagnostics, "--cpp_class is required; --help lists the flags");
  }
  check_object_name("out_function_object", settings->out_function_object, diagnostics);
  check_object_name("out_metadata_object", settings->out_metadata_object, diagnostics);
  Artifacts artifacts;
  return compile_showing_progress(diagnostics->arena, options, &artifacts, diagnostics) &&
         write_outputs(settings, &artifacts, diagnostics);
}

static bool run(void *declared, const StringVector *operands, Diagnostics *diagnostics) {
  (void)operands;
  CompileSettings *settings = declared;
  if (settings->dump_fetch_nodes)
    return dump_fetch_nodes(settings->options.model.config, diagnostics);
  if (compile_to_files(settings, diagnostics)) return true;
  OutputFile report = report_file(settings, diagnostics);
  if (report.path) file_write_all(&report, 1, diagnostics);
  return false;
}

const Command COMPILE_COMMAND = {
    .name = "compile",
    .summary = "Compiles a model to a header and two object files",
    .declare = declare,
    .run = run,
};
