// TensorFlow's types, shapes and tensors as HLO's.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_TENSOR_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_TENSOR_H_

#include "compiler/hlo/literal.h"
#include "proto/tensor.pb-c.h"

// The type itself, for the type of a reference to it.
Kiln__DataType tf_base_type(Kiln__DataType type);
// HLO_TYPE_COUNT for strings, handles and others that HLO lacks.
HloType tf_element_type(Kiln__DataType type);
const char *tf_type_name(Kiln__DataType type);  // Such as "DT_FLOAT".

// Returns false for an unknown rank. A null shape is a scalar's, and an unknown dimension is -1.
bool tf_shape_dims(const Kiln__TensorShapeProto *shape, Dims *dims);
// Whether `dims` is one of the shapes that `pattern`, which may hold -1, allows.
bool tf_dims_match(Dims pattern, Dims dims);

// Returns one reference, or null and a cause. If `splat_dims` is not null it receives the tensor's
// dimensions, and a tensor that is stored as one repeated value comes back as that scalar.
HloLiteral *tf_tensor_literal(const Kiln__TensorProto *tensor, Dims *splat_dims,
                              const char **cause);

#endif
