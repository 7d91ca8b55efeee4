// Which subgraph is compiled, and the names and sizes of its inputs and outputs.
#ifndef KILN_COMPILER_IMPORT_TFLITE_INTERFACE_H_
#define KILN_COMPILER_IMPORT_TFLITE_INTERFACE_H_

#include "compiler/import/sizes/interface.h"
#include "compiler/import/tflite/import.h"
#include "compiler/import/tflite/model.h"

typedef struct TflitePort {
  const TfliteTensor *tensor;
  const char *name;  // The signature's, or else the tensor's.
  GivenShape shape;  // Of an input, as the flags make them.
} TflitePort;

typedef VECTOR(TflitePort) TflitePorts;

typedef struct TfliteInterface {
  int subgraph;
  TflitePorts inputs, outputs;
} TfliteInterface;

bool tflite_choose_interface(Arena *arena, const char *path, const TfliteModel *model,
                             const TfliteOptions *options, TfliteInterface *interface,
                             Diagnostics *diagnostics);

void tflite_describe_signatures(const TfliteModel *model, Text *text);

#endif
