// A copy of a model that is compiled for this machine and run on samples, to observe it.
#ifndef KILN_COMPILER_CALIBRATE_TRIAL_H_
#define KILN_COMPILER_CALIBRATE_TRIAL_H_

#include "compiler/hlo/builder.h"
#include "compiler/hlo/function.h"
#include "compiler/support/file.h"

typedef struct HostCode {
  Bytes object;
  const char *model_symbol;
} HostCode;

// Its code must give the same bits on every machine of this architecture.
typedef struct HostCompiler {
  bool (*compile)(const void *context, Arena *arena, HloFunction *function, HostCode *code);
  const void *context;
} HostCompiler;

typedef struct Trial Trial;
struct Samples;

// The copy's instructions have the positions of the original's. The arena releases it.
Trial *trial_create(Arena *arena, const HloFunction *function);
HloBuilder *trial_builder(Trial *trial);  // Of the copy's entry.
// Adds a result after those that there are, and returns its number.
int trial_observe(Trial *trial, Hlo *value);

bool trial_compile(Trial *trial, const HostCompiler *compiler, Diagnostics *diagnostics);
// Variables and state are kept from one run to the next.
bool trial_run(Trial *trial, const struct Samples *samples, int64_t sample,
               Diagnostics *diagnostics);
const void *trial_result(const Trial *trial, int result);

#endif
