// What a lowering of a StableHLO or CHLO operation, or of a custom call, is given.
//
// Like the builder, these functions keep the first error and return something harmless after it.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_LOWERING_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_LOWERING_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/mlir/attributes.h"

typedef struct ShloOp {
  HloBuilder *builder;
  Arena *scratch;
  int variant;
  HloVector operands;
  const MlirAttributes *attributes;
  HloComputationVector callees;  // Its regions, or the functions that a custom call names.
  const HloShape *shapes;        // As declared, one for each result.
  int result_count;
  HloVector results;
} ShloOp;

typedef struct ShloLowering {
  const char *name;  // For a custom call, @ and its target. It may be a shell's pattern.
  void (*lower)(ShloOp *op);
  int variant;
} ShloLowering;

// Each file of ops/ has one, which ends with a null name.
extern const ShloLowering SHLO_CONTRACTIONS[], SHLO_DIRECT[], SHLO_LAPACK[], SHLO_MATH[],
    SHLO_RANDOM[], SHLO_RANKING[], SHLO_SHAPES[], SHLO_WINDOWS[];

// Adds the results, which the caller must check against what is declared. Returns false for an
// unknown name.
bool shlo_lower(ShloOp *op, const char *name);
// What a user can do about that.
const char *shlo_advice(const char *name);

Hlo *shlo_operand(const ShloOp *op, int index);
HloShape shlo_shape(const ShloOp *op, int result);
void shlo_add_result(ShloOp *op, Hlo *result);
void shlo_add_results(ShloOp *op, Hlo *array_or_tuple);

// `names` has the attribute's name in each form of the text, separated by spaces. A lowering that
// gives no default requires the attribute.
bool shlo_has(const ShloOp *op, const char *names);
Scanner shlo_attribute(const ShloOp *op, const char *names);
// Passes an error of such a scanner on to the builder.
void shlo_check_read(const ShloOp *op, const char *names, const Scanner *s);
Dims shlo_dims(const ShloOp *op, const char *names, Dims absent);
int64_t shlo_integer(const ShloOp *op, const char *names);
int64_t shlo_integer_or(const ShloOp *op, const char *names, int64_t absent);
// The word's position in a list that ends with null.
int shlo_choice(const ShloOp *op, const char *names, const char *const *words);

// Its sizes are given; the rest has the names of a convolution's or of a reduction's attributes.
HloWindow shlo_window(const ShloOp *op, Dims sizes);

#endif
