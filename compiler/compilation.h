// The state that the stages of compile.c share.
#ifndef KILN_COMPILER_COMPILATION_H_
#define KILN_COMPILER_COMPILATION_H_

#include "compiler/artifacts/header.h"
#include "compiler/codegen/descriptor.h"
#include "compiler/compile.h"
#include "compiler/plan/plan.h"

typedef struct Compilation {
  Arena *arena;
  const CompileOptions *options;
  Artifacts *artifacts;
  Diagnostics *diagnostics;
  CompileMetadata metadata;
  const Target *target;
  const Target *gpu;  // Null if the model runs on the target itself.
  KernelOptions kernels;
  WeightPolicy weights;
  Plan *plan;
  const char *entry_point;
  Header header;
  // These have one for each function, as the program and the metadata do.
  FunctionSources sources;
  const ProfileLayout **profiles;  // Null without profiling.
  EntryPoint *entries;
} Compilation;

static inline bool is_for_gpu(const Compilation *c) { return c->gpu != NULL; }

// compile_import.c: from the sources to a linked program.
bool compilation_import(Compilation *c);
bool compilation_link(Compilation *c, HloFunction *const *functions);
// The path, and then the function's name if it has one, to start a message with.
const char *compilation_place(const Compilation *c, int function, const char *path);
// Passes and back ends know the node, but not the file. These return false.
bool name_function_in_errors(const Compilation *c, int function);
bool name_program_in_errors(const Compilation *c);

// compile_emit.c: from the plan to the objects and the header.
bool compilation_emit(Compilation *c);

// From --weight_type and --compute_type, once the device is known.
bool choose_weight_policy(Compilation *c);

#endif
