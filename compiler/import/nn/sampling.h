// Reading images at positions that depend on data. Images are (batch, channels, spatial...), in f32
// or f64, and positions have their type. Pixel i lies at i.
#ifndef KILN_COMPILER_IMPORT_NN_SAMPLING_H_
#define KILN_COMPILER_IMPORT_NN_SAMPLING_H_

#include "compiler/import/nn/resize_taps.h"

// What lies outside an image.
typedef enum NnOutside {
  NN_ZEROS_OUTSIDE,
  NN_BORDER_OUTSIDE,
  NN_MIRRORED_AT_EDGES,    // b a | a b c | c b
  NN_MIRRORED_AT_CENTRES,  // c b | a b c | b a
} NnOutside;

// There is a [batch, points] of positions for each spatial dimension, and the result is [batch,
// channels, points]. The method is not NN_WEIGHTED.
Hlo *nn_sample(HloBuilder *b, Hlo *images, Hlo *const *positions, NnResizeMethod method,
               NnOutside outside);

#endif
