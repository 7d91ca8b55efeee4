// Features of sound.
#include "compiler/import/nn/audio.h"

#include "compiler/import/tensorflow/ops/inputs.h"

static void lower_spectrogram(TfOp *op) {
  tf_require_attr(op, "window_size");
  tf_require_attr(op, "stride");
  NnSpectrogram options = {.window_size = tf_attr_int(op, "window_size", 0),
                           .stride = tf_attr_int(op, "stride", 0),
                           .is_squared = tf_attr_bool(op, "magnitude_squared", false)};
  tf_set_output(op, 0, nn_spectrogram(op->builder, tf_input(op, 0), &options));
}

static void lower_mfcc(TfOp *op) {
  NnMfcc options = {.lowest_hertz = tf_attr_float(op, "lower_frequency_limit", 20),
                    .highest_hertz = tf_attr_float(op, "upper_frequency_limit", 4000),
                    .band_count = tf_attr_int(op, "filterbank_channel_count", 40),
                    .coefficient_count = tf_attr_int(op, "dct_coefficient_count", 13),
                    .sample_rate = tf_input_of_rank(op, 1, 0)};
  tf_set_output(op, 0, nn_mfcc(op->builder, tf_constants(op), tf_input(op, 0), &options));
}

static const TfLowering LOWERINGS[] = {
    {"AudioSpectrogram", lower_spectrogram, 0, NULL},
    {"Mfcc", lower_mfcc, 0, NULL},
};

const TfFamily tf_audio_family = {"Audio", LOWERINGS, COUNT_OF(LOWERINGS)};
