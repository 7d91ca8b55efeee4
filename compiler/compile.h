// The compiler as a library: a model and options in, a header and two objects out.
#ifndef KILN_COMPILER_COMPILE_H_
#define KILN_COMPILER_COMPILE_H_

#include "compiler/artifacts/report.h"
#include "compiler/codegen/cuda/ptx.h"
#include "compiler/functions.h"
#include "compiler/hlo/program.h"
#include "compiler/support/file.h"

// The fields have the names of the command's flags. Null means "not given".
typedef struct CompileOptions {
  ModelOptions model;
  const char *batch_sizes;
  FunctionOptionsVector functions;  // Each --function, in place of `model`.
  const char *cpp_class;            // Without one there is no header.
  const char *entry_point;          // "entry" by default.
  const char *target_triple;
  const char *target_cpu;
  const char *target_features;
  const char *device;  // "cpu", the default, or "cuda".
  CudaOptions cuda;
  const char *compute_type;  // "f32", the default, "bf16" or "int8".
  const char *weight_type;   // "f32", "f16", "bf16", "int8" or "int4".
  const char *calibration;
  const char *xla_dump_to;
  int64_t memory_limit;  // On the arena, in bytes; 0 for none.
  int64_t jobs;          // The most threads to use; 0 for one for each CPU.
  bool no_winograd;
  bool gen_name_to_index;
  bool gen_program_shape;
  bool gen_session_module;
  bool gen_shared_library;
  bool gen_weights_file;
  bool xla_hlo_profile;
  CompileMetadata *metadata;  // Null, or filled whether or not the compilation succeeds.
  // Null, or called as each begins. The metadata then has the stages before it.
  void (*on_stage)(void *context, CompileStage stage);
  void *stage_context;
} CompileOptions;

// All of it lasts as long as the arena.
typedef struct Artifacts {
  Bytes header;
  ObjectFile function_object;
  ObjectFile metadata_object;
  Bytes session_module;      // With gen_session_module: an HloSnapshot of the imported module.
  const char *model_symbol;  // Of the function object's KilnModel.
  Bytes weights_file;        // With gen_weights_file.
  Bytes shared_library;      // With gen_shared_library.
  HloProgram program;        // As compiled.
  HloFunction *function;     // Its first.
  // These have one for each function.
  Bytes *printer_data;  // With xla_hlo_profile: what the metadata object holds.
  const FunctionMetadata *findings;
} Artifacts;

bool compile_list_functions(const CompileOptions *options, FunctionSources *sources,
                            Diagnostics *diagnostics);
// The file or folder of the first model, or null.
const char *compile_first_path(const CompileOptions *options);
bool compiles_for_cuda(const CompileOptions *options);

// Writes no file but the dumps that the options ask for.
bool compile(Arena *arena, const CompileOptions *options, Artifacts *artifacts,
             Diagnostics *diagnostics);

#endif
