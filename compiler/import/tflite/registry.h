// All the TFLite ops that kiln has.
#ifndef KILN_COMPILER_IMPORT_TFLITE_REGISTRY_H_
#define KILN_COMPILER_IMPORT_TFLITE_REGISTRY_H_

#include "compiler/import/tflite/lowering.h"

extern const TfliteFamily *const tflite_families[];
extern const int tflite_family_count;

const TfliteLowering *tflite_find_lowering(const TfliteOperator *node);  // Null if there is none.

#endif
