// Turns fft into real dots, for a GPU and for what is too small for split_fft. Cooley and Tukey's
// splitting reduces a length to small factors, each a product with a constant matrix. A length that
// has only large prime factors becomes a convolution of a power of two, by Bluestein's method.
#include "compiler/hlo/fft_step.h"
#include "compiler/hlo/formula.h"
#include "compiler/hlo/rewrite.h"
#include "compiler/passes/passes.h"

// A dot of this depth costs about as much as the passes over memory that splitting it would add.
enum { PREFERRED_RADIX = 32, LARGEST_RADIX = 127 };

typedef struct Signal {
  Hlo *real, *imag;  // A null imag is zero.
} Signal;

static Signal reshape(HloBuilder *b, Signal x, Dims dims) {
  x.real = hlo_reshape(b, x.real, dims);
  if (x.imag) x.imag = hlo_reshape(b, x.imag, dims);
  return x;
}

static Signal swap_last_dimensions(HloBuilder *b, Signal x) {
  x.real = hlo_matrix_transpose(b, x.real);
  if (x.imag) x.imag = hlo_matrix_transpose(b, x.imag);
  return x;
}

// Pads or, for a negative count, crops the end of dimension d.
static Signal extend(HloBuilder *b, Signal x, int d, int64_t count) {
  Hlo *zero = hlo_scalar(b, hlo_type(x.real), 0);
  x.real = hlo_pad_in_dim(b, x.real, zero, d, 0, count);
  x.imag = hlo_pad_in_dim(b, x.imag, zero, d, 0, count);
  return x;
}

static Signal scale(HloBuilder *b, Signal x, double factor) {
  x.real = hlo_scale(b, x.real, factor);
  x.imag = hlo_scale(b, x.imag, factor);
  return x;
}

typedef Hlo *Product(HloBuilder *b, Hlo *x, Hlo *y);

static Signal multiply(HloBuilder *b, Product *product, Signal x, Signal factor) {
  Signal y = {.real = product(b, x.real, factor.real)};
  y.imag = product(b, x.real, factor.imag);
  if (!x.imag) return y;
  y.real = hlo_sub(b, y.real, product(b, x.imag, factor.imag));
  y.imag = hlo_add(b, y.imag, product(b, x.imag, factor.real));
  return y;
}

static Hlo *contract_middle(HloBuilder *b, Hlo *x, Hlo *matrix) {
  return hlo_dot(b, x, matrix,
                 &(HloDotDims){.lhs_contracting = DIMS(1), .rhs_contracting = DIMS(0)});
}

// Powers of exp(2 pi i direction / order), under construction.
typedef struct Roots {
  HloLiteral *real, *imag;
  int64_t order;
  int direction;
} Roots;

static Roots new_roots(HloType type, Dims dims, int64_t order, int direction) {
  return (Roots){hlo_literal_new(type, dims), hlo_literal_new(type, dims), order, direction};
}

static void set_root(Roots roots, int64_t position, int64_t power) {
  const RootOfUnity root = root_of_unity(-roots.direction * power, roots.order);
  hlo_literal_set_double(roots.real, position, (double)root.real);
  hlo_literal_set_double(roots.imag, position, (double)root.imag);
}

static Signal finish_roots(HloBuilder *b, Roots roots) {
  Hlo *real = hlo_constant(b, roots.real);
  return (Signal){real, hlo_constant(b, roots.imag)};
}

// Element (j, k) is the root to the power j k.
static Signal root_table(HloBuilder *b, HloType type, Dims dims, int64_t order, int direction) {
  Roots roots = new_roots(type, dims, order, direction);
  for (int64_t i = 0; i < dims_product(dims); i++) {
    set_root(roots, i, (i / dims.at[1]) * (i % dims.at[1]));
  }
  return finish_roots(b, roots);
}

// exp(pi i direction j^2 / n) for |j| < n, with a negative j counted from the end of `size`.
static Signal chirp(HloBuilder *b, HloType type, int64_t n, int64_t size, int direction) {
  Roots roots = new_roots(type, DIMS(size), 2 * n, direction);
  for (int64_t j = 0; j < n; j++) {
    set_root(roots, j, j * j);
    if (j > 0 && size > n) set_root(roots, size - j, j * j);
  }
  return finish_roots(b, roots);
}

// The factor of n to take first, or 0 if it has none small enough.
static int64_t choose_radix(int64_t n) {
  if (n <= 2 * PREFERRED_RADIX) return n;
  for (int64_t radix = PREFERRED_RADIX; radix > 1; radix--) {
    bool leaves_sliver = radix * 4 > n;
    if (n % radix == 0 && !leaves_sliver) return radix;
  }
  for (int64_t radix = PREFERRED_RADIX + 1; radix <= LARGEST_RADIX; radix++) {
    if (n % radix == 0) return radix;
  }
  return 0;
}

static Signal transform(HloBuilder *b, Signal x, int direction);

// Transforms the last dimension of a matrix.
static Signal transform_rows(HloBuilder *b, Signal x, int direction) {
  Dims dims = hlo_dims(x.real);
  return reshape(b, transform(b, reshape(b, x, dims_concat(dims, DIMS(1))), direction), dims);
}

static Signal transform_by_convolution(HloBuilder *b, Signal x, int direction) {
  int64_t outer = hlo_dim(x.real, 0), n = hlo_dim(x.real, 1), inner = hlo_dim(x.real, 2), size = 1;
  while (size < 2 * n - 1) size *= 2;
  HloType type = hlo_type(x.real);
  Signal weights = chirp(b, type, n, n, direction);
  Signal kernel = reshape(b, chirp(b, type, n, size, -direction), DIMS(1, size));
  kernel = scale(b, transform_rows(b, kernel, -1), 1 / (double)size);
  x = reshape(b, swap_last_dimensions(b, x), DIMS(outer * inner, n));
  x = transform_rows(b, extend(b, multiply(b, hlo_mul, x, weights), 1, size - n), -1);
  x = extend(b, transform_rows(b, multiply(b, hlo_mul, x, kernel), 1), 1, n - size);
  return reshape(b, multiply(b, hlo_mul, x, weights), DIMS(outer, inner, n));
}

// From [outer, n, inner] to [outer, inner, n], unscaled. The direction is the exponent's sign.
static Signal transform(HloBuilder *b, Signal x, int direction) {
  if (hlo_failed(b)) return (Signal){x.real, x.real};
  int64_t outer = hlo_dim(x.real, 0), n = hlo_dim(x.real, 1), inner = hlo_dim(x.real, 2);
  int64_t radix = choose_radix(n);
  if (!radix) return transform_by_convolution(b, x, direction);
  int64_t rest = n / radix;
  HloType type = hlo_type(x.real);
  x = reshape(b, x, DIMS(outer, radix, rest * inner));
  x = multiply(b, contract_middle, x, root_table(b, type, DIMS(radix, radix), radix, direction));
  if (rest == 1) return x;
  Signal twiddles = root_table(b, type, DIMS(rest, radix), n, direction);
  x = reshape(b, x, DIMS(outer, rest, inner, radix));
  x = multiply(b, hlo_mul, x, reshape(b, twiddles, DIMS(rest, 1, radix)));
  x = transform(b, reshape(b, x, DIMS(outer, rest, inner * radix)), direction);
  x = swap_last_dimensions(b, reshape(b, x, DIMS(outer * inner, radix, rest)));
  return reshape(b, x, DIMS(outer, inner, n));
}

static Signal transform_dimension(HloBuilder *b, Signal x, int d, int direction) {
  Dims dims = hlo_dims(x.real);
  Dims flat = DIMS(dims_product(dims_slice(dims, 0, d)), dims.at[d],
                   dims_product(dims_slice(dims, d + 1, dims.count)));
  return reshape(b, swap_last_dimensions(b, transform(b, reshape(b, x, flat), direction)), dims);
}

// A real signal is the real part of the inverse of half its spectrum, with each frequency that has
// a mirror image counted twice.
static Signal complete_spectrum(HloBuilder *b, Signal x, int64_t n) {
  int64_t count = hlo_dim(x.real, -1);
  HloLiteral *weights = hlo_literal_new(hlo_type(x.real), DIMS(count));
  for (int64_t k = 0; k < count; k++) {
    hlo_literal_set_double(weights, k, k == 0 || 2 * k == n ? 1 : 2);
  }
  Hlo *factor = hlo_constant(b, weights);
  x.real = hlo_mul(b, x.real, factor);
  x.imag = hlo_mul(b, x.imag, factor);
  return extend(b, x, hlo_rank(x.real) - 1, n - count);
}

static Hlo *expand(HloRewriter *rewriter, Hlo *fft) {
  if (fft->opcode != HLO_FFT) return NULL;
  HloBuilder *b = rewriter->builder;
  Hlo *operand = fft->operands[0];
  if (hlo_element_count(operand) == 0 || hlo_element_count(fft) == 0) return hlo_like(b, fft, 0);
  HloFftType type = fft->attributes.fft_type;
  Dims lengths = fft->dimensions;
  int direction = type == HLO_IFFT || type == HLO_IRFFT ? 1 : -1, last = hlo_rank(fft) - 1;
  int64_t n = lengths.at[lengths.count - 1];
  for (int i = 0; i < lengths.count; i++) {
    if (lengths.at[i] > HLO_LONGEST_FFT)
      return hlo_fail(b, "a transform has at most %d points", HLO_LONGEST_FFT);
  }

  Signal x = {.real = hlo_real(b, operand)};
  if (type != HLO_RFFT) x.imag = hlo_imag(b, operand);
  if (type == HLO_IRFFT) x = complete_spectrum(b, x, n);
  x = transform_dimension(b, x, last, direction);
  if (type == HLO_RFFT) x = extend(b, x, last, hlo_dim(fft, last) - n);
  for (int i = 1; i < lengths.count; i++) x = transform_dimension(b, x, last - i, direction);
  if (direction > 0) x = scale(b, x, 1 / (double)dims_product(lengths));
  return type == HLO_IRFFT ? x.real : hlo_binary(b, HLO_COMPLEX, x.real, x.imag);
}

bool expand_fft(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, expand, NULL, diagnostics);
}
