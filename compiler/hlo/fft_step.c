#include "compiler/hlo/fft_step.h"

#include <math.h>

static bool is_complex(const HloShape *shape) { return hlo_type_is(shape->type, HLO_KIND_COMPLEX); }

Dims hlo_complex_dims(const HloShape *shape) {
  Dims dims = shape->dims;
  if (!is_complex(shape)) dims.at[dims.count - 1] /= 2;
  return dims;
}

HloFftStep hlo_fft_step_of(const Hlo *step) {
  const HloFftType type = step->attributes.fft_type;
  const HloShape *signal = type == HLO_IRFFT ? &step->shape : &step->operands[0]->shape;
  const Dims dims = hlo_complex_dims(signal);
  HloFftStep s = {.outer = dims.at[0],
                  .length = dims.at[1],
                  .rest = 1,
                  .inner = 1,
                  .part_type = hlo_type_component(signal->type),
                  .is_inverse = type == HLO_IFFT || type == HLO_IRFFT};
  if (type == HLO_RFFT && !is_complex(signal) && signal->dims.at[1] % 2 != 0) {
    s.is_odd_signal = true;
    s.length = signal->dims.at[1];
  } else if (type == HLO_RFFT || type == HLO_IRFFT) {
    s.half = s.length;
    if (is_complex(signal)) s.length = 1;
  } else {
    s.rest = dims.at[2];
    s.inner = dims.at[3];
  }
  return s;
}

bool hlo_fft_step_keeps_columns(const Hlo *x) {
  return x->opcode == HLO_FFT_STEP && hlo_rank(x) == 4 && hlo_fft_step_of(x).rest == 1;
}

int64_t least_prime_factor(int64_t n) {
  for (int64_t p = 2; p * p <= n; ++p) {
    if (n % p == 0) return p;
  }
  return n;
}

int64_t largest_prime_factor(int64_t n) {
  while (least_prime_factor(n) < n) n /= least_prime_factor(n);
  return n;
}

RootOfUnity root_of_unity(int64_t power, int64_t order) {
  static const long double QUARTER_TURN = 1.57079632679489661923132169163975144L;
  const int64_t quarters = 4 * ((power % order + order) % order), past = quarters % order;
  const bool is_steep = 2 * past > order;
  const long double angle = QUARTER_TURN * (is_steep ? order - past : past) / order;
  RootOfUnity root = {is_steep ? sinl(angle) : cosl(angle),
                      -(is_steep ? cosl(angle) : sinl(angle))};
  for (int64_t i = 0; i < quarters / order; ++i) root = (RootOfUnity){root.imag, -root.real};
  return root;
}
