// What a lowering of a StableHLO or CHLO operation, or of a custom call, is given.
//
// Like the builder, these functions keep the first error and return something harmless after it.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_LOWERING_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_LOWERING_H_

#include "compiler/hlo/accuracy.h"
#include "compiler/hlo/builder.h"
#include "compiler/import/mlir/attributes.h"

typedef struct ShloOp {
  HloBuilder *builder;
  Arena *scratch;
  int variant;
  HloVector operands;
  // A dictionary, or null. For a custom call or a composite, it holds the callee's options.
  const MlirAttribute *attributes;
  HloAccuracy accuracy;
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

// A shell's pattern for the targets of JAX's host callbacks.
#define SHLO_CALLBACKS "xla_*python_*callback"

// Each file of ops/ has one, which ends with a null name.
extern const ShloLowering SHLO_CONTRACTIONS[], SHLO_DIRECT[], SHLO_LAPACK[], SHLO_MATH[],
    SHLO_RANDOM[], SHLO_RANKING[], SHLO_SHAPES[], SHLO_SPARSE[], SHLO_WINDOWS[];

bool shlo_is_known(const char *name);
// Adds the results, which the caller must check against what is declared. Returns false for an
// unknown name.
bool shlo_lower(ShloOp *op, const char *name);
// What a user can do about that.
const char *shlo_advice(const char *name);

Hlo *shlo_operand(const ShloOp *op, int index);
HloShape shlo_shape(const ShloOp *op, int result);
// The same, but its dimensions may be unknown: for a result whose operands determine them.
HloShape shlo_declared(const ShloOp *op, int result);
void shlo_add_result(ShloOp *op, Hlo *result);
void shlo_add_results(ShloOp *op, Hlo *array_or_tuple);

// Attributes have the names of the generic form. A lowering that gives no default requires one.
bool shlo_has(const ShloOp *op, const char *name);
// Null after an error.
const MlirAttribute *shlo_attribute(const ShloOp *op, const char *name, MlirKind kind);
// The same operation, for reading the fields of a structure among its attributes.
ShloOp shlo_structure(const ShloOp *op, const char *name);
const char *shlo_string(const ShloOp *op, const char *name);
double shlo_real_or(const ShloOp *op, const char *name, double absent);
Dims shlo_dims(const ShloOp *op, const char *name, Dims absent);
int64_t shlo_integer(const ShloOp *op, const char *name);
int64_t shlo_integer_or(const ShloOp *op, const char *name, int64_t absent);
// The word's position in a list that ends with null.
int shlo_choice(const ShloOp *op, const char *name, const char *const *words);

// The sizes are given, and the rest comes from the attributes of a reduction or of a convolution.
HloWindow shlo_window(const ShloOp *op, Dims sizes);
HloWindow shlo_convolution_window(const ShloOp *op, Dims sizes);

HloAccuracy shlo_accuracy(const ShloOp *op);

#endif
