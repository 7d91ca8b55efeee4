// Along each axis, a resized image's pixel is a weighted sum of a few of the input's: its taps.
// Positions are in f32, because their rounding decides which pixels are read. A format with other
// rules for positions fills in an NnTaps of its own.
#ifndef KILN_COMPILER_IMPORT_NN_RESIZE_TAPS_H_
#define KILN_COMPILER_IMPORT_NN_RESIZE_TAPS_H_

#include "compiler/hlo/builder.h"

typedef enum NnResizeMethod {
  NN_NEAREST,   // One tap.
  NN_LINEAR,    // Two, whose weights add up to one.
  NN_CUBIC,     // Four.
  NN_WEIGHTED,  // Any number. A tap of weight zero is not read.
} NnResizeMethod;

// Both tables are [outputs, count].
typedef struct NnTaps {
  NnResizeMethod method;
  int64_t outputs, count;
  int32_t *indices;
  float *weights;
} NnTaps;

typedef struct NnPixelGrid {
  bool align_corners;       // The first and last pixels of input and output coincide.
  bool half_pixel_centers;  // Pixel i lies at i + 0.5.
} NnPixelGrid;

// Both sizes are positive. NN_WEIGHTED averages the area that each output covers.
NnTaps nn_resize_taps(Arena *arena, NnResizeMethod method, NnPixelGrid grid, int64_t inputs,
                      int64_t outputs);

typedef struct NnResizeFilter {
  // lanczos1, lanczos3, lanczos5, gaussian, box, triangle, keyscubic or mitchellcubic
  const char *kernel;
  float scale, translation;  // From the input's positions to the output's.
  bool antialiases;          // Widens the kernel when the image shrinks.
} NnResizeFilter;

NnTaps nn_filter_taps(HloBuilder *b, NnResizeFilter filter, int64_t inputs, int64_t outputs);

// Keys's cubic convolution kernel, for a distance x of at most 2.
double nn_cubic_kernel(double a, double x);

#endif
