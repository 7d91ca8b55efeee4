// Convolutions over any number of spatial dimensions, and their gradients.
//
// An image is (batch, spatial..., channels). A filter is (spatial..., input channels of one group,
// output channels), so its shape and the image's give the number of groups.
#ifndef KILN_COMPILER_IMPORT_NN_CONVOLUTION_H_
#define KILN_COMPILER_IMPORT_NN_CONVOLUTION_H_

#include "compiler/hlo/builder.h"

typedef struct NnConvolution {
  HloWindow window;   // From nn/window.h, with the sizes of nn_filter_window_sizes.
  bool is_depthwise;  // The filter is (spatial..., input channels, outputs for each of them).
} NnConvolution;

Dims nn_filter_window_sizes(Dims filter);

Hlo *nn_convolve(HloBuilder *b, Hlo *x, Hlo *filter, const NnConvolution *convolution);
// Runs the convolution backwards, from its output y to an image of dimensions `input`. That is a
// transposed convolution, and also the gradient with respect to the input.
Hlo *nn_convolve_transposed(HloBuilder *b, Hlo *y, Hlo *filter, Dims input,
                            const NnConvolution *convolution);
Hlo *nn_filter_gradient(HloBuilder *b, Hlo *x, Hlo *dy, Dims filter,
                        const NnConvolution *convolution);

// For images that are (batch, channels, spatial...), with a window as above but in that order. The
// filter is (output channels, input channels of one group, spatial...).
Hlo *nn_convolve_channels_first(HloBuilder *b, Hlo *x, Hlo *filter, const HloWindow *window,
                                int64_t groups);
// Runs that backwards. The window's padding, which may be negative, is cropped from the result.
Hlo *nn_convolve_transposed_channels_first(HloBuilder *b, Hlo *y, Hlo *filter,
                                           const HloWindow *window, int64_t groups);

#endif
