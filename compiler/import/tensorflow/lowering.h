// What the lowering of one TensorFlow op sees.
//
// Errors go to the builder: `hlo_fail(op->builder, "axis %d is out of range", axis)`, and the
// importer adds the file, node, op and input shapes. After an error the functions here return
// harmless values, so a lowering checks hlo_failed only before it indexes or loops by them.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_LOWERING_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_LOWERING_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/constants.h"
#include "compiler/import/sizes/sizes.h"

typedef struct TfOp {
  HloBuilder *builder;
  const char *type;          // Such as "Conv2D".
  int variant;               // From its TfLowering.
  int input_count;           // Without control inputs.
  int producer;              // The GraphDef's version, for ops whose meaning has changed.
  struct TfNodeState *node;  // The importer's own.
} TfOp;

typedef struct TfLowering {
  const char *type;
  void (*lower)(TfOp *op);
  int variant;  // Lets ops share a function: an opcode, say.
  // For an op with several output arguments, their names in order, such as "values indices":
  // function bodies refer to outputs by name. A list is "name*N", with the attribute of its length.
  const char *outputs;
} TfLowering;

// Each file in ops/ defines one family, and registry.c lists them.
typedef struct TfFamily {
  const char *name;
  const TfLowering *lowerings;
  int count;
} TfFamily;

Hlo *tf_input(TfOp *op, int index);
Hlo **tf_inputs(TfOp *op, int begin, int end);
void tf_set_output(TfOp *op, int index, Hlo *value);
// Whether anything reads that output. One that is not read need not be set.
bool tf_output_is_used(const TfOp *op, int index);

// Inputs that must be known when compiling. If one depends on data, the error names the cause.
// The importer owns the literals.
const HloLiteral *tf_constant_input(TfOp *op, int index);
const HloLiteral *tf_try_constant_input(TfOp *op, int index);  // Null, and no error, if unknown.
int64_t tf_int_input(TfOp *op, int index);                     // Of one element.
double tf_float_input(TfOp *op, int index);                    // Of one element.
Dims tf_dims_input(TfOp *op, int index);                       // All its integers, flattened.
// The same for any value that the lowering can reach, such as an operand of an input.
const HloLiteral *tf_try_constant(TfOp *op, Hlo *value);
ImportConstants *tf_constants(TfOp *op);

// A dimension number in [0, rank), from one that may count from the end.
int tf_axis(TfOp *op, int64_t axis, int rank);

// Exporters strip attributes that have their default, so each getter takes that default.
bool tf_has_attr(const TfOp *op, const char *name);
int64_t tf_attr_int(TfOp *op, const char *name, int64_t fallback);
float tf_attr_float(TfOp *op, const char *name, float fallback);
bool tf_attr_bool(TfOp *op, const char *name, bool fallback);
const char *tf_attr_string(TfOp *op, const char *name, const char *fallback);
HloType tf_attr_type(TfOp *op, const char *name, HloType fallback);
Dims tf_attr_ints(TfOp *op, const char *name, Dims fallback);
// Fails if the attribute is absent. For those that have no default.
void tf_require_attr(TfOp *op, const char *name);
// Returns false if it is absent or of unknown rank. An unknown dimension is -1.
bool tf_attr_shape(TfOp *op, const char *name, Dims *dims);
// Both return the list's length, 0 if it is absent.
int tf_attr_int_list(TfOp *op, const char *name, const int64_t **values);
int tf_attr_float_list(TfOp *op, const char *name, const float **values);

// The variable, resource or reference, that arrives at an input.
Hlo *tf_read_variable(TfOp *op, int index);
void tf_assign_variable(TfOp *op, int index, Hlo *value);

// For a stateful random op: a u64 scalar that differs each time that this node runs, in a loop or
// in a later run. It counts up from 0 in the instance's state.
Hlo *tf_next_random_counter(TfOp *op);
// Differs from node to node, and is the same in every compilation.
uint64_t tf_node_hash(const TfOp *op);

#endif
