// A module of StableHLO as one step of another format's graph.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_CALL_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_CALL_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/constants.h"
#include "compiler/support/file.h"

typedef struct StablehloCall {
  Bytes module;      // Bytecode or text.
  int64_t platform;  // What its first argument gets, or -1 if it is for only one platform.
  HloVector operands;
} StablehloCall;

// Lowers the module's entry in place, for the shapes of the operands, and returns its results.
// Tokens are neither operands nor results. An error goes to the builder.
HloVector stablehlo_call(HloBuilder *b, ImportConstants *constants, const StablehloCall *call);

#endif
