// A model that is compiled for this machine and runs in this process.
#ifndef KILN_COMPILER_CLI_LOADED_MODEL_H_
#define KILN_COMPILER_CLI_LOADED_MODEL_H_

#include "compiler/codegen/loader.h"
#include "compiler/compile.h"
#include "runtime/profile.h"

typedef struct LoadedModel {
  Artifacts artifacts;
  Loader *loader;  // Holds both objects.
  KilnInstance instance;
  const HloFunction *function;  // The selected one, which the calls below are about.
} LoadedModel;

// The CPU is "native" unless the options name one. The arena destroys the model. Returns null with
// an error.
LoadedModel *loaded_model_create(Arena *arena, CompileOptions options, Diagnostics *diagnostics);

// The position of the function that --function=NAME chooses, or -1 with an error. It compiles
// nothing, so a mistyped name is told at once.
int loaded_model_find(const CompileOptions *options, const char *name, Diagnostics *diagnostics);
void loaded_model_select(LoadedModel *model, int function);

// Fills arguments from .npy files, given in order or as NAME=FILE, and from the arrays of .npz
// files by their keys. Every feed that functions do not share must get an array, whose shape sets
// the sizes that vary.
bool loaded_model_read_inputs(LoadedModel *model, const StringVector *words,
                              Diagnostics *diagnostics);

bool loaded_model_run(LoadedModel *model, Diagnostics *diagnostics);

// A copy of the real elements, which the arena releases.
const HloLiteral *loaded_model_result(const LoadedModel *model, int index, Arena *arena);

// Of a model that was compiled with xla_hlo_profile.
KilnProfile loaded_model_profile(const LoadedModel *model);

#endif
