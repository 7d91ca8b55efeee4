// The tables of Fourier transforms, as constants of the module. Equal ones are stored once. Roots
// are those of hlo/fft_step.h, rounded once.
#ifndef KILN_COMPILER_CODEGEN_CPU_FFT_TABLES_H_
#define KILN_COMPILER_CODEGEN_CPU_FFT_TABLES_H_

#include "compiler/codegen/cpu/complex_vectors.h"

// Of u16.
Value table_of_positions(const Ir *ir, const uint16_t *positions, int count);

// Numbers, where [i][j] is the root to the power i j.
Value table_of_products(const ComplexLanes *v, int64_t order, int64_t rows, int64_t columns);

// Vectors, where lane c of [k] is the root to the power k times c's column. It starts at `first`.
Value table_of_lane_powers(const ComplexLanes *v, int64_t order, int64_t first, int64_t count);

// Any power of a root below a bound, from tables with about the bound's square root of entries.
typedef struct RootPowers {
  Value coarse;
  Value fine;  // Each less 1, which keeps more of its bits. Null if the coarse table has all.
  int fine_bits;
} RootPowers;

RootPowers root_powers(const ComplexLanes *v, int64_t order, int64_t bound);
ComplexVector load_root_power(const ComplexLanes *v, const RootPowers *powers, Value power);

#endif
