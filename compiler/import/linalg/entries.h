// For routines that work on one matrix at a time, of real or complex numbers: its entries and
// blocks at indices that are s32 scalars, and arithmetic that is cheap because it has been scaled.
#ifndef KILN_COMPILER_IMPORT_LINALG_ENTRIES_H_
#define KILN_COMPILER_IMPORT_LINALG_ENTRIES_H_

#include "compiler/hlo/formula.h"

// Inputs and results are matrices. A result that is null is not wanted, and stays so.
typedef void MatrixRoutine(HloBuilder *b, Hlo *input, Hlo **results);
enum { MOST_MATRIX_RESULTS = 3 };
// Takes each matrix of a batch through the routine. The results start as arrays of the right shape.
void for_each_matrix(HloBuilder *b, Hlo *batch, Hlo *results[MOST_MATRIX_RESULTS],
                     MatrixRoutine *routine);

Hlo *index_of(HloBuilder *b, int64_t value);
Hlo *block_at(HloBuilder *b, Hlo *a, Hlo *row, Hlo *column, Dims sizes);
Hlo *entry_at(HloBuilder *b, Hlo *a, Hlo *row, Hlo *column);  // A scalar.
Hlo *entry_of_row(HloBuilder *b, Hlo *row, Hlo *column);
// The block may be a scalar.
Hlo *with_block(HloBuilder *b, Hlo *a, Hlo *block, Hlo *row, Hlo *column);
Hlo *row_of(HloBuilder *b, Hlo *const *scalars, int count);
Hlo *column_of(HloBuilder *b, Hlo *const *scalars, int count);
Hlo *over_all(HloBuilder *b, HloOpcode opcode, Hlo *a);  // Reduces it to a scalar.

static inline bool is_complex(const Hlo *x) { return hlo_type_is(hlo_type(x), HLO_KIND_COMPLEX); }
static inline bool is_double(const Hlo *x) { return hlo_type_component(hlo_type(x)) == HLO_F64; }
static inline HloType complex_type(const Hlo *x) { return is_double(x) ? HLO_C128 : HLO_C64; }
double epsilon_of(const Hlo *x);
double least_normal_of(const Hlo *x);

Hlo *magnitude(HloBuilder *b, Hlo *z);  // |real| + |imaginary|
Hlo *squared_size(HloBuilder *b, Hlo *z);
Hlo *by_real(HloBuilder *b, HloOpcode opcode, Hlo *z, Hlo *x);  // On each part of z.
// z / w, where the square of w neither overflows nor vanishes.
Hlo *moderate_quotient(HloBuilder *b, Hlo *z, Hlo *w);
// The power of two that takes x into [1, 2), or for zero the greatest. x is below that greatest.
Hlo *normaliser(HloBuilder *b, Hlo *x);
Hlo *column_lengths(HloBuilder *b, Hlo *a);  // As a row.

#endif
