// An odd prime pairs the points j and n - j. Their sum meets only cosines and their difference only
// sines, and the same two totals give the results k and n - k. That is a quarter of the products.
#include "compiler/codegen/cpu/butterflies.h"

#include "compiler/codegen/cpu/fft_tables.h"
#include "compiler/support/integer.h"

static ComplexVector times_root(const Ir *ir, ComplexVector x, int power, int order) {
  if (4 * power % order == 0) {
    for (int i = 0; i < 4 * power / order; ++i) x = complex_times_minus_i(ir, x);
    return x;
  }
  const RootOfUnity root = root_of_unity(power, order);
  return complex_multiply(ir, x,
                          (ComplexVector){ir_float_like(ir, x.real, (double)root.real),
                                          ir_float_like(ir, x.real, (double)root.imag)});
}

static void add_and_subtract(const Ir *ir, ComplexVector *a, ComplexVector *b) {
  const ComplexVector sum = complex_add(ir, *a, *b);
  *b = complex_subtract(ir, *a, *b);
  *a = sum;
}

// The totals over the roots' real and imaginary parts become the results k and n - k.
static void finish_pair(const Ir *ir, ComplexVector *even, ComplexVector *odd) {
  const ComplexVector turned = complex_times_minus_i(ir, *odd);
  *odd = complex_add(ir, *even, turned);
  *even = complex_subtract(ir, *even, turned);
}

static void transform_odd_prime(const Ir *ir, ComplexVector *x, int n) {
  ComplexVector y[MOST_UNROLLED_RADIX] = {x[0]};
  for (int j = 1; 2 * j < n; ++j) {
    add_and_subtract(ir, &x[j], &x[n - j]);
    y[0] = complex_add(ir, y[0], x[j]);
  }
  for (int k = 1; 2 * k < n; ++k) {
    y[k] = x[0];
    for (int j = 1; 2 * j < n; ++j) {
      const RootOfUnity root = root_of_unity((int64_t)j * k, n);
      Value like = x[0].real;
      y[k] = complex_scale_add(ir, x[j], ir_float_like(ir, like, (double)root.real), y[k]);
      y[n - k] =
          complex_scale_add(ir, x[n - j], ir_float_like(ir, like, (double)root.imag), y[n - k]);
    }
    finish_pair(ir, &y[k], &y[n - k]);
  }
  for (int k = 0; k < n; ++k) x[k] = y[k];
}

static void transform(const Ir *ir, ComplexVector *x, int n);

// Factors with no common divisor need no twiddles, by Good and Thomas's numbering of the points.
static void transform_by_factors(const Ir *ir, ComplexVector *x, int p, int q) {
  const int n = p * q;
  const bool are_coprime = greatest_common_divisor(p, q) == 1;
  ComplexVector rows[MOST_UNROLLED_RADIX], column[MOST_UNROLLED_RADIX];
  for (int j = 0; j < q; ++j) {
    for (int i = 0; i < p; ++i) column[i] = x[(i * q + j * (are_coprime ? p : 1)) % n];
    transform(ir, column, p);
    for (int k = 0; k < p; ++k)
      rows[k * q + j] = times_root(ir, column[k], are_coprime ? 0 : j * k, n);
  }
  for (int first = 0; first < n; first += q) transform(ir, &rows[first], q);
  for (int k = 0; k < n; ++k) x[k] = rows[k % p * q + (are_coprime ? k % q : k / p)];
}

static void transform(const Ir *ir, ComplexVector *x, int n) {
  const int factor = n > 4 && n % 4 == 0 ? 4 : (int)least_prime_factor(n);
  if (factor < n) {
    transform_by_factors(ir, x, factor, n / factor);
  } else if (n == 2) {
    add_and_subtract(ir, &x[0], &x[1]);
  } else {
    transform_odd_prime(ir, x, n);
  }
}

static ComplexVector complex_variable(const Ir *ir, ComplexVector x) {
  Value real = ir_variable(ir, x.real);
  return (ComplexVector){real, ir_variable(ir, x.imag)};
}

static ComplexVector complex_get(const Ir *ir, ComplexVector variable) {
  Value real = ir_get(ir, variable.real);
  return (ComplexVector){real, ir_get(ir, variable.imag)};
}

static void accumulate(const Ir *ir, ComplexVector total, ComplexVector x, Value factor) {
  x = complex_scale_add(ir, x, factor, complex_get(ir, total));
  ir_set(ir, total.real, x.real);
  ir_set(ir, total.imag, x.imag);
}

// Two pairs of results at a time, so that eight sums hide the latency. The last two of an odd
// number of pairs are mirror images, and store the same points.
static void emit_looped_prime(const ComplexLanes *v, int n, const ButterflyPoints *points) {
  enum { PAIRS = 2 };
  const Ir *ir = v->ir;
  Value paired = complex_vector_slot(v, n), one = ir_index(ir, 1), end = ir_index(ir, n / 2 + 1);
  const ComplexVector first = points->load(points->context, ir_index(ir, 0));
  const ComplexVector total = complex_variable(ir, first);
  Loop j = ir_begin_loop(ir, one, end, one);
  Value mirror = ir_binary(ir, LLVMSub, ir_index(ir, n), j.counter);
  ComplexVector sum = points->load(points->context, j.counter);
  ComplexVector difference = points->load(points->context, mirror);
  add_and_subtract(ir, &sum, &difference);
  store_complex_vector(v, paired, j.counter, sum);
  store_complex_vector(v, paired, mirror, difference);
  accumulate(ir, total, sum, ir_float_like(ir, sum.real, 1));
  ir_end_loop(ir, j);
  points->store(points->context, ir_index(ir, 0), complex_get(ir, total));

  const RootPowers roots = root_powers(v, n, n);
  const Loop k = ir_begin_loop(ir, one, end, ir_index(ir, PAIRS));
  Value zero = LLVMConstNull(LLVMTypeOf(first.real)), results[PAIRS], powers[PAIRS];
  ComplexVector evens[PAIRS], odds[PAIRS];
  for (int i = 0; i < PAIRS; ++i) {
    results[i] = ir_with_int(ir, LLVMAdd, k.counter, i);
    powers[i] = ir_variable(ir, results[i]);
    evens[i] = complex_variable(ir, first);
    odds[i] = complex_variable(ir, (ComplexVector){zero, zero});
  }
  j = ir_begin_loop(ir, one, end, one);
  sum = load_complex_vector(v, paired, j.counter);
  difference = load_complex_vector(v, paired, ir_binary(ir, LLVMSub, ir_index(ir, n), j.counter));
  for (int i = 0; i < PAIRS; ++i) {
    const ComplexVector root = load_root_power(v, &roots, ir_get(ir, powers[i]));
    accumulate(ir, evens[i], sum, root.real);
    accumulate(ir, odds[i], difference, root.imag);
    Value next = ir_binary(ir, LLVMAdd, ir_get(ir, powers[i]), results[i]);
    Value wrapped = ir_with_int(ir, LLVMSub, next, n);
    ir_set(ir, powers[i], ir_intrinsic(ir, "llvm.umin", IR_LIST(next, wrapped)));
  }
  ir_end_loop(ir, j);
  for (int i = 0; i < PAIRS; ++i) {
    ComplexVector even = complex_get(ir, evens[i]), odd = complex_get(ir, odds[i]);
    finish_pair(ir, &even, &odd);
    points->store(points->context, results[i], even);
    points->store(points->context, ir_binary(ir, LLVMSub, ir_index(ir, n), results[i]), odd);
  }
  ir_end_loop(ir, k);
}

void emit_butterfly(const ComplexLanes *v, int radix, const ButterflyPoints *points) {
  if (radix > MOST_UNROLLED_RADIX) {
    emit_looped_prime(v, radix, points);
    return;
  }
  ComplexVector x[MOST_UNROLLED_RADIX];
  for (int i = 0; i < radix; ++i) x[i] = points->load(points->context, ir_index(v->ir, i));
  transform(v->ir, x, radix);
  for (int i = 0; i < radix; ++i) points->store(points->context, ir_index(v->ir, i), x[i]);
}

// The even and odd parts are the transforms of the signal's even and odd samples.
void emit_real_butterfly(const Ir *ir, bool is_inverse, ComplexVector root, ComplexVector *low,
                         ComplexVector *high) {
  ComplexVector even = complex_scale(ir, *low, 0.5);
  ComplexVector odd = complex_conjugate(ir, complex_scale(ir, *high, 0.5));
  add_and_subtract(ir, &even, &odd);
  root = complex_times_minus_i(ir, root);
  odd = complex_multiply(ir, odd, is_inverse ? complex_conjugate(ir, root) : root);
  add_and_subtract(ir, &even, &odd);
  *low = even;
  *high = complex_conjugate(ir, odd);
}

void emit_real_ends(const Ir *ir, bool is_inverse, ComplexVector *low, ComplexVector *high) {
  Value zero = LLVMConstNull(LLVMTypeOf(low->real));
  Value other = is_inverse ? high->real : low->imag;
  Value sum = ir_binary(ir, LLVMFAdd, low->real, other);
  Value difference = ir_binary(ir, LLVMFSub, low->real, other);
  *low = is_inverse ? complex_scale(ir, (ComplexVector){sum, difference}, 0.5)
                    : (ComplexVector){sum, zero};
  *high = (ComplexVector){difference, zero};
}
