// Finds the nodes of a quantised model that compute in floating point.
#ifndef KILN_COMPILER_PASSES_FLOAT_LAYERS_H_
#define KILN_COMPILER_PASSES_FLOAT_LAYERS_H_

#include "compiler/passes/pipeline.h"

typedef struct FloatLayer {
  const HloSource *source;
  const char *reason;
} FloatLayer;

typedef struct FloatLayers {
  bool is_quantised;               // If the model is not, no layer is listed.
  int products, integer_products;  // Dots and convolutions.
  VECTOR(FloatLayer) layers;       // In the module's arena.
} FloatLayers;

// Runs the first passes over the module, which the pipeline can still take afterwards.
bool find_float_layers(HloModule *module, const Device *device, FloatLayers *found,
                       Diagnostics *diagnostics);

#endif
