// Tensor and tuple types.
#ifndef KILN_COMPILER_IMPORT_MLIR_TYPES_H_
#define KILN_COMPILER_IMPORT_MLIR_TYPES_H_

#include "compiler/hlo/function.h"
#include "compiler/hlo/text/scanner.h"
#include "compiler/import/mlir/small_floats.h"

// A !quant.uniform type.
typedef struct MlirQuantisation {
  HloType stored, expressed;
  int64_t least, greatest;  // Of the stored values.
  int64_t axis;             // -1 unless it has a scale for each slice along one dimension.
  Dims blocks;              // Empty unless it has scales for blocks: how many along each dimension.
  VECTOR(HloQuantisation) slices;
  int bits;
} MlirQuantisation;

// A dimension that is written as "?". The importer infers it.
enum { MLIR_UNKNOWN_SIZE = -1 };

typedef struct MlirType {
  HloShape shape;                        // As it is stored.
  const MlirQuantisation *quantisation;  // Null unless it is a quantised tensor.
  int narrow_bits;  // 2 or 4 for integers that have so few, and a byte each. Otherwise 0.
  const MathSmallFloat *small_float;  // Null unless it has one. It is then held as f16.
  bool is_token;  // It only orders side effects, and is stored as an empty array.
} MlirType;

MlirType mlir_token_type(void);
// Whether no dimension is unknown, in an array or in the arrays of a tuple.
bool mlir_is_static(const HloShape *shape);
// As hlo_shape_fault, for an array whose dimensions may be unknown.
const char *mlir_shape_fault(Arena *arena, HloShape shape);

// After an error, an f32 scalar. What it points to is in the scanner's arena.
MlirType mlir_parse_type(Scanner *s);

#endif
