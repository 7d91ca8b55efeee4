// Integer arithmetic that C lacks.
#ifndef KILN_COMPILER_SUPPORT_INTEGER_H_
#define KILN_COMPILER_SUPPORT_INTEGER_H_

#include <stdint.h>
#include <stdlib.h>

static inline int64_t min_int(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max_int(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t clamp_int(int64_t value, int64_t low, int64_t high) {
  return min_int(max_int(value, low), high);
}

// The divisor is positive; the dividend may have either sign.
static inline int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static inline int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0); }
static inline int64_t round_up(int64_t value, int64_t step) { return ceil_div(value, step) * step; }

static inline int64_t greatest_common_divisor(int64_t a, int64_t b) {
  while (b != 0) {
    const int64_t remainder = a % b;
    a = b;
    b = remainder;
  }
  return llabs(a);
}

#endif
