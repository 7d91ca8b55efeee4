// What the lowering of one TFLite op sees.
//
// Errors go to the builder, and the importer adds the file, the node and its inputs. After an error
// the functions here return harmless values. Shapes are worked out from the inputs: the ones that
// the file stores are stale in a model whose sizes may vary.
#ifndef KILN_COMPILER_IMPORT_TFLITE_LOWERING_H_
#define KILN_COMPILER_IMPORT_TFLITE_LOWERING_H_

#include "compiler/import/nn/check.h"
#include "compiler/import/sizes/sizes.h"
#include "compiler/import/tflite/importer.h"

typedef struct TfliteOp {
  HloBuilder *builder;
  TfliteScope *scope;
  const TfliteOperator *node;
  int variant;
  FlatTable options;  // Absent unless it is of the kind that the lowering names.
} TfliteOp;

typedef enum TfliteOperands {
  TFLITE_PLAIN,      // Quantised inputs are refused.
  TFLITE_QUANTISED,  // It computes with them, or only moves them.
} TfliteOperands;

typedef struct TfliteLowering {
  const char *name;
  void (*lower)(TfliteOp *op);
  int variant;  // Lets ops share a function.
  TfliteOptionsKind options;
  TfliteOperands operands;
} TfliteLowering;

// A file in ops/ defines a family, and registry.c lists them.
typedef struct TfliteFamily {
  const char *name;
  const TfliteLowering *lowerings;
  int count;
} TfliteFamily;

#define tflite_check(op, ...) nn_check((op)->builder, __VA_ARGS__)

bool tflite_has_input(const TfliteOp *op, int index);
// Neither is null: one that the op lacks is an f32 scalar.
const TfliteTensor *tflite_input_tensor(const TfliteOp *op, int index);
const TfliteTensor *tflite_output_tensor(const TfliteOp *op, int index);

TfliteValue tflite_input_value(TfliteOp *op, int index);
Hlo *tflite_input(TfliteOp *op, int index);
Hlo *tflite_optional_input(TfliteOp *op, int index);  // Null if it is left out.
Hlo *tflite_input_of_rank(TfliteOp *op, int index, int rank);
Hlo *tflite_scalar_input(TfliteOp *op, int index);  // From any array of one element.
Hlo *tflite_index_input(TfliteOp *op, int index);   // Integers, as s32 or s64.

// These must be known when compiling.
const HloLiteral *tflite_constant_input(TfliteOp *op, int index);  // Null after an error.
double tflite_number_input(TfliteOp *op, int index);
Dims tflite_dims_input(TfliteOp *op, int index);   // All its integers, flattened.
Dims tflite_sizes_input(TfliteOp *op, int index);  // The same, but each from 0 to INT32_MAX.
int64_t tflite_size_input(TfliteOp *op, int index);
// Whether an input that decides a shape is to be computed at run time, and a size that may be.
bool tflite_is_computed(TfliteOp *op, int index);
SizedLength tflite_length_input(TfliteOp *op, int index);
int tflite_axis_input(TfliteOp *op, int index, int rank);
Dims tflite_axes_input(TfliteOp *op, int index, int rank);  // Distinct, and in ascending order.
// A [count, 2] matrix of what comes before and after each dimension.
void tflite_margins_input(TfliteOp *op, int index, int count, Dims *before, Dims *after);

int tflite_axis(TfliteOp *op, int64_t axis, int rank);  // It may count from the end.

// The value must have the type that the file declares. Setting one that the op lacks is an error.
void tflite_set_output(TfliteOp *op, int index, Hlo *value);
void tflite_set_output_value(TfliteOp *op, int index, TfliteValue value);
void tflite_set_converted_output(TfliteOp *op, int index, Hlo *value);
// For an input that is a variable tensor.
void tflite_update_input(TfliteOp *op, int index, Hlo *value);

// Fields of the options. An enumeration or a bool is a byte.
int tflite_byte_option(const TfliteOp *op, int field);
int64_t tflite_int_option(const TfliteOp *op, int field);
Dims tflite_dims_of(TfliteOp *op, FlatVector list);
bool tflite_check_callees(TfliteOp *op, int count);  // That the options name so many subgraphs.

#endif
