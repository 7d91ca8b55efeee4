// Sliding windows and their padding. A window has an entry for every dimension of its input, the
// batch and the channels included.
#ifndef KILN_COMPILER_IMPORT_NN_WINDOW_H_
#define KILN_COMPILER_IMPORT_NN_WINDOW_H_

#include "compiler/hlo/builder.h"

// The transposition that moves the channels last.
Dims nn_channels_last_order(int rank, int channel_dimension);

// Without padding. The lists are of one length. Fails for a value that is out of range.
HloWindow nn_window(HloBuilder *b, Dims sizes, Dims strides, Dims dilations);
void nn_pad_window(HloBuilder *b, HloWindow *window, Dims before, Dims after);

// Where the last element of an odd amount of padding goes.
typedef enum NnOddPadding { NN_ODD_AFTER, NN_ODD_BEFORE } NnOddPadding;
// Pads both ends so that each output size is the input's divided by the stride, rounded up.
void nn_pad_window_same(HloWindow *window, Dims input, NnOddPadding odd);
// Pads the far end further, so that the output's sizes are rounded up instead of down. No window
// is added that would start past the input.
void nn_pad_window_to_round_up(HloWindow *window, Dims input);

int64_t nn_window_extent(const HloWindow *window, int d);  // From its first tap to its last.
Dims nn_window_output(const HloWindow *window, Dims input);
// The window that carries a gradient from the output of `window` back to its input.
HloWindow nn_transposed_window(const HloWindow *window, Dims input);

#endif
