// Finds a model's dots and convolutions, and puts quantise and dequantise around them.
#ifndef KILN_COMPILER_CALIBRATE_LAYERS_H_
#define KILN_COMPILER_CALIBRATE_LAYERS_H_

#include "compiler/calibrate/findings.h"
#include "compiler/hlo/builder.h"
#include "compiler/hlo/function.h"

// Instructions are known by their positions in the entry, which hold in its copies too.
typedef struct Layer {
  LayerFinding finding;
  int product;
  int output;  // The product with its bias, if it has one.
  int origin;  // Where its input is quantised: only moves and max pools lie between.
  HloQuantisation input;
  HloLiteral *weights, *weight_scales;  // s8, and an f32 for each output feature.
  float greatest_weight_scale;
  HloLiteral *drift;  // What quantising adds to each feature on average, or null if unknown.
} Layer;

typedef VECTOR(Layer) Layers;

static inline bool is_quantised(const Layer *layer) { return !layer->finding.why_not_quantised; }

// Needs canonical dots and convolutions. A layer that cannot be quantised has only its finding,
// and any other lacks only `input`. Findings are in the module's arena, and the rest in `arena`.
Layers layers_find(Arena *arena, const HloModule *module);

// The layer's product once more, with its input and weights quantised.
Hlo *layer_build_quantised(HloBuilder *b, const Layer *layer);

bool layers_quantise(HloComputation *entry, Layers layers, Diagnostics *diagnostics);

#endif
