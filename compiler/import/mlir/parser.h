// Reads a module, in the generic form or in StableHLO's own, into a tree of operations.
#ifndef KILN_COMPILER_IMPORT_MLIR_PARSER_H_
#define KILN_COMPILER_IMPORT_MLIR_PARSER_H_

#include "compiler/hlo/text/scanner.h"
#include "compiler/import/mlir/attributes.h"
#include "compiler/import/mlir/location.h"
#include "compiler/import/mlir/types.h"
#include "compiler/support/map.h"

typedef struct MlirValue {
  HloShape shape;
  const MlirQuantisation *quantisation;  // Null unless it is a quantised tensor.
  bool is_nibble, is_token;
  struct MlirRegion *region;
  // Of a function's arguments:
  MlirAttribute attributes;
  const MlirLocation *location;
} MlirValue;

typedef VECTOR(MlirValue *) MlirValues;

// A reduction that "applies" an operation has its name in that attribute, and no region.
typedef struct MlirOp {
  const char *name;  // With its dialect.
  const char *place;
  int line;
  const MlirLocation *location;  // Or null.
  MlirValues operands, results;
  MlirAttribute attributes;
  VECTOR(struct MlirRegion *) regions;
  VECTOR(MlirAttribute) result_attributes;  // Of a function.
} MlirOp;

typedef struct MlirRegion {
  struct MlirRegion *parent;
  MlirValues arguments;
  MlirValues captures;  // What it, or a region in it, reads from outside.
  VECTOR(MlirOp *) ops;
  bool is_closed;
} MlirRegion;

typedef struct MlirModule {
  const char *place;
  MlirAttribute attributes;
  VECTOR(MlirOp *) functions;
} MlirModule;

// The tree is in the scanner's arena and points into its text. An error is left in the scanner.
MlirModule mlir_parse(Scanner *s);

#endif
