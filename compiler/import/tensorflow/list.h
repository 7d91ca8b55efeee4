// What TensorArray, TensorList and Stack share: a list of equal elements in one array.
//
// These work on a private copy of a TF_LIST value, which the caller then publishes.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_LIST_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_LIST_H_

#include "compiler/import/tensorflow/importer.h"

// `length` elements, all zeros.
TfValue tf_list_create(TfOp *op, HloType element_type, int64_t length);
// No elements, and room for `capacity`. If that is negative, the list grows as needed.
TfValue tf_list_create_empty(TfOp *op, HloType element_type, int64_t capacity);
TfValue tf_list_from_rows(TfOp *op, Hlo *rows);
// Gives a harmless list if the value is none.
TfValue tf_list_copy(TfOp *op, const TfValue *value);

// Adds to what is known of the elements' shape. Sizes may be -1.
void tf_list_declare(TfOp *op, TfValue *list, Dims element_dims);
// The same, for a shape that lacks the first dimension.
void tf_list_declare_trailing(TfOp *op, TfValue *list, Dims trailing_dims);
// Fails unless it is known when compiling.
int64_t tf_list_length(TfOp *op, const TfValue *list);
void tf_list_resize(TfOp *op, TfValue *list, int64_t length);
void tf_list_grow_to_hold(TfOp *op, TfValue *list, const Hlo *indices);

// `combine` is HLO_ADD or NN_REPLACE.
Hlo *tf_list_get(TfOp *op, TfValue *list, Hlo *index);
void tf_list_set(TfOp *op, TfValue *list, Hlo *index, Hlo *element, HloOpcode combine);
Hlo *tf_list_gather(TfOp *op, TfValue *list, Hlo *indices);
void tf_list_scatter(TfOp *op, TfValue *list, Hlo *indices, Hlo *rows, HloOpcode combine);
void tf_list_push(TfOp *op, TfValue *list, Hlo *element);
Hlo *tf_list_pop(TfOp *op, TfValue *list);

// The elements along a new first dimension.
Hlo *tf_list_stack(TfOp *op, TfValue *list);
// Sets output 0 to the elements joined along their first dimension, and output 1 to their lengths.
void tf_list_output_joined(TfOp *op, TfValue *list);
// The reverse, as rows. The lengths must be equal.
Hlo *tf_split_into_rows(TfOp *op, Hlo *x, const HloLiteral *lengths);

#endif
