// Where a plan's constants, and a program's initial values, are in the object's blobs.
#ifndef KILN_COMPILER_CODEGEN_WEIGHTS_H_
#define KILN_COMPILER_CODEGEN_WEIGHTS_H_

#include "compiler/codegen/weight_blob.h"
#include "compiler/plan/plan.h"

// One for each constant, and then the size of all.
const int64_t *weight_offsets(const Plan *plan, Arena *arena);

// One for each variable, and then the size of all.
const int64_t *initial_value_offsets(const HloProgram *program, Arena *arena);

// What --out_weights writes: a KilnWeightsHeader, and the weights. It releases literals as the next
// does, so the module must declare no blob of weights.
Bytes weights_emit_file(Plan *plan, int64_t jobs, Arena *arena);

// A module in which the blobs were declared, as an object. Releases the literals of the plan's
// constants as it packs them. `jobs` is as for run_in_parallel.
bool weights_emit_object(const Target *target, Plan *plan, LLVMModuleRef module, int64_t jobs,
                         Arena *arena, ObjectFile *object, Diagnostics *diagnostics);

#endif
