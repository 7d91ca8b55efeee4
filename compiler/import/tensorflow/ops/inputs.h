// Inputs of an op, fetched and checked in one step.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_OPS_INPUTS_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_OPS_INPUTS_H_

#include "compiler/import/nn/check.h"
#include "compiler/import/region.h"
#include "compiler/import/tensorflow/lowering.h"

// The checks of nn/check.h, for an op.
#define tf_check(op, ...) nn_check((op)->builder, __VA_ARGS__)
#define tf_check_dims(op, ...) nn_check_dims((op)->builder, __VA_ARGS__)
#define tf_check_leading_dims(op, ...) nn_check_leading_dims((op)->builder, __VA_ARGS__)

Hlo *tf_input_of_kind(TfOp *op, int index, HloKind kinds);
Hlo *tf_input_of_rank(TfOp *op, int index, int rank);
Hlo *tf_input_of_min_rank(TfOp *op, int index, int rank);
Hlo *tf_one_element_input(TfOp *op, int index);  // As a scalar.
Hlo *tf_index_input(TfOp *op, int index);        // Integers, as s32 or s64.

// These must be known when compiling.
int64_t tf_size_input(TfOp *op, int index);  // Not negative.
Dims tf_shape_input(TfOp *op, int index);
int tf_axis_input(TfOp *op, int index, int rank);
Dims tf_axes_input(TfOp *op, int index, int rank);  // Distinct, and in ascending order.
// A [count, 2] matrix of what comes before and after each dimension. None may be negative.
void tf_margins_input(TfOp *op, int index, int count, Dims *before, Dims *after);
// For an input whose values decide the shape of the result. If they depend on data, fails with
// `advice` and returns null.
const HloLiteral *tf_shape_deciding_input(TfOp *op, int index, const char *advice);
int tf_output_count_attr(TfOp *op, const char *name);
// How many steps of a range fit in `span`. Not checked: it may be negative or not finite.
double tf_range_length(HloType type, double span, double step);

// A formula of several steps is computed in f32 for f16 and bf16, and rounded once.
Hlo *tf_widened_input(TfOp *op, int index);
void tf_set_rounded_output(TfOp *op, Hlo *value);  // Output 0, in the type of input 0.

// Assigns the variable at input 0. The ops on reference variables return the new value too.
void tf_update_variable(TfOp *op, Hlo *value);

// Whether an input that decides a shape is to be computed at run time.
bool tf_is_computed(TfOp *op, int index);
// An integer that may be. A constant one may be negative.
SizedLength tf_length_input(TfOp *op, int index);
// In slice.c.
StridedSlice tf_strided_slice(TfOp *op);

#endif
