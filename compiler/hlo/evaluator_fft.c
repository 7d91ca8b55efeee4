// fft-step, in doubles whatever its type.
#include "compiler/hlo/evaluator_internal.h"
#include "compiler/hlo/fft_step.h"

typedef double complex Number;

static Number root(int64_t power, int64_t order) {
  const RootOfUnity w = root_of_unity(power, order);
  return (double)w.real + (double)w.imag * I;
}

static Number *load_all(const HloLiteral *x, bool has_pairs) {
  const bool is_complex = hlo_type_is(x->shape.type, HLO_KIND_COMPLEX);
  Number *numbers = HEAP_ARRAY(Number, literal_size(x));
  for (int64_t i = 0; i < literal_size(x); i++) {
    if (is_complex) {
      numbers[i] = scalar_load(x, i).as_complex;
    } else {
      ((double *)numbers)[has_pairs ? i : 2 * i] = scalar_load(x, i).as_real;
    }
  }
  return numbers;
}

static HloLiteral *store_all(const HloShape *shape, const Number *numbers) {
  const bool is_complex = hlo_type_is(shape->type, HLO_KIND_COMPLEX);
  HloLiteral *x = literal_of_shape(shape);
  for (int64_t i = 0; i < literal_size(x); i++) {
    scalar_store(x, i,
                 is_complex ? (Scalar){.as_complex = numbers[i]}
                            : (Scalar){.as_real = ((const double *)numbers)[i]});
  }
  return x;
}

// Cooley and Tukey's recursion. roots[i * step] is the i-th power of the root of order n.
static void transform(const Number *x, int64_t pitch, Number *y, int64_t n, const Number *roots,
                      int64_t step) {
  y[0] = x[0];
  if (n == 1) return;
  const int64_t p = least_prime_factor(n), q = n / p;
  for (int64_t j = 0; j < p; j++)
    transform(x + j * pitch, p * pitch, y + j * q, q, roots, p * step);
  Number parts[HLO_LARGEST_FFT_PRIME];
  for (int64_t i = 0; i < q; i++) {
    for (int64_t j = 0; j < p; j++) parts[j] = y[j * q + i];
    for (int64_t k = i; k < n; k += q) {
      y[k] = parts[0];
      for (int64_t j = 1; j < p; j++) y[k] += parts[j] * roots[j * k % n * step];
    }
  }
}

// This and the next free their operand.
static Number *sweep(const HloFftStep *s, Number *x) {
  const int64_t sign = s->is_inverse ? -1 : 1, columns = s->rest * s->inner;
  Number *y = HEAP_ARRAY(Number, s->outer * s->length * columns);
  Number *roots = HEAP_ARRAY(Number, s->length), *column = HEAP_ARRAY(Number, s->length);
  for (int64_t k = 0; k < s->length; k++) roots[k] = root(sign * k, s->length);
  for (int64_t i = 0; i < s->outer * columns; i++) {
    const int64_t start = i / columns * s->length * columns, m = i % columns / s->inner;
    transform(x + start + i % columns, columns, column, s->length, roots, 1);
    for (int64_t k = 0; k < s->length; k++) {
      if (m > 0) column[k] *= root(sign * m * k, s->length * s->rest);
      y[start + (m * s->length + k) * s->inner + i % s->inner] =
          s->is_inverse ? column[k] / (double)s->length : column[k];
    }
  }
  free(column);
  free(roots);
  free(x);
  return y;
}

static Number *tangle_or_untangle(const HloFftStep *s, Number *x) {
  const int64_t half = s->half, from = half + s->is_inverse, to = half + !s->is_inverse;
  Number *y = HEAP_ARRAY(Number, s->outer * to);
  for (int64_t k = 0; k < to; k++) {
    const Number turn = s->is_inverse ? I * root(-k, 2 * half) : -I * root(k, 2 * half);
    for (int64_t row = 0; row < s->outer; row++) {
      Number a = x[row * from + k % from], b = conj(x[row * from + (half - k) % from]);
      if (s->is_inverse && k == 0) a = creal(a), b = creal(b);
      y[row * to + k] = (a + b) / 2 + turn * (a - b) / 2;
    }
  }
  free(x);
  return y;
}

HloLiteral *evaluate_fft_step(const Hlo *instruction, HloLiteral *const *operands) {
  const HloFftStep step = hlo_fft_step_of(instruction);
  Number *x = load_all(operands[0], !step.is_odd_signal);
  if (step.half > 0 && step.is_inverse) x = tangle_or_untangle(&step, x);
  if (step.length > 1) x = sweep(&step, x);
  if (step.half > 0 && !step.is_inverse) x = tangle_or_untangle(&step, x);
  const int64_t kept = hlo_dim(instruction, 1);
  for (int64_t i = 0; step.is_odd_signal && i < step.outer * kept; i++)
    x[i] = x[i / kept * step.length + i % kept];
  HloLiteral *result = store_all(&instruction->shape, x);
  free(x);
  return result;
}
