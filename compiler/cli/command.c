#include "compiler/cli/command.h"

#include <llvm-c/Core.h>
#include <signal.h>
#include <string.h>

#include "compiler/artifacts/metadata.h"
#include "compiler/cli/sudden_exit.h"
#include "compiler/support/spelling.h"
#include "compiler/version.h"
#include "runtime/abi.h"

void declare_saved_model_flags(FlagSet *flags, SavedModelOptions *options) {
  flag_string(flags, "tag_set=TAGS", &options->tag_set,
              "The SavedModel's graph. Default: its only one, or serve");
  flag_string(
      flags, "signature_def_key=KEY", &options->signature_def_key,
      "One, or several with commas. Default: serving_default, or a TFLite model's first subgraph");
  flag_string(flags, "variables_to_feed=LIST", &options->variables_to_feed,
              "Variables to keep as arguments: all, or names with commas");
  flag_positive(flags, "batch_size=N", &options->batch_size,
                "For the inputs' unknown first dimensions. Default: 1");
  flag_repeated(flags, "input_shape=KEY:1,2,3", &options->input_shapes,
                "The whole shape of one input. Write ..N for a size that varies up to N");
  flag_repeated(flags, "bound=TENSOR:N", &options->bounds,
                "The greatest size of a tensor whose size depends on data");
  flag_string(flags, "checkpoint_path=PREFIX", &options->checkpoint_path,
              "The variables' values. Default: the SavedModel's own");
}

void declare_batch_sizes_flag(FlagSet *flags, const char **batch_sizes) {
  flag_string(flags, "batch_sizes=1,8,32", batch_sizes,
              "Compiles a function for each size, and a call that takes any count");
}

static void declare_calibration_flag(FlagSet *flags, const char **calibration) {
  flag_string(flags, "calibration=FILE", calibration,
              "Sample inputs (.npz), from which int8 takes its ranges");
}

static void declare_input_flags(FlagSet *flags, ModelOptions *options) {
  flag_string(
      flags, "graph=FILE", &options->graph,
      "ONNX (.onnx), TFLite (.tflite), GraphDef (.pb, .pbtxt), StableHLO (.mlirbc, .jax, .mlir) "
      "or HLO (.hlo)");
  flag_string(flags, "config=FILE", &options->config,
              "tf2xla Config (.pb, .pbtxt): the graph's feeds, fetches and variables");
  flag_string(flags, "saved_model=DIR", &options->saved_model.directory,
              "A SavedModel, instead of --graph and --config");
  declare_saved_model_flags(flags, &options->saved_model);
  flag_repeated(
      flags, "dim=NAME:4", &options->dims,
      "The size of a named dimension in ONNX or StableHLO. ONNX takes ..N for any up to N");
  flag_repeated(flags, "input_value=NAME:VALUE", &options->input_values,
                "Makes a scalar ONNX input a constant");
  flag_string(flags, "outputs=A,B", &options->outputs,
              "The ONNX tensors that are results. Default: the graph's outputs");
  flag_repeated(flags, "cache=INPUT:OUTPUT", &options->caches,
                "An ONNX output that updates an input in place. A * stands for any text");
  flag_repeated(flags, "weights=FILE", &options->weights,
                "Tensors (.safetensors, .npz) that make the arguments of their names constants");
  flag_string(flags, "callbacks=MODE", &options->callbacks,
              "For JAX's host callbacks: fail the run at them, or drop those that give nothing");
  flag_string(flags, "freeze_saver=FILE", &options->freeze_saver,
              "SaverDef that maps --checkpoint_path to --graph. Default: by node name");
}

typedef struct FunctionFlag {
  CompileOptions *options;
  const char **chosen;
} FunctionFlag;

static bool refuse_second_file(FlagSet *flags, void *name, const char *path,
                               Diagnostics *diagnostics) {
  (void)flags;
  return report_error(diagnostics,
                      "%s: the function %s has its file; give this one as --function=NAME:FILE",
                      path, (const char *)name);
}

// The function starts with the input flags so far, and takes those that follow.
static bool begin_function(FlagSet *flags, void *context, const char *value,
                           Diagnostics *diagnostics) {
  const FunctionFlag *flag = context;
  CompileOptions *options = flag->options;
  const char *colon = strchr(value, ':');
  char *name = arena_strndup(flags->arena, value, strcspn(value, ":"));
  if (!is_identifier(name) || (colon ? !colon[1] : !flag->chosen)) {
    return report_error(diagnostics,
                        "--function=%s: expected NAME:FILE, whose name is a C identifier", value);
  }
  if (!colon) {
    *flag->chosen = name;
    return true;
  }
  FunctionOptions *function = ARENA_NEW(flags->arena, FunctionOptions);
  *function = (FunctionOptions){name, options->model, options->batch_sizes, options->calibration};
  model_set_path(&function->model, colon + 1);
  VECTOR_PUSH(flags->arena, &options->functions, function);
  declare_input_flags(flags, &function->model);
  declare_batch_sizes_flag(flags, &function->batch_sizes);
  if (flags->takes_xla_flags) declare_calibration_flag(flags, &function->calibration);
  flag_action(flags, "graph", refuse_second_file, name, NULL);
  flag_action(flags, "saved_model", refuse_second_file, name, NULL);
  return true;
}

void declare_model_flags(FlagSet *flags, CompileOptions *options, const char **chosen) {
  declare_input_flags(flags, &options->model);
  declare_batch_sizes_flag(flags, &options->batch_sizes);
  flag_action(
      flags, "function=NAME:FILE", begin_function,
      arena_copy(flags->arena, &(FunctionFlag){options, chosen}, sizeof(FunctionFlag)),
      chosen ? "One of several functions, with the input flags after it. NAME alone chooses one"
             : "One of several functions, with the input flags after it");
}

void declare_compiler_flags(FlagSet *flags, CompileOptions *options, const char **chosen) {
  declare_model_flags(flags, options, chosen);
  declare_code_flags(flags, options);
}

void declare_code_flags(FlagSet *flags, CompileOptions *options) {
  flags->takes_xla_flags = true;
  flag_string(flags, "target_cpu=NAME", &options->target_cpu, "As clang's -mcpu, or native");
  flag_string(flags, "target_features=LIST", &options->target_features,
              "LLVM features, such as +avx2,+fma");
  flag_string(flags, "device=NAME", &options->device, "cpu, the default, or cuda");
  flag_string(flags, "cuda_arch=NAME", &options->cuda.arch,
              "The oldest GPU that is to run it, such as sm_90. Default: sm_75");
  flag_bool(flags, "cuda_libraries", &options->cuda.prefers_libraries,
            "Call cuBLAS and cuDNN even where kiln's own kernels are faster.");
  flag_bool(flags, "cuda_tf32", &options->cuda.allows_tf32,
            "Lets f32 dots and convolutions round their operands to 11 bits");
  flag_string(flags, "cuda_libdevice=FILE", &options->cuda.libdevice,
              "NVIDIA's math functions, or none. Default: the CUDA Toolkit's");
  flag_bool(flags, "xla_embed_ir_in_executable", &options->cuda.embeds_ir,
            "Appends the kernels' LLVM IR to the PTX, as comments");
  flag_string(flags, "compute_type=TYPE", &options->compute_type,
              "f32, the default; bf16, for dots and convolutions; or int8, which quantises");
  flag_string(flags, "weight_type=TYPE", &options->weight_type,
              "For large weights: f16, bf16, int8, int4 or f32. Default: as they are stored");
  declare_calibration_flag(flags, &options->calibration);
  flag_positive(flags, "memory_limit=BYTES", &options->memory_limit,
                "Computes values again until the arena fits");
  flag_positive(flags, "jobs=N", &options->jobs,
                "The most threads to compile with. Default: one for each CPU");
  flag_negated(flags, "winograd", &options->no_winograd,
               "Default: true. False keeps 3x3 convolutions direct, for closer rounding");
  flag_bool(flags, "xla_hlo_profile", &options->xla_hlo_profile,
            "Makes the code count cycles for each instruction");
  flag_string(flags, "xla_dump_to=DIR", &options->xla_dump_to,
              "Writes the HLO after each pass, and the LLVM IR");
  flag_string(flags, "xla_dump_ir_to", &options->xla_dump_to, NULL);
}

bool emit_empty_object(const CompileOptions *options, ObjectFile *object,
                       Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  const Target *target = target_create(arena, options->target_triple, options->target_cpu,
                                       options->target_features, diagnostics);
  return target && metadata_emit_object(target, &(EmbeddedProtos){0}, arena, object, diagnostics);
}

void print_version(void) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  printf("kiln %s (ABI %d, LLVM %u.%u.%u)\n", KILN_VERSION, KILN_ABI_VERSION, major, minor, patch);
}

// A closed pipe and a file size limit become write errors.
static void end_with_status_not_signal(void) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

static void print_help(const Command *command, const char *program, const FlagSet *flags) {
  printf("Usage: %s [FLAGS] %s\n\n%s.\n\nFlags, as --name=value or --name value:\n", program,
         command->operands ? command->operands : "", command->summary);
  flags_print_help(flags, stdout);
}

static bool parse_and_run(const Command *command, const char *program, const char *const *arguments,
                          int count, Diagnostics *diagnostics) {
  FlagSet flags = {.arena = diagnostics->arena};
  void *settings = command->declare(&flags);
  bool help = false;
  bool version = false;
  flag_bool(&flags, "help", &help, "Prints this text");
  flag_bool(&flags, "version", &version, "Prints kiln's version");
  if (!flags_parse(&flags, arguments, count, diagnostics)) return false;
  if (help) print_help(command, program, &flags);
  if (version) print_version();
  if (help || version) return true;
  if (!command->operands && flags.positional.count > 0) {
    return report_error(diagnostics, "unexpected argument \"%s\"; --help lists the flags",
                        flags.positional.at[0]);
  }
  return command->run(settings, &flags.positional, diagnostics);
}

int command_main(const Command *command, const char *program, const char *const *arguments,
                 int count) {
  end_with_status_not_signal();
  Diagnostics diagnostics = {.arena = arena_create()};
  sudden_exit_install(program, &diagnostics);
  bool ok = parse_and_run(command, program, arguments, count, &diagnostics);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    ok = report_error(&diagnostics, "cannot write to standard output");
  }
  print_diagnostics(program, &diagnostics);
  sudden_exit_remove();
  arena_destroy(diagnostics.arena);
  return ok ? 0 : 1;
}

int tfcompile_main(int argc, char **argv) {
  const char *const *arguments = (const char *const *)argv + 1;
  if (argc > 1 && strcmp(arguments[0], FREEZE_COMMAND.name) == 0) {
    return command_main(&FREEZE_COMMAND, "tfcompile freeze", arguments + 1, argc - 2);
  }
  return command_main(&COMPILE_COMMAND, "tfcompile", arguments, argc - 1);
}
