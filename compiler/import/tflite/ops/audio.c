// The custom ops for features of sound.
#include "compiler/import/nn/audio.h"

#include "compiler/import/tflite/ops/custom_options.h"

static void lower_spectrogram(TfliteOp *op) {
  NnSpectrogram options = {.window_size = tflite_custom_count(op, "window_size", 0)};
  options.stride = tflite_custom_count(op, "stride", 0);
  options.is_squared = tflite_custom_flag(op, "magnitude_squared");
  tflite_set_output(op, 0, nn_spectrogram(op->builder, tflite_input(op, 0), &options));
}

// LiteRT reads the frequencies as whole numbers.
static void lower_mfcc(TfliteOp *op) {
  NnMfcc options = {.sample_rate = tflite_scalar_input(op, 1)};
  options.lowest_hertz = (double)tflite_custom_count(op, "lower_frequency_limit", 0);
  options.highest_hertz = (double)tflite_custom_count(op, "upper_frequency_limit", 0);
  options.band_count = tflite_custom_count(op, "filterbank_channel_count", 0);
  options.coefficient_count = tflite_custom_count(op, "dct_coefficient_count", 0);
  ImportConstants *constants = op->scope->importer->constants;
  tflite_set_output(op, 0, nn_mfcc(op->builder, constants, tflite_input(op, 0), &options));
}

static const TfliteLowering LOWERINGS[] = {
    {"AudioSpectrogram", lower_spectrogram, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"Mfcc", lower_mfcc, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
};

const TfliteFamily tflite_audio_family = {"Custom ops for audio", LOWERINGS, COUNT_OF(LOWERINGS)};
