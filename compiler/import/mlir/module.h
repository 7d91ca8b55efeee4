// A module as a tree of operations, which the readers of text and of bytecode both build.
#ifndef KILN_COMPILER_IMPORT_MLIR_MODULE_H_
#define KILN_COMPILER_IMPORT_MLIR_MODULE_H_

#include "compiler/hlo/text/scanner.h"
#include "compiler/import/mlir/attributes.h"
#include "compiler/import/mlir/location.h"
#include "compiler/import/mlir/types.h"
#include "compiler/support/map.h"

typedef struct MlirValue {
  HloShape shape;
  const MlirQuantisation *quantisation;  // Null unless it is a quantised tensor.
  int narrow_bits;
  const MathSmallFloat *small_float;
  bool is_token;
  struct MlirRegion *region;
  // Of a function's arguments:
  MlirAttribute attributes;
  const MlirLocation *location;
} MlirValue;

typedef VECTOR(MlirValue *) MlirValues;

typedef struct MlirOp {
  const char *name;  // With its dialect.
  const char *place;
  int line;                      // In bytecode, its number among the operations.
  const MlirLocation *location;  // Or null.
  MlirValues operands, results;
  MlirAttribute attributes;  // MLIR_UNREAD if bytecode has them in an unknown layout.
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
  const char *text;  // All that was parsed, or null for bytecode.
  const char *place;
  MlirAttribute attributes;
  VECTOR(MlirOp *) functions;
} MlirModule;

MlirValue *mlir_new_value(Arena *arena, MlirType type, MlirRegion *region);
// Notes that `region` reads a value of its own, or of a region around it. `seen` starts empty, and
// serves the whole module.
void mlir_capture(Map *seen, MlirRegion *region, MlirValue *value);
// Takes an operation at the top of a file. An error is left in the scanner.
void mlir_add_to_module(Scanner *s, MlirModule *module, MlirOp *op);

#endif
