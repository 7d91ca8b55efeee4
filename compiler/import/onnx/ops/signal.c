// Fourier transforms, windows and mel filters. ONNX keeps a number's real and imaginary parts in a
// last dimension of 2, or of 1 if it is real.
#include <inttypes.h>
#include <math.h>

#include "compiler/import/nn/window.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"

static Hlo *signal_input(OnnxOp *op, int least_rank, int most_rank) {
  HloBuilder *b = op->builder;
  onnx_input_in_ranks(op, 0, least_rank, most_rank);
  Hlo *x = onnx_wide_input(op, 0);
  int last = hlo_rank(x) - 1;
  nn_check(b, hlo_dim(x, last) == 1 || hlo_dim(x, last) == 2,
           "the last dimension must be 1 for real numbers or 2 for complex ones");
  Dims dims = dims_slice(hlo_dims(x), 0, last);
  Hlo *real = hlo_reshape(b, hlo_slice_in_dim(b, x, last, 0, 1), dims);
  if (hlo_dim(x, last) == 1) return real;
  return hlo_binary(b, HLO_COMPLEX, real, hlo_reshape(b, hlo_slice_in_dim(b, x, last, 1, 2), dims));
}

static bool is_complex(const Hlo *x) { return hlo_type_is(hlo_type(x), HLO_KIND_COMPLEX); }

static void set_signal_output(OnnxOp *op, Hlo *x) {
  HloBuilder *b = op->builder;
  Dims dims = dims_concat(hlo_dims(x), DIMS(1));
  Hlo *parts[2] = {hlo_reshape(b, hlo_real(b, x), dims)};
  if (is_complex(x)) parts[1] = hlo_reshape(b, hlo_imag(b, x), dims);
  onnx_set_narrowed_output(op, 0, hlo_concatenate(b, parts, 1 + is_complex(x), hlo_rank(x)));
}

static Hlo *resized(HloBuilder *b, Hlo *x, int64_t length) {
  return hlo_pad_in_dim(b, x, hlo_scalar_like(b, x, 0), hlo_rank(x) - 1, 0,
                        length - hlo_dim(x, -1));
}

// Along the last dimension, which is first cropped or padded with zeros.
static Hlo *transform(HloBuilder *b, Hlo *x, int64_t length, bool is_inverse, bool is_one_sided) {
  if (!nn_check(b, length > 0, "the length cannot be %" PRId64, length)) return x;
  int64_t half = length / 2 + 1;
  if (is_one_sided && !is_inverse && !is_complex(x)) {
    return hlo_fft(b, resized(b, x, length), HLO_RFFT, DIMS(length));
  }
  if (!is_complex(x)) x = hlo_binary(b, HLO_COMPLEX, x, hlo_like(b, x, 0));
  if (is_one_sided && is_inverse) return hlo_fft(b, resized(b, x, half), HLO_IRFFT, DIMS(length));
  x = hlo_fft(b, resized(b, x, length), is_inverse ? HLO_IFFT : HLO_FFT_FORWARD, DIMS(length));
  return is_one_sided ? resized(b, x, half) : x;
}

static int transformed_axis(OnnxOp *op, int rank) {
  int64_t given = onnx_attr_int(op, "axis", 1);
  if (onnx_has_become_input(op, "axis", 2, 20))
    given = onnx_has_input(op, 2) ? onnx_int_input(op, 2) : -2;
  int axis = onnx_axis(op, given, rank);
  nn_check(op->builder, axis < rank - 1,
           "the axis cannot be the last, which holds a number's parts");
  return axis;
}

static void lower_dft(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = signal_input(op, 2, HLO_MAX_RANK);
  int axis = transformed_axis(op, hlo_rank(x) + 1);
  if (hlo_failed(b)) return;
  bool is_inverse = onnx_attr_bool(op, "inverse", false);
  bool is_one_sided = onnx_attr_bool(op, "onesided", false);
  int64_t length = is_inverse && is_one_sided ? 2 * (hlo_dim(x, axis) - 1) : hlo_dim(x, axis);
  if (onnx_has_input(op, 1)) length = onnx_size_input(op, 1);
  Dims order = nn_channels_last_order(hlo_rank(x), axis);
  x = transform(b, hlo_transpose(b, x, order), length, is_inverse, is_one_sided);
  set_signal_output(op, hlo_transpose(b, x, dims_inverse(order)));
}

static void lower_stft(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = signal_input(op, 3, 3);
  Hlo *window = onnx_has_input(op, 2) ? onnx_wide_input(op, 2) : NULL;
  int64_t step = onnx_size_input(op, 1), total = hlo_dim(x, 1);
  int64_t length = window ? hlo_dim(window, 0) : total;
  if (onnx_has_input(op, 3)) length = onnx_size_input(op, 3);
  if (window) nn_check_dims(b, "the window", window, DIMS(length));
  nn_check(b, length <= total, "a frame of %" PRId64 " is longer than the signal", length);
  if (!nn_check(b, step > 0, "the step cannot be 0")) return;
  Hlo *starts = hlo_iota(b, HLO_S64, DIMS((total - length) / step + 1), 0);
  const HloIndexing framing = {.window_dims = DIMS(0, 2),
                               .index_map = DIMS(1),
                               .index_vector_dim = 1,
                               .slice_sizes = DIMS(hlo_dim(x, 0), length)};
  x = hlo_gather(b, x, hlo_binary_int(b, HLO_MULTIPLY, starts, step), &framing);
  if (window) x = hlo_mul(b, x, hlo_convert(b, window, hlo_type(x)));
  set_signal_output(op, transform(b, x, length, false, onnx_attr_bool(op, "onesided", true)));
}

static void set_table_output(OnnxOp *op, Hlo *x) {
  onnx_set_output(
      op, 0, hlo_convert(op->builder, x, onnx_attr_plain_type(op, "output_datatype", HLO_F32)));
}

// a0 - a1 cos(t) + a2 cos(2t), over one turn of t.
static void set_cosine_window(OnnxOp *op, double a0, double a1, double a2) {
  HloBuilder *b = op->builder;
  int64_t size = onnx_size_input(op, 0), period = size - !onnx_attr_bool(op, "periodic", true);
  Hlo *t = hlo_scale(b, hlo_iota(b, HLO_F64, DIMS(size), 0), 2 * M_PI / (double)period);
  Hlo *window = hlo_offset(b, hlo_scale(b, hlo_unary(b, HLO_COSINE, t), -a1), a0);
  if (a2 != 0)
    window = hlo_add(b, window, hlo_scale(b, hlo_unary(b, HLO_COSINE, hlo_scale(b, t, 2)), a2));
  set_table_output(op, window);
}

static void lower_blackman(OnnxOp *op) { set_cosine_window(op, 0.42, 0.5, 0.08); }
static void lower_hann(OnnxOp *op) { set_cosine_window(op, 0.5, 0.5, 0); }
static void lower_old_hamming(OnnxOp *op) { set_cosine_window(op, 25.0 / 46, 21.0 / 46, 0); }

static void lower_hamming(OnnxOp *op) {
  set_cosine_window(op, onnx_attr_float(op, "alpha", 0.54f), onnx_attr_float(op, "beta", 0.46f), 0);
}

static Hlo *frequency_input(OnnxOp *op, int index) {
  return hlo_convert(op->builder, onnx_scalar_input(op, index), HLO_F64);
}

// The triangles' corners are whole bins. They lie evenly on the mel scale, and stop a step short of
// the upper edge, as in ONNX's reference and in ONNX Runtime.
static Hlo *mel_corners(OnnxOp *op, int64_t count, int64_t length) {
  const double knee_hertz = 700;
  HloBuilder *b = op->builder;
  Hlo *low = hlo_unary(b, HLO_LOG1P, hlo_scale(b, frequency_input(op, 3), 1 / knee_hertz));
  Hlo *high = hlo_unary(b, HLO_LOG1P, hlo_scale(b, frequency_input(op, 4), 1 / knee_hertz));
  Hlo *step = hlo_scale(b, hlo_sub(b, high, low), 1 / (double)count);
  Hlo *mels = hlo_add(b, hlo_mul(b, hlo_iota(b, HLO_F64, DIMS(count), 0), step), low);
  Hlo *hertz = hlo_scale(b, hlo_unary(b, HLO_EXPM1, mels), knee_hertz);
  hertz = hlo_scale(b, hertz, (double)(length + 1));
  return hlo_unary(b, HLO_FLOOR, hlo_div(b, hertz, frequency_input(op, 2)));
}

static void lower_mel_weights(OnnxOp *op) {
  HloBuilder *b = op->builder;
  int64_t bands = onnx_size_input(op, 0), length = onnx_size_input(op, 1);
  Hlo *corners = mel_corners(op, bands + 2, length);
  Hlo *peaks = hlo_slice_in_dim(b, corners, 0, 1, bands + 1);
  Hlo *bins = hlo_iota(b, HLO_F64, DIMS(length / 2 + 1, bands), 0);
  Hlo *starts = hlo_slice_in_dim(b, corners, 0, 0, bands);
  Hlo *ends = hlo_slice_in_dim(b, corners, 0, 2, bands + 2);
  Hlo *feet = hlo_select(b, hlo_compare(b, HLO_LT, bins, peaks), starts, ends);
  Hlo *rise = hlo_abs(b, hlo_sub(b, bins, peaks)), *run = hlo_abs(b, hlo_sub(b, feet, peaks));
  Hlo *weights =
      hlo_keep_where(b, hlo_compare(b, HLO_LT, rise, run), hlo_one_minus(b, hlo_div(b, rise, run)));
  set_table_output(op, hlo_except(b, weights, hlo_compare(b, HLO_EQ, bins, peaks), 1));
}

#define WINDOW .since = 17, .inputs = {1, 1}, .attributes = "output_datatype periodic"

static const OnnxLowering LOWERINGS[] = {
    {"BlackmanWindow", lower_blackman, WINDOW},
    {"DFT", lower_dft, .since = 17, .inputs = {1, 3}, .attributes = "axis inverse onesided"},
    {"HammingWindow", lower_old_hamming, WINDOW},
    {"HammingWindow", lower_hamming, .since = 29, .inputs = {1, 1},
     .attributes = "alpha beta output_datatype periodic"},
    {"HannWindow", lower_hann, WINDOW},
    {"MelWeightMatrix", lower_mel_weights, .since = 17, .inputs = {5, 5},
     .attributes = "output_datatype"},
    {"STFT", lower_stft, .since = 17, .inputs = {2, 4}, .attributes = "onesided"},
};

const OnnxFamily onnx_signal_family = {"Signal processing", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
