#include "compare.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A complex number is two parts. Integers have no tolerances.
static const struct {
  size_t part_bytes;
  double cpu, conformance;
} TYPES[] = {
    [KILN_BOOL] = {1, 0, 0},
    [KILN_INT8] = {1, 0, 0},
    [KILN_UINT8] = {1, 0, 0},
    [KILN_INT16] = {2, 0, 0},
    [KILN_UINT16] = {2, 0, 0},
    [KILN_INT32] = {4, 0, 0},
    [KILN_UINT32] = {4, 0, 0},
    [KILN_INT64] = {8, 0, 0},
    [KILN_UINT64] = {8, 0, 0},
    [KILN_FLOAT16] = {2, 0x1p-10, 4e-3},
    [KILN_BFLOAT16] = {2, 0x1p-7, 0x1p-7},
    [KILN_FLOAT32] = {4, 1e-4, 1e-4},
    [KILN_COMPLEX64] = {4, 1e-4, 1e-4},
    [KILN_FLOAT64] = {8, 1e-11, 1e-6},
    [KILN_COMPLEX128] = {8, 1e-11, 1e-6},
};

static double from_bits(unsigned bits, int fraction_bits) {
  const int most = (1 << (15 - fraction_bits)) - 1, exponent = (int)(bits >> fraction_bits) & most;
  const double fraction = ldexp(bits & ((1U << fraction_bits) - 1), -fraction_bits);
  const double sign = bits >> 15 ? -1 : 1;
  if (exponent == most) return fraction == 0 ? sign * INFINITY : NAN;
  return sign * ldexp(exponent ? 1 + fraction : 2 * fraction, exponent - most / 2);
}

static double part(size_t type, const void *data, size_t i) {
  union {
    int8_t s8;
    int16_t s16;
    int32_t s32;
    int64_t s64;
    uint64_t u64;
    float f32;
    double f64;
  } value = {.u64 = 0};
  memcpy(&value, (const char *)data + i * TYPES[type].part_bytes, TYPES[type].part_bytes);
  switch (type) {
    case KILN_INT8:
      return value.s8;
    case KILN_INT16:
      return value.s16;
    case KILN_INT32:
      return value.s32;
    case KILN_INT64:
      return (double)value.s64;
    case KILN_FLOAT16:
      return from_bits((unsigned)value.u64, 10);
    case KILN_BFLOAT16:
      return from_bits((unsigned)value.u64, 7);
    case KILN_FLOAT32:
    case KILN_COMPLEX64:
      return value.f32;
    case KILN_FLOAT64:
    case KILN_COMPLEX128:
      return value.f64;
    default:
      return (double)value.u64;
  }
}

static bool is_within_norm(double share, size_t type, size_t count, const void *got,
                           const void *want) {
  double error = 0, norm = 0;
  for (size_t i = 0; i < count; i++) {
    error += pow(part(type, got, i) - part(type, want, i), 2);
    norm += pow(part(type, want, i), 2);
  }
  error = sqrt(error) / fmax(sqrt(norm), 1e-30);
  if (error <= share) return true;
  fprintf(stderr, "off by %.3g of its norm, and %g is allowed", error, share);
  return false;
}

bool is_right(const char *rule, const KilnTensor *tensor, const void *got, const void *want) {
  const size_t type = tensor->type, bytes = TYPES[type].part_bytes, count = tensor->bytes / bytes;
  if (strncmp(rule, "norm ", 5) == 0)
    return is_within_norm(strtod(rule + 5, NULL), type, count, got, want);
  const bool is_conformance = strcmp(rule, "conformance") == 0;
  const double share = is_conformance ? TYPES[type].conformance : TYPES[type].cpu;
  double largest = is_conformance ? 1e-2 : 0;
  for (size_t i = 0; i < count; i++) {
    if (isfinite(part(type, want, i))) largest = fmax(largest, fabs(part(type, want, i)));
  }
  size_t wrong = 0, first = 0;
  for (size_t i = 0; i < count; i++) {
    if (memcmp((const char *)got + i * bytes, (const char *)want + i * bytes, bytes) == 0) continue;
    const double a = part(type, got, i), b = part(type, want, i);
    if (!is_conformance && type == KILN_FLOAT32 && isfinite(a) &&
        memcmp((const char *)want + i * bytes, "\xff\xff\xff\xff", bytes) == 0)
      continue;
    const double tolerance = share * (largest + (is_conformance ? fabs(b) : 0));
    if (share > 0 && (isnan(b) ? isnan(a) : isfinite(b) && fabs(a - b) <= tolerance)) continue;
    if (wrong++ == 0) first = i;
  }
  if (wrong == 0) return true;
  fprintf(stderr, "%zu of %zu differ; [%zu] is %.9g and not %.9g; the largest is %.3g", wrong,
          count, first, part(type, got, first), part(type, want, first), largest);
  return false;
}
