// Pooling with its gradients, and the other layers that slide a window without weights to sum.
// The windows come from nn/window.h. Only the last two functions need the channels to be last.
#ifndef KILN_COMPILER_IMPORT_NN_POOLING_H_
#define KILN_COMPILER_IMPORT_NN_POOLING_H_

#include "compiler/hlo/builder.h"

Hlo *nn_max_pool(HloBuilder *b, Hlo *x, const HloWindow *window);
Hlo *nn_max_pool_gradient(HloBuilder *b, Hlo *x, Hlo *dy, const HloWindow *window);
// The tuple of each window's first maximum and its row-major position, in x or in its own image.
Hlo *nn_locate_maxima(HloBuilder *b, Hlo *x, const HloWindow *window, bool across_batch);
// Adds the values, at such positions, to zeros in the shape of x.
Hlo *nn_unpool(HloBuilder *b, const Hlo *x, Hlo *values, Hlo *positions, bool across_batch);

// The window's padding does not count.
Hlo *nn_average_pool(HloBuilder *b, Hlo *x, const HloWindow *window);
// It does, except for what goes beyond `counted_after` at the far end.
Hlo *nn_average_pool_with_padding(HloBuilder *b, Hlo *x, const HloWindow *window,
                                  Dims counted_after);
Hlo *nn_average_pool_gradient(HloBuilder *b, Dims input, Hlo *dy, const HloWindow *window);

// Each window's elements become the channels of one pixel.
Hlo *nn_extract_patches(HloBuilder *b, Hlo *x, const HloWindow *window);
// Morphological dilation: the greatest sum of a pixel and the filter, [height, width, channels].
Hlo *nn_dilate(HloBuilder *b, Hlo *x, Hlo *filter, const HloWindow *window);

// How many real elements of x each window has. Dimensions that it does not slide along are 1.
Hlo *nn_real_window_counts(HloBuilder *b, const Hlo *x, const HloWindow *window, HloType type);

#endif
