// Tensor and tuple types.
#ifndef KILN_COMPILER_IMPORT_MLIR_TYPES_H_
#define KILN_COMPILER_IMPORT_MLIR_TYPES_H_

#include "compiler/hlo/function.h"
#include "compiler/hlo/text/scanner.h"

// A !quant.uniform type.
typedef struct MlirQuantisation {
  HloType stored, expressed;
  int64_t least, greatest;  // Of the stored values.
  int64_t axis;             // -1 if the tensor has one scale.
  VECTOR(HloQuantisation) slices;
  bool is_nibble;
} MlirQuantisation;

typedef struct MlirType {
  HloShape shape;                        // As it is stored.
  const MlirQuantisation *quantisation;  // Null unless it is a quantised tensor.
  bool is_nibble;                        // Its integers have 4 bits, and a byte each.
} MlirType;

// After an error, an f32 scalar. What it points to is in the scanner's arena.
MlirType mlir_parse_type(Scanner *s);

#endif
