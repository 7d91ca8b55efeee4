// Shorthands for writing formulas with the builder.
#ifndef KILN_COMPILER_HLO_FORMULA_H_
#define KILN_COMPILER_HLO_FORMULA_H_

#include "compiler/hlo/builder.h"

Hlo *hlo_widen(HloBuilder *b, Hlo *x);  // f16 and bf16 become f32.
Hlo *hlo_scale(HloBuilder *b, Hlo *x, double factor);
Hlo *hlo_offset(HloBuilder *b, Hlo *x, double term);
Hlo *hlo_square(HloBuilder *b, Hlo *x);
Hlo *hlo_reciprocal(HloBuilder *b, Hlo *x);
Hlo *hlo_compare_to(HloBuilder *b, HloDirection direction, Hlo *x, double bound);
Hlo *hlo_keep_where(HloBuilder *b, Hlo *predicate, Hlo *x);       // Zero elsewhere.
Hlo *hlo_scalar_like(HloBuilder *b, const Hlo *x, double value);  // In the type of x.
Hlo *hlo_one_minus(HloBuilder *b, Hlo *x);
Hlo *hlo_is_nan(HloBuilder *b, Hlo *x);
Hlo *hlo_is_infinite(HloBuilder *b, Hlo *x);
Hlo *hlo_is_whole(HloBuilder *b, Hlo *x);
Hlo *hlo_except(HloBuilder *b, Hlo *x, Hlo *predicate, double value);  // x, or there `value`.
Hlo *hlo_negate_where(HloBuilder *b, Hlo *x, Hlo *predicate);
Hlo *hlo_copy_sign(HloBuilder *b, Hlo *x, Hlo *sign);  // Also that of a zero.
Hlo *hlo_flip_sign(HloBuilder *b, Hlo *x, Hlo *sign);  // x times copy_sign(1, sign).

// For integers, which a double may not hold, and for the bits of floats.
Hlo *hlo_binary_int(HloBuilder *b, HloOpcode opcode, Hlo *x, int64_t y);
Hlo *hlo_bits(HloBuilder *b, Hlo *x, HloKind kind);  // As integers of the same width.
int hlo_fraction_bits(HloType type);

// These also take a real x.
Hlo *hlo_real(HloBuilder *b, Hlo *x);
Hlo *hlo_imag(HloBuilder *b, Hlo *x);
Hlo *hlo_conjugate(HloBuilder *b, Hlo *x);

// Matrices are the last two dimensions. Any others are a batch.
Dims hlo_matrix_dims(const Hlo *batch_of, int64_t rows, int64_t columns);
Hlo *hlo_matrix_transpose(HloBuilder *b, Hlo *a);
Hlo *hlo_adjoint(HloBuilder *b, Hlo *a);
Hlo *hlo_row_numbers(HloBuilder *b, const Hlo *a);  // s32, in the dimensions of a.
Hlo *hlo_column_numbers(HloBuilder *b, const Hlo *a);
// Keeps the elements whose row compares so with their column: HLO_GE is the lower triangle.
Hlo *hlo_matrix_part(HloBuilder *b, HloDirection direction, Hlo *a);
Hlo *hlo_identity_matrix(HloBuilder *b, HloType type, Dims dims);
// These keep the rank: a row is [..., 1, n] and a column [..., m, 1], so both broadcast against a.
Hlo *hlo_matrix_row(HloBuilder *b, Hlo *a, Hlo *index);
Hlo *hlo_matrix_column(HloBuilder *b, Hlo *a, Hlo *index);
Hlo *hlo_matrix_columns(HloBuilder *b, Hlo *a, int64_t begin, int64_t end);
Hlo *hlo_reduce_to_row(HloBuilder *b, HloOpcode opcode, Hlo *a);
Hlo *hlo_reduce_to_column(HloBuilder *b, HloOpcode opcode, Hlo *a);
Hlo *hlo_diagonal_row(HloBuilder *b, Hlo *a);

#endif
