// What a compilation did, as far as it got, and the JSON report of that.
#ifndef KILN_COMPILER_ARTIFACTS_REPORT_H_
#define KILN_COMPILER_ARTIFACTS_REPORT_H_

#include "compiler/artifacts/summary.h"
#include "compiler/calibrate/findings.h"
#include "compiler/passes/pipeline.h"
#include "compiler/passes/weight_policy.h"
#include "compiler/support/file.h"

typedef enum CompileStage {
  STAGE_OPTIONS,
  STAGE_IMPORT,
  STAGE_OPTIMISE,
  STAGE_PLAN,
  STAGE_CODEGEN,
  STAGE_DONE
} CompileStage;

typedef struct FunctionMetadata {
  const char *name;  // Null if it is the only one, and has none.
  int64_t batch_size;
  int64_t imported_instructions;
  const Findings *calibration;  // Null without one.
  ComputationSummaries computations;
  HloCost cost;  // Of the entry, with each loop's body counted once.
} FunctionMetadata;

// It lasts as long as the arena. What belongs to a stage that did not finish is zero.
typedef struct CompileMetadata {
  CompileStage stage;  // The one that failed, or STAGE_DONE.
  double stage_seconds[STAGE_DONE];
  Diagnostics diagnostics;

  StringVector unsupported_ops;
  VECTOR(FunctionMetadata) functions;
  int64_t imported_instructions;  // Of all of them.
  PassLog passes;                 // Those of one function after another.

  NarrowingLog narrowed_weights;

  int64_t arena_bytes;
  int64_t peak_live_bytes;

  int64_t code_bytes;
  int64_t weight_bytes;
} CompileMetadata;

Bytes report_json(const CompileMetadata *metadata, Arena *arena);

#endif
