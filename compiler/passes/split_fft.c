// Splits fft into the steps of hlo/fft_step.h, each of which is one kernel of a CPU. Large prime
// factors become a convolution of a better length, by Bluestein's method.
//
// Arrays here are [outer, length, inner], and may be real in place of complex, as a
// step's may. The device's vectors have no say, since all levels of an x86-64 object share the
// steps.
#include <math.h>

#include "compiler/device/costs.h"
#include "compiler/hlo/fft_step.h"
#include "compiler/hlo/formula.h"
#include "compiler/hlo/rewrite.h"
#include "compiler/passes/passes.h"
#include "compiler/support/integer.h"

enum {
  MOST_TINY_ELEMENTS = 32,  // These are left to expand_fft, whose dots a small loop can unroll.
  LEAST_INNER = 4,          // Fewer columns would leave most lanes idle, so they are transposed.
  LONGEST_STEP_ON_A_MICROCONTROLLER = 128,
};

typedef struct Splitter {
  HloBuilder *b;
  int64_t longest_step, lanes;
} Splitter;

typedef struct Split {
  int64_t length;  // Of the first step.
  double cost;     // Of all the steps.
} Split;

static HloType complex_type(HloType type) {
  return hlo_type_component(type) == HLO_F32 ? HLO_C64 : HLO_C128;
}

static bool is_real(HloType type) { return !hlo_type_is(type, HLO_KIND_COMPLEX); }

static Hlo *reshape_complex(HloBuilder *b, Hlo *x, Dims dims) {
  if (is_real(hlo_type(x))) dims.at[dims.count - 1] *= 2;
  return hlo_reshape(b, x, dims);
}

static Hlo *step(HloBuilder *b, Hlo *x, HloFftType fft_type, HloType type) {
  return hlo_build(b, &(Hlo){.opcode = HLO_FFT_STEP,
                             .shape.type = type,
                             .operands = &x,
                             .operand_count = 1,
                             .attributes.fft_type = fft_type});
}

// For each element, in passes of radix 2. The square favours steps of like lengths.
static double step_cost(const Splitter *s, int64_t length, int64_t rest, int64_t outer,
                        int64_t inner) {
  enum { MOVES = 3, TWIDDLES = 2 };
  const int64_t columns = inner > 1 ? inner : rest > 1 ? rest : outer;
  const double passes = log2((double)length);
  const double cost = passes + passes * passes / 64 + MOVES + (rest > 1 ? TWIDDLES : 0);
  return cost * (double)round_up(columns, s->lanes) / (double)columns;
}

// Steps for the factor n of a length, after which `last` is left. `known` holds the answers so far
// by n, which decides `inner`.
static Split best_split(const Splitter *s, Map *known, int64_t outer, int64_t n, int64_t last,
                        int64_t inner) {
  if (n == 1) return (Split){1, 0};
  const Split *answer = map_get(known, &n, sizeof n);
  if (answer != NULL) return *answer;
  Split best = {0, INFINITY};
  for (int64_t length = 2; length <= min_int(n, s->longest_step); length++) {
    if (n % length != 0) continue;
    const double cost = step_cost(s, length, n / length * last, outer, inner) +
                        best_split(s, known, outer, n / length, last, inner * length).cost;
    if (cost < best.cost) best = (Split){length, cost};
  }
  map_put(known, &n, sizeof n, arena_copy(known->arena, &best, sizeof best));
  return best;
}

// What is left of n without the primes that a step can take.
static int64_t large_factors(int64_t n) {
  while (n > 1 && least_prime_factor(n) <= HLO_LARGEST_FFT_PRIME) n /= least_prime_factor(n);
  return n;
}

static int64_t first_step_length(const Splitter *s, int64_t outer, int64_t n, int64_t inner) {
  Map known = {.arena = arena_create()};
  const int64_t last = large_factors(n);
  const Split split = best_split(s, &known, outer, n / last, last, inner);
  arena_destroy(known.arena);
  return split.length;
}

static Hlo *transform(const Splitter *s, Hlo *x, bool is_inverse, HloType type);

// factor * exp(pi i sign j^2 / n) for |j| < n, with a negative j counted from the end of `size`.
static Hlo *chirp(HloBuilder *b, HloType type, int64_t n, int64_t size, int sign, double factor) {
  HloLiteral *real = hlo_literal_new(hlo_type_component(type), DIMS(1, size, 1));
  HloLiteral *imag = hlo_literal_new(hlo_type_component(type), DIMS(1, size, 1));
  for (int64_t j = 0; j < n; j++) {
    const RootOfUnity root = root_of_unity(-sign * j * j, 2 * n);
    const int64_t places[] = {j, size > n ? (size - j) % size : j};
    for (int i = 0; i < COUNT_OF(places); i++) {
      hlo_literal_set_double(real, places[i], (double)(factor * root.real));
      hlo_literal_set_double(imag, places[i], (double)(factor * root.imag));
    }
  }
  Hlo *real_part = hlo_constant(b, real);
  return hlo_binary(b, HLO_COMPLEX, real_part, hlo_constant(b, imag));
}

// The first that has no factor above 5 and fills vectors.
static int64_t convolution_size(int64_t n) {
  int64_t size = round_up(2 * n - 1, 16);
  while (largest_prime_factor(size) > 5) size += 16;
  return size;
}

static Hlo *transform_by_convolution(const Splitter *s, Hlo *x, bool is_inverse) {
  HloBuilder *b = s->b;
  const HloType type = hlo_type(x);
  const int64_t n = hlo_dim(x, 1), size = convolution_size(n);
  const int sign = is_inverse ? 1 : -1;
  Hlo *weights = chirp(b, type, n, n, sign, 1);
  Hlo *filter = chirp(b, type, n, size, -sign, is_inverse ? 1 / (double)n : 1);
  filter = transform(s, filter, false, type);
  x = hlo_mul(b, x, weights);
  x = transform(s, hlo_pad_in_dim(b, x, hlo_scalar(b, type, 0), 1, 0, size - n), false, type);
  x = transform(s, hlo_mul(b, x, filter), true, type);
  return hlo_mul(b, hlo_slice_in_dim(b, x, 1, 0, n), weights);
}

// Between a complex array and the real one that stands for it.
static Hlo *reinterpret(HloBuilder *b, Hlo *x, HloType type) {
  if (hlo_type(x) == type) return x;
  const Dims dims = hlo_complex_dims(&x->shape);
  if (!is_real(type)) x = hlo_reshape(b, x, dims_concat(dims, DIMS(2)));
  return reshape_complex(b, hlo_bitcast_convert(b, x, type), dims);
}

// Along the middle dimension. The result has that type.
static Hlo *transform(const Splitter *s, Hlo *x, bool is_inverse, HloType type) {
  HloBuilder *b = s->b;
  if (hlo_failed(b)) return x;
  const Dims dims = hlo_complex_dims(&x->shape);
  const int64_t outer = dims.at[0], n = dims.at[1];
  // Convolutions of the large factors alone are shorter, and have the others for columns.
  const int64_t large = large_factors(n);
  const int64_t convolved = large == 1 || n / large * dims.at[2] >= LEAST_INNER ? large : n;
  int64_t rest = n, inner = dims.at[2];
  while (rest > convolved) {
    const int64_t length = first_step_length(s, outer, rest, inner);
    rest /= length;
    x = step(b, reshape_complex(b, x, DIMS(outer, length, rest, inner)),
             is_inverse ? HLO_IFFT : HLO_FFT_FORWARD, rest > 1 ? complex_type(type) : type);
    inner *= length;
  }
  x = reshape_complex(b, x, DIMS(outer, rest, inner));
  if (rest > 1) x = transform_by_convolution(s, reinterpret(b, x, complex_type(type)), is_inverse);
  return reshape_complex(b, reinterpret(b, x, type), dims);
}

static Hlo *transform_dimension(const Splitter *s, Hlo *x, int d, bool is_inverse) {
  HloBuilder *b = s->b;
  const Dims dims = hlo_dims(x);
  const int64_t outer = dims_product(dims_slice(dims, 0, d)), n = hlo_dim(x, d);
  const int64_t inner = dims_product(dims_slice(dims, d + 1, dims.count));
  x = hlo_reshape(b, x, DIMS(outer, n, inner));
  if (inner == 1 || inner >= LEAST_INNER)
    return hlo_reshape(b, transform(s, x, is_inverse, hlo_type(x)), dims);
  x = hlo_reshape(b, hlo_matrix_transpose(b, x), DIMS(outer * inner, n, 1));
  x = hlo_reshape(b, transform(s, x, is_inverse, hlo_type(x)), DIMS(outer, inner, n));
  return hlo_reshape(b, hlo_matrix_transpose(b, x), dims);
}

static bool takes_one_step(const Splitter *s, int64_t rows, int64_t n) {
  return first_step_length(s, rows, n, 1) == n;
}

static bool can_be_halved(int64_t n) { return n % 2 == 0 && n > 2; }

static Hlo *transform_real_rows(const Splitter *s, Hlo *x) {
  HloBuilder *b = s->b;
  const int64_t rows = hlo_dim(x, 0), n = hlo_dim(x, 1), half = n / 2;
  const HloType type = complex_type(hlo_type(x));
  if (n % 2 != 0 && n > 1 && takes_one_step(s, rows, n)) return step(b, x, HLO_RFFT, type);
  if (!can_be_halved(n)) {
    x = transform_dimension(s, hlo_convert(b, x, type), 1, false);
    return hlo_slice_in_dim(b, x, 1, 0, half + 1);
  }
  if (!takes_one_step(s, rows, half)) {
    x = transform(s, reshape_complex(b, x, DIMS(rows, half, 1)), false, type);
    x = hlo_reshape(b, x, DIMS(rows, half));
  }
  return step(b, x, HLO_RFFT, type);
}

static Hlo *invert_to_real_rows(const Splitter *s, Hlo *x, int64_t n) {
  HloBuilder *b = s->b;
  const int64_t rows = hlo_dim(x, 0), half = n / 2;
  const HloType type = hlo_type_component(hlo_type(x));
  if (!can_be_halved(n)) {
    Hlo *mirrored = hlo_reverse(b, hlo_slice_in_dim(b, x, 1, 1, n - half), DIMS(1));
    Hlo *first = hlo_convert(b, hlo_real(b, hlo_slice_in_dim(b, x, 1, 0, 1)), hlo_type(x));
    Hlo *others = hlo_slice_in_dim(b, x, 1, 1, half + 1);
    x = hlo_concatenate(b, HLO_LIST(first, others, hlo_conjugate(b, mirrored)), 1);
    return hlo_real(b, transform_dimension(s, x, 1, true));
  }
  if (takes_one_step(s, rows, half)) return step(b, x, HLO_IRFFT, type);
  x = hlo_reshape(b, step(b, x, HLO_IRFFT, hlo_type(x)), DIMS(rows, half, 1));
  return transform(s, x, true, type);
}

static Hlo *as_rows(HloBuilder *b, Hlo *x) {
  return hlo_reshape(b, x, DIMS(hlo_element_count(x) / hlo_dim(x, -1), hlo_dim(x, -1)));
}

static Hlo *split(HloRewriter *rewriter, Hlo *fft) {
  if (fft->opcode != HLO_FFT) return NULL;
  Hlo *x = fft->operands[0];
  if (min_int(hlo_element_count(x), hlo_element_count(fft)) <= MOST_TINY_ELEMENTS) return NULL;
  const Dims lengths = fft->dimensions;
  for (int i = 0; i < lengths.count; i++) {
    if (lengths.at[i] > HLO_LONGEST_FFT) return NULL;  // expand_fft refuses it.
  }
  const Device *device = rewriter->context;
  const bool is_small = device_is_microcontroller(device);
  const Splitter s = {
      .b = rewriter->builder,
      .longest_step = is_small ? LONGEST_STEP_ON_A_MICROCONTROLLER : HLO_LONGEST_FFT_STEP,
      .lanes = is_small ? 1 : device_costs(device)->layer.lanes};
  const HloFftType type = fft->attributes.fft_type;
  const int last = hlo_rank(fft) - 1;
  if (type == HLO_RFFT) {
    x = hlo_reshape(s.b, transform_real_rows(&s, as_rows(s.b, x)), hlo_dims(fft));
  } else if (type != HLO_IRFFT) {
    x = transform_dimension(&s, x, last, type == HLO_IFFT);
  }
  for (int i = 1; i < lengths.count; i++)
    x = transform_dimension(&s, x, last - i, type == HLO_IFFT || type == HLO_IRFFT);
  if (type == HLO_IRFFT) x = invert_to_real_rows(&s, as_rows(s.b, x), hlo_dim(fft, last));
  return hlo_reshape(s.b, x, hlo_dims(fft));
}

bool split_fft(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, split, (void *)device, diagnostics);
}
