// Pooling regions of images down to a fixed grid of bins. Images are (batch, channels, height,
// width), in f32 or f64, and results are (regions, channels, bins down, bins across).
#ifndef KILN_COMPILER_IMPORT_NN_REGIONS_H_
#define KILN_COMPILER_IMPORT_NN_REGIONS_H_

#include "compiler/hlo/builder.h"

typedef struct NnRegions {
  Hlo *owners;  // [regions]: the number of each one's image.
  Hlo *boxes;   // [regions, 4]: (x1, y1, x2, y2) in pixels, in the images' type.
  Dims bins;    // Down and across.
} NnRegions;

// The greatest pixel in each bin, or zero if it has none. The corners are rounded, and included.
Hlo *nn_max_pool_regions(HloBuilder *b, Hlo *images, const NnRegions *regions);

typedef struct NnAlignment {
  int64_t samples;  // Along each side of a bin. With zero, there is about one for each pixel.
  bool widens_small_boxes;  // To one pixel.
  bool takes_maximum;       // Of the samples' weighted corners. Otherwise it averages the samples.
} NnAlignment;

// Pools bilinear samples that are spread evenly over each bin.
Hlo *nn_align_regions(HloBuilder *b, Hlo *images, const NnRegions *regions, NnAlignment options);

#endif
