// The serialised attributes of the Xla ops. The builder checks the dimension numbers themselves.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_OPS_DIMENSION_NUMBERS_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_OPS_DIMENSION_NUMBERS_H_

#include "compiler/import/tensorflow/lowering.h"

HloDotDims tf_dot_dimension_numbers(TfOp *op);
HloConvolution tf_convolution_dimension_numbers(TfOp *op);  // Only its layouts are set.
HloIndexing tf_indexing_dimension_numbers(TfOp *op);        // Without slice sizes.
bool tf_has_default_precision(TfOp *op);

#endif
