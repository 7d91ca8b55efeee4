// All the TFLite ops that kiln has.
#ifndef KILN_COMPILER_IMPORT_TFLITE_REGISTRY_H_
#define KILN_COMPILER_IMPORT_TFLITE_REGISTRY_H_

#include "compiler/import/tflite/lowering.h"

const TfliteFamily *tflite_family(int index);                            // Null past the last.
const TfliteLowering *tflite_find_lowering(const TfliteOperator *node);  // Null if there is none.

#endif
