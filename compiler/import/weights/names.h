// Finds the tensor that an argument is named after. docs/weight-files.md states the rules.
#ifndef KILN_COMPILER_IMPORT_WEIGHTS_NAMES_H_
#define KILN_COMPILER_IMPORT_WEIGHTS_NAMES_H_

#include "compiler/hlo/function.h"
#include "compiler/import/weights/tensors.h"

typedef struct WeightMatch {
  const char *label;          // The argument's name, as the model spells it.
  const NamedTensor *tensor;  // Null if it stays an argument.
} WeightMatch;

// Returns a match for each argument, or null after reporting what is ambiguous or missing.
// With `has_pytrees`, a name is a Python parameter and then a path in it, as in params['a'].b.
// `files` is for messages.
WeightMatch *weights_match(const HloFunction *function, bool has_pytrees, NamedTensors tensors,
                           const char *files, Diagnostics *diagnostics);

#endif
