// Turns --function, a list of signatures and --batch_sizes into one list of functions to import.
#ifndef KILN_COMPILER_FUNCTIONS_H_
#define KILN_COMPILER_FUNCTIONS_H_

#include "compiler/model.h"

// The flags that apply to one --function, or to the only model. Null means "not given".
typedef struct FunctionOptions {
  const char *name;
  ModelOptions model;  // Its signature_def_key may be a list.
  const char *batch_sizes;
  const char *calibration;
} FunctionOptions;

typedef VECTOR(FunctionOptions *) FunctionOptionsVector;

typedef struct FunctionSource {
  const char *name;  // Null only if it is the only one.
  ModelOptions model;
  const char *calibration;
  int64_t batch_size;  // 0 without --batch_sizes, whose functions are neighbours and ascend.
  // The rest is only on the smallest of them.
  int batch_count;
  const char *batch_call;     // run_batch, or NAME_run_batch.
  const ModelOptions *probe;  // Of another size if there is only one, to show what has a batch.
} FunctionSource;

typedef VECTOR(FunctionSource) FunctionSources;

// `common` has the flags before the first of `named`, or is the only model if there is none.
bool functions_list(const FunctionOptions *common, FunctionOptionsVector named,
                    FunctionSources *sources, Diagnostics *diagnostics);

// The position of the function of that name. Otherwise -1, with an error that lists the names.
// A null name finds the only function.
int functions_find(const FunctionSources *sources, const char *name, Diagnostics *diagnostics);

// The model's file or folder, or null.
const char *model_path(const ModelOptions *model);

#endif
