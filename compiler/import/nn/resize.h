// Resizing and cropping. Images are (batch, height, width, channels).
#ifndef KILN_COMPILER_IMPORT_NN_RESIZE_H_
#define KILN_COMPILER_IMPORT_NN_RESIZE_H_

#include "compiler/import/nn/resize_taps.h"

// That the list is a height and a width that can be resized, or resized to.
bool nn_check_sides(HloBuilder *b, Dims sides);

// Resizes dimension d of an array of any rank, which must be f32 or f64 unless the method is
// NN_NEAREST.
Hlo *nn_resample(HloBuilder *b, Hlo *x, int d, NnTaps taps);
Hlo *nn_resample_gradient(HloBuilder *b, Hlo *dy, int d, NnTaps taps, int64_t input_size);
// The same for each of `dimensions`, which ascend, with the taps at its place in that list.
Hlo *nn_resample_each(HloBuilder *b, Hlo *x, Dims dimensions, const NnTaps *taps);
// Resizes both sides of images. The result is f32 unless the method is NN_NEAREST.
Hlo *nn_resize(HloBuilder *b, Hlo *x, NnTaps rows, NnTaps columns);

typedef struct NnCrop {
  Dims sides;
  NnResizeMethod method;  // NN_NEAREST or NN_LINEAR.
  float outside;          // The value of a pixel that falls outside its image.
} NnCrop;

// Each box is (y1, x1, y2, x2), from 0 to 1, in the image that its owner numbers.
Hlo *nn_crop_and_resize(HloBuilder *b, Hlo *images, Hlo *boxes, Hlo *owners, NnCrop crop);

#endif
