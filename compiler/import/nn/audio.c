#include "compiler/import/nn/audio.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"

// These bound the tables that are built when compiling.
enum { LONGEST_WINDOW = 1 << 22, MOST_BANDS = 2048 };

static const double MEL_CORNER_HERTZ = 700, LEAST_BAND_ENERGY = 1e-12;

static Hlo *hann_window(HloBuilder *b, int64_t size) {
  HloLiteral *window = hlo_literal_new(HLO_F32, DIMS(size));
  for (int64_t i = 0; i < size; i++) {
    hlo_literal_set_double(window, i, (1 - cos(2 * M_PI * (double)i / (double)size)) / 2);
  }
  return hlo_constant(b, window);
}

// [channels, frames, window]
static Hlo *cut_frames(HloBuilder *b, Hlo *waveform, int64_t count, const NnSpectrogram *options) {
  Hlo *starts = hlo_iota(b, HLO_S64, DIMS(count), 0);
  HloIndexing indexing = {.window_dims = DIMS(0, 2),
                          .index_map = DIMS(1),
                          .index_vector_dim = 1,
                          .slice_sizes = DIMS(hlo_dim(waveform, 1), options->window_size)};
  starts = hlo_binary_int(b, HLO_MULTIPLY, starts, options->stride);
  return hlo_gather(b, hlo_matrix_transpose(b, waveform), starts, &indexing);
}

Hlo *nn_spectrogram(HloBuilder *b, Hlo *waveform, const NnSpectrogram *options) {
  int64_t size = options->window_size, length = 2;
  nn_check(b, hlo_type(waveform) == HLO_F32 && hlo_rank(waveform) == 2,
           "the waveform must be f32[samples, channels]");
  nn_check(b, size >= 2 && size <= LONGEST_WINDOW, "window_size must be from 2 to %d",
           LONGEST_WINDOW);
  if (!nn_check(b, options->stride > 0, "stride must be positive")) return waveform;
  while (length < size) length *= 2;
  int64_t spare = hlo_dim(waveform, 0) - size, count = spare < 0 ? 0 : spare / options->stride + 1;
  Dims dims = DIMS(hlo_dim(waveform, 1), count, length / 2 + 1);
  if (dims_product(dims) == 0) return hlo_full(b, HLO_F32, dims, 0);

  Hlo *frames = cut_frames(b, waveform, count, options);
  frames = hlo_mul(b, frames, hann_window(b, size));
  frames = hlo_pad_in_dim(b, frames, hlo_scalar(b, HLO_F32, 0), 2, 0, length - size);
  Hlo *spectrum = hlo_fft(b, frames, HLO_RFFT, DIMS(length));
  Hlo *power = hlo_square(b, hlo_real(b, spectrum));
  power = hlo_add(b, power, hlo_square(b, hlo_imag(b, spectrum)));
  return options->is_squared ? power : hlo_sqrt(b, power);
}

// The filters are instructions, so that the sample rate may be data. They are in f64, as
// TensorFlow's are, because a narrow band may hang on the last bits of one bin's weight.
typedef struct MelFilters {
  Hlo *weights;  // [bins, bands]
  Hlo *is_used;  // [bins]
  Hlo *is_valid;
} MelFilters;

// The mel scale's own factor cancels.
static double to_mel(double hertz) { return log1p(hertz / MEL_CORNER_HERTZ); }

// Triangles that are evenly spaced in mels, and reach from one neighbour's peak to the other's.
static Hlo *triangles(HloBuilder *b, Hlo *hertz, const NnMfcc *options) {
  double low = to_mel(options->lowest_hertz), span = to_mel(options->highest_hertz) - low;
  Dims dims = DIMS(hlo_dim(hertz, 0), options->band_count);
  Hlo *mels = hlo_unary(b, HLO_LOG1P, hlo_scale(b, hertz, 1 / MEL_CORNER_HERTZ));
  Hlo *places = hlo_scale(b, hlo_offset(b, mels, -low), (double)(options->band_count + 1) / span);
  places = hlo_broadcast(b, hlo_offset(b, places, -1), dims, DIMS(0));
  Hlo *distances = hlo_abs(b, hlo_sub(b, places, hlo_iota(b, HLO_F64, dims, 1)));
  Hlo *heights = hlo_convert(b, hlo_one_minus(b, distances), HLO_F32);
  return hlo_max(b, heights, hlo_scalar(b, HLO_F32, 0));
}

static MelFilters mel_filters(HloBuilder *b, int64_t bin_count, const NnMfcc *options) {
  Hlo *rate = hlo_convert(b, options->sample_rate, HLO_F64);
  Hlo *bin_width = hlo_div(b, rate, hlo_scalar(b, HLO_F64, 2 * (double)(bin_count - 1)));
  Hlo *bins = hlo_iota(b, HLO_F64, DIMS(bin_count), 0);
  Hlo *low = hlo_div(b, hlo_scalar(b, HLO_F64, options->lowest_hertz), bin_width);
  Hlo *high = hlo_div(b, hlo_scalar(b, HLO_F64, options->highest_hertz), bin_width);
  // The bin nearest to the lowest frequency is left out, so the constant term always is.
  Hlo *first = hlo_unary(b, HLO_FLOOR, hlo_offset(b, low, 1.5));
  MelFilters filters = {.weights = triangles(b, hlo_mul(b, bins, bin_width), options)};
  filters.is_used = hlo_compare(b, HLO_GE, bins, first);
  filters.is_used = hlo_and(b, filters.is_used, hlo_compare(b, HLO_LE, bins, high));
  filters.is_valid = hlo_compare_to(b, HLO_GT, rate, 0);
  filters.is_valid =
      hlo_and(b, filters.is_valid, hlo_compare_to(b, HLO_LT, high, (double)bin_count));
  return filters;
}

// A DCT-II whose first coefficient is scaled like the others.
static Hlo *cosine_matrix(HloBuilder *b, int64_t rows, int64_t columns) {
  HloLiteral *matrix = hlo_literal_new(HLO_F32, DIMS(rows, columns));
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t column = 0; column < columns; column++) {
      double angle = M_PI * (double)column * ((double)row + 0.5) / (double)rows;
      hlo_literal_set_double(matrix, row * columns + column, sqrt(2 / (double)rows) * cos(angle));
    }
  }
  return hlo_constant(b, matrix);
}

static Hlo *transform_frames(HloBuilder *b, Hlo *frames, Hlo *matrix) {
  return hlo_dot(b, frames, matrix,
                 &(HloDotDims){.lhs_contracting = DIMS(2), .rhs_contracting = DIMS(0)});
}

static bool check_mfcc(HloBuilder *b, const Hlo *spectrogram, const NnMfcc *options) {
  nn_check(b, hlo_type(spectrogram) == HLO_F32 && hlo_rank(spectrogram) == 3,
           "the spectrogram must be f32[channels, frames, bins]");
  nn_check(b, hlo_dim(spectrogram, 2) >= 2, "the spectrogram must have at least 2 bins");
  nn_check(b, hlo_type(options->sample_rate) == HLO_S32, "the sample rate must be an int32");
  nn_check(b, options->band_count >= 1 && options->band_count <= MOST_BANDS,
           "filterbank_channel_count must be from 1 to %d", MOST_BANDS);
  nn_check(b, options->coefficient_count >= 1 && options->coefficient_count <= options->band_count,
           "dct_coefficient_count must be from 1 to filterbank_channel_count");
  return nn_check(b, options->lowest_hertz >= 0 && options->lowest_hertz < options->highest_hertz,
                  "lower_frequency_limit must be at least 0, and below upper_frequency_limit");
}

// The passes would not fold a table that is so much larger than what it is made of.
static Hlo *fold_if_known(HloBuilder *b, ImportConstants *constants, Hlo *x) {
  HloLiteral *value = hlo_failed(b) ? NULL : import_constant_value(constants, x);
  return value ? hlo_constant(b, hlo_literal_retain(value)) : x;
}

Hlo *nn_mfcc(HloBuilder *b, ImportConstants *constants, Hlo *spectrogram, const NnMfcc *options) {
  if (!check_mfcc(b, spectrogram, options)) return spectrogram;
  MelFilters filters = mel_filters(b, hlo_dim(spectrogram, 2), options);
  if (hlo_failed(b)) return spectrogram;
  const HloLiteral *is_valid = import_constant_value(constants, filters.is_valid);
  nn_check(b, !is_valid || hlo_literal_get_int(is_valid, 0),
           "the sample rate is too low for an upper_frequency_limit of %g", options->highest_hertz);
  Hlo *is_used = fold_if_known(b, constants, filters.is_used);
  Hlo *magnitudes = hlo_keep_where(b, is_used, hlo_sqrt(b, spectrogram));
  Hlo *bands = transform_frames(b, magnitudes, fold_if_known(b, constants, filters.weights));
  bands = hlo_log(b, hlo_max(b, bands, hlo_scalar(b, HLO_F32, LEAST_BAND_ENERGY)));
  Hlo *cosines = cosine_matrix(b, options->band_count, options->coefficient_count);
  return hlo_except(b, transform_frames(b, bands, cosines), hlo_not(b, filters.is_valid), NAN);
}
