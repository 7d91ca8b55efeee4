// The features that speech models take: spectrograms and mel-frequency cepstral coefficients, as
// TensorFlow defines them.
#ifndef KILN_COMPILER_IMPORT_NN_AUDIO_H_
#define KILN_COMPILER_IMPORT_NN_AUDIO_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/constants.h"

typedef struct NnSpectrogram {
  int64_t window_size, stride;
  bool is_squared;
} NnSpectrogram;

// From f32[samples, channels] to [channels, frames, bins]. Each frame has a periodic Hann window,
// and is padded to a power of two.
Hlo *nn_spectrogram(HloBuilder *b, Hlo *waveform, const NnSpectrogram *options);

typedef struct NnMfcc {
  double lowest_hertz, highest_hertz;
  int64_t band_count, coefficient_count;
  Hlo *sample_rate;  // An s32 scalar.
} NnMfcc;

// From a squared spectrogram to [channels, frames, coefficients]. A sample rate that is too low for
// the highest frequency is refused if it is known, and otherwise gives NaN.
Hlo *nn_mfcc(HloBuilder *b, ImportConstants *constants, Hlo *spectrogram, const NnMfcc *options);

#endif
