// Reads the numbers of a FlexBuffer whose root is a map, and checks every offset first.
#ifndef KILN_COMPILER_IMPORT_TFLITE_FLEXBUFFER_H_
#define KILN_COMPILER_IMPORT_TFLITE_FLEXBUFFER_H_

#include "compiler/support/file.h"

typedef enum FlexResult { FLEX_FOUND, FLEX_ABSENT, FLEX_NOT_A_NUMBER, FLEX_DAMAGED } FlexResult;

// Sets `number` only if it is found. A bool is 0 or 1, and a null is absent, as is every key of an
// empty buffer.
FlexResult flex_find_number(Bytes buffer, const char *key, double *number);

#endif
