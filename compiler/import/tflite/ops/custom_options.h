// The options of a custom op, by name. One that the file lacks has its fallback.
#ifndef KILN_COMPILER_IMPORT_TFLITE_OPS_CUSTOM_OPTIONS_H_
#define KILN_COMPILER_IMPORT_TFLITE_OPS_CUSTOM_OPTIONS_H_

#include "compiler/import/tflite/lowering.h"

float tflite_custom_float(TfliteOp *op, const char *name, float fallback);
// It must fit an int32 and not be negative. As in LiteRT, a fraction is dropped.
int64_t tflite_custom_count(TfliteOp *op, const char *name, int64_t fallback);
bool tflite_custom_flag(TfliteOp *op, const char *name);

#endif
