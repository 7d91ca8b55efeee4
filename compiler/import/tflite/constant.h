// The values of constant tensors, whether they are stored plainly, packed or sparsely.
#ifndef KILN_COMPILER_IMPORT_TFLITE_CONSTANT_H_
#define KILN_COMPILER_IMPORT_TFLITE_CONSTANT_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/tflite/model.h"

// Returns one reference, or null after an error. The tensor's type must be one that kiln has.
HloLiteral *tflite_read_constant(HloBuilder *b, const TfliteTensor *tensor);

#endif
