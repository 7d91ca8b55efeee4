// What the lowering of one ONNX op sees.
//
// Errors go to the builder: `hlo_fail(op->builder, "axis %d is out of range", axis)`, and the
// importer adds the file, node, op and input shapes. After an error the functions here return
// harmless values, so a lowering checks hlo_failed only before it indexes or loops by them.
#ifndef KILN_COMPILER_IMPORT_ONNX_LOWERING_H_
#define KILN_COMPILER_IMPORT_ONNX_LOWERING_H_

#include <limits.h>

#include "compiler/hlo/builder.h"
#include "compiler/import/onnx/value.h"
#include "compiler/import/sizes/sizes.h"

typedef struct OnnxOp {
  HloBuilder *builder;
  const char *type;            // Such as "Conv".
  int variant;                 // From its OnnxLowering.
  int opset;                   // Of the node's domain.
  int input_count;             // Up to the last one that is given.
  int output_count;            // As the node lists them, those that it leaves nameless included.
  struct OnnxNodeState *node;  // The importer's own.
} OnnxOp;

// The narrow types of type.h look like s8 and u8, so an op gets one only if its row says so.
typedef enum OnnxNarrowUse {
  ONNX_REFUSES_NARROW,
  ONNX_MOVES_NARROW,  // An output that is held as input 0 is has input 0's ONNX type.
  ONNX_READS_NARROW,  // It asks onnx_input_type, or does not care.
} OnnxNarrowUse;

enum { ONNX_MANY = INT_MAX };

// {"Gather", gather, .inputs = {2, 2}, .attributes = "axis", .narrow = ONNX_MOVES_NARROW}
typedef struct OnnxLowering {
  const char *type;
  void (*lower)(OnnxOp *op);
  int variant;  // Lets ops share a function: an opcode, say.
  // The first opset that has the op, or 0 for one as old as its domain's oldest supported opset. Of
  // several rows for one op, the newest that is not newer than the model is taken.
  int since;
  struct {
    int least, most;  // The first `least` are never left out. `most` may be ONNX_MANY.
  } inputs;
  // All that the op has in any opset, such as "axis keepdims". A node with another is refused.
  const char *attributes;
  OnnxNarrowUse narrow;
} OnnxLowering;

// A file in ops/ defines a family, and registry.c lists them:
//   const OnnxFamily onnx_gather_family = {"Gathering", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
typedef struct OnnxFamily {
  const char *name;
  const OnnxLowering *lowerings;
  int count;
  const char *domain;  // Null for ONNX's own.
} OnnxFamily;

bool onnx_has_input(const OnnxOp *op, int index);
// These fail for an input that is left out, or is not a tensor.
Hlo *onnx_input(OnnxOp *op, int index);
Hlo **onnx_inputs(OnnxOp *op, int begin, int end);
Hlo *onnx_optional_input(OnnxOp *op, int index);  // The same, but null if it is left out.
OnnxType onnx_input_type(OnnxOp *op, int index);  // ONNX_UNDEFINED if it is left out.
// Of any kind. Null if it is left out.
const OnnxValue *onnx_input_value(OnnxOp *op, int index);

// Whether anything reads that output. One that is not read need not be set, and setting one that
// the node does not have does nothing.
bool onnx_output_is_used(const OnnxOp *op, int index);
void onnx_set_output(OnnxOp *op, int index, Hlo *value);
void onnx_set_typed_output(OnnxOp *op, int index, Hlo *value, OnnxType type);
void onnx_set_output_value(OnnxOp *op, int index, const OnnxValue *value);
// The output is the first `length`, an integer scalar, of `value` along `axis`.
void onnx_set_leading_output(OnnxOp *op, int index, Hlo *value, int axis, Hlo *length);

// Inputs that must be known when compiling. If one depends on data, the error names the cause.
// The importer owns the literals.
const HloLiteral *onnx_constant_input(OnnxOp *op, int index);
const HloLiteral *onnx_try_constant_input(OnnxOp *op, int index);  // Null if unknown or left out.
int64_t onnx_int_input(OnnxOp *op, int index);                     // Of one element.
double onnx_float_input(OnnxOp *op, int index);                    // Of one element.
Dims onnx_dims_input(OnnxOp *op, int index);                       // All its integers, flattened.
// The same for a list that may be longer than a Dims. Returns its length.
int onnx_int_list_input(OnnxOp *op, int index, const int64_t **values);
// For any value that the lowering can reach. Null, and no error, if it is unknown.
const HloLiteral *onnx_try_constant(OnnxOp *op, Hlo *value);
// Whether it is large and depends on no data. This evaluates nothing.
bool onnx_is_weights(OnnxOp *op, const Hlo *value);

// A dimension number in [0, rank), from one that may count from the end.
int onnx_axis(OnnxOp *op, int64_t axis, int rank);
Dims onnx_axes(OnnxOp *op, Dims axes, int rank);  // In their order. Fails if one is repeated.

// Each getter takes the default, and fails if the attribute is of another kind.
bool onnx_has_attr(const OnnxOp *op, const char *name);
void onnx_require_attr(OnnxOp *op, const char *name);  // Fails if it is absent.
int64_t onnx_attr_int(OnnxOp *op, const char *name, int64_t fallback);
bool onnx_attr_bool(OnnxOp *op, const char *name, bool fallback);
float onnx_attr_float(OnnxOp *op, const char *name, float fallback);
const char *onnx_attr_string(OnnxOp *op, const char *name, const char *fallback);
// The position of a string among `choices`, such as "constant reflect edge". 0 if it is absent.
int onnx_attr_choice(OnnxOp *op, const char *name, const char *choices);
OnnxType onnx_attr_type(OnnxOp *op, const char *name, OnnxType fallback);  // 0 means absent too.
Dims onnx_attr_ints(OnnxOp *op, const char *name, Dims fallback);
const OnnxValue *onnx_attr_tensor(OnnxOp *op, const char *name);  // A constant, or null if absent.
// These return the list's length, 0 if it is absent.
int onnx_attr_int_list(OnnxOp *op, const char *name, const int64_t **values);
int onnx_attr_float_list(OnnxOp *op, const char *name, const float **values);
int onnx_attr_string_list(OnnxOp *op, const char *name, const char *const **values);

void onnx_warn(OnnxOp *op, const char *format, ...) PRINTF_LIKE(2);

// For a random op: a u64 scalar that differs each time that this node runs, in a loop or in a later
// run. It comes from a count of runs in the instance's state.
Hlo *onnx_next_random_counter(OnnxOp *op);
// Differs from node to node, and is the same in every compilation.
uint64_t onnx_node_hash(const OnnxOp *op);

#endif
