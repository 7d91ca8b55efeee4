// Changes of type and of scale.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/quantisation.h"
#include "compiler/import/tflite/ops/levels.h"

static void lower_quantise(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  if (hlo_type_is(hlo_type(x), HLO_KIND_FLOAT)) {
    tflite_set_output(op, 0,
                      tflite_quantise(op, tflite_output_tensor(op, 0), hlo_widen(op->builder, x)));
    return;
  }
  const double scale = tflite_input_affine(op, 0).scale;
  x = tflite_centred_input(op, 0);
  tflite_set_centred_output(op, TFLITE_NO_ACTIVATION,
                            nn_rescale(op->builder, x, scale / tflite_output_affine(op).scale));
}

static void lower_dequantise(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  if (hlo_type_is(hlo_type(x), HLO_KIND_INTEGER))
    x = tflite_dequantise(op, tflite_input_tensor(op, 0), x);
  tflite_set_converted_output(op, 0, x);
}

static void lower_fake_quantise(TfliteOp *op) {
  enum { MIN, MAX, NUM_BITS, NARROW_RANGE };
  HloBuilder *b = op->builder;
  const NnLevels levels = {tflite_int_option(op, NUM_BITS), tflite_byte_option(op, NARROW_RANGE)};
  if (!tflite_check(op, levels.bits >= 2 && levels.bits <= 16, "num_bits must be from 2 to 16"))
    return;
  Hlo *low = hlo_scalar(b, HLO_F32, flat_float(op->options, MIN));
  const NnNudgedRange range =
      nn_nudge_range(b, low, hlo_scalar(b, HLO_F32, flat_float(op->options, MAX)), levels);
  tflite_set_output(op, 0, nn_fake_quantise(b, tflite_input(op, 0), &range, false));
}

// DENSIFY is this too: constants are made dense as they are read.
static void lower_cast(TfliteOp *op) { tflite_set_converted_output(op, 0, tflite_input(op, 0)); }

static void lower_bitcast(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  const TfliteTensor *output = tflite_output_tensor(op, 0);
  if (tflite_check_tensor(op->builder, output))
    tflite_set_output(op, 0, hlo_bitcast_convert(op->builder, x, output->type.held_as));
}

// The input is cropped or padded to the lengths.
static void lower_real_fft(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0);
  const Dims lengths = tflite_sizes_input(op, 1);
  if (!tflite_check(op, lengths.count == 2 && hlo_rank(x) >= 2, "it transforms two dimensions"))
    return;
  for (int i = 0; i < 2; i++) {
    const int d = hlo_rank(x) - 2 + i;
    x = hlo_pad_in_dim(b, x, hlo_scalar_like(b, x, 0), d, 0, lengths.at[i] - hlo_dim(x, d));
  }
  tflite_set_output(op, 0,
                    hlo_fft(b, x, HLO_RFFT, lengths.at[0] == 1 ? DIMS(lengths.at[1]) : lengths));
}

static const TfliteLowering LOWERINGS[] = {
    {"BITCAST", lower_bitcast, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"CAST", lower_cast, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"DENSIFY", lower_cast, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"DEQUANTIZE", lower_dequantise, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"FAKE_QUANT", lower_fake_quantise, 0, TFLITE_FAKE_QUANT_OPTIONS, TFLITE_PLAIN},
    {"QUANTIZE", lower_quantise, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"RFFT2D", lower_real_fft, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
};

const TfliteFamily tflite_conversion_family = {"Conversions and transforms", LOWERINGS,
                                               COUNT_OF(LOWERINGS)};
