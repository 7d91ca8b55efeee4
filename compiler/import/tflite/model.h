// A .tflite file, read into lists whose indices have all been checked. Weights stay where they are.
#ifndef KILN_COMPILER_IMPORT_TFLITE_MODEL_H_
#define KILN_COMPILER_IMPORT_TFLITE_MODEL_H_

#include "compiler/hlo/shape.h"
#include "compiler/import/tflite/schema.h"
#include "compiler/support/flatbuffer.h"

typedef struct TfliteTensor {
  const char *name;
  TfliteType type;
  Dims dims;       // What the file stores, with 1 for a size that may vary.
  Dims open_dims;  // The numbers of the dimensions whose sizes may vary.
  Bytes data;      // Of a constant.
  FlatTable sparsity;
  bool is_variable;  // It keeps a recurrent op's state between runs.
  FlatVector scales,
      zero_points;  // One for the tensor, or for each channel. None if not quantised.
  int channel_dimension;
  const char *obstacle;  // Why no op can use it, or null.
} TfliteTensor;

typedef VECTOR(int) TfliteIndices;

enum { TFLITE_LEFT_OUT = -1 };  // In place of an optional input.

typedef struct TfliteOperator {
  const char *name;  // Such as "CONV_2D", or a custom op's own.
  bool is_custom;
  TfliteIndices inputs, outputs, intermediates;  // Among the subgraph's tensors.
  TfliteIndices callees;                         // Among the subgraphs, in the options' order.
  TfliteOptionsKind options_kind;
  FlatTable options;
  Bytes custom_options;
} TfliteOperator;

typedef struct TfliteSubgraph {
  VECTOR(TfliteTensor) tensors;
  TfliteIndices inputs, outputs;
  VECTOR(TfliteOperator) operators;  // In the order in which they run.
} TfliteSubgraph;

typedef struct TfliteAlias {
  const char *name;
  int tensor;
} TfliteAlias;

typedef VECTOR(TfliteAlias) TfliteAliases;

typedef struct TfliteSignature {
  const char *key;
  int subgraph;
  TfliteAliases inputs, outputs;
} TfliteSignature;

typedef struct TfliteModel {
  FlatBuffer buffer;  // Options and scales are read later, so its error must be checked again.
  VECTOR(TfliteSubgraph) subgraphs;  // At least one.
  VECTOR(TfliteSignature) signatures;
} TfliteModel;

// The model points into the contents. Returns null after an error.
TfliteModel *tflite_read_model(Arena *arena, const char *path, Bytes contents,
                               Diagnostics *diagnostics);
bool tflite_report_damage(const TfliteModel *model, const char *path, Diagnostics *diagnostics);

static inline bool tflite_is_quantised(const TfliteTensor *tensor) {
  return tensor->scales.count > 0;
}

#endif
