// Complex numbers as a vector of real parts and one of imaginary parts, for Fourier transforms.
//
// Each lane is a column of some array. Their order is the one that shuffles within 16 bytes give
// when they part neighbouring numbers: with 8 lanes of f32, the columns 0 1 4 5 2 3 6 7. Where
// there are fewer columns than lanes, spare lanes repeat the last column and are never stored.
#ifndef KILN_COMPILER_CODEGEN_CPU_COMPLEX_VECTORS_H_
#define KILN_COMPILER_CODEGEN_CPU_COMPLEX_VECTORS_H_

#include "compiler/codegen/ir.h"
#include "compiler/hlo/fft_step.h"

enum { MOST_COMPLEX_LANES = 16 };

typedef struct ComplexLanes {
  const Ir *ir;
  HloType type;  // Of the parts.
  int count;     // A power of two.
} ComplexLanes;

typedef struct ComplexVector {
  Value real, imag;
} ComplexVector;

// No more than a register holds, or than those columns need.
ComplexLanes complex_lanes(const Ir *ir, HloType type, int64_t columns);

ComplexVector complex_add(const Ir *ir, ComplexVector a, ComplexVector b);
ComplexVector complex_subtract(const Ir *ir, ComplexVector a, ComplexVector b);
ComplexVector complex_multiply(const Ir *ir, ComplexVector a, ComplexVector b);
ComplexVector complex_scale(const Ir *ir, ComplexVector a, double factor);
// a * factor + sum, for a real factor. The sum's parts may be null.
ComplexVector complex_scale_add(const Ir *ir, ComplexVector a, Value factor, ComplexVector sum);
ComplexVector complex_conjugate(const Ir *ir, ComplexVector a);
ComplexVector complex_times_minus_i(const Ir *ir, ComplexVector a);

// The address of a number in an array of complex numbers.
Value complex_offset(const ComplexLanes *v, Value array, Value position);

// Neighbouring numbers of an array, from an address upwards, or downwards if `count` is negative.
ComplexVector load_columns(const ComplexLanes *v, Value first, int count);
void store_columns(const ComplexLanes *v, Value first, int count, ComplexVector x);

// `count` rows of an array, whose neighbouring numbers go to different vectors.
typedef struct ComplexRows {
  Value first;
  int64_t pitch;  // In parts.
  int count;
} ComplexRows;

// The most numbers of each row that the next two take.
int turned_points(const ComplexLanes *v);
void load_rows(const ComplexLanes *v, ComplexRows rows, ComplexVector *points, int count);
void store_rows(const ComplexLanes *v, ComplexRows rows, const ComplexVector *points, int count);

// An array of whole vectors, on the stack or in a table.
Value complex_vector_slot(const ComplexLanes *v, int64_t count);
ComplexVector load_complex_vector(const ComplexLanes *v, Value vectors, Value position);
void store_complex_vector(const ComplexLanes *v, Value vectors, Value position, ComplexVector x);

// The same number in every lane.
ComplexVector load_complex_splat(const ComplexLanes *v, Value array, Value position);

int column_of_lane(const ComplexLanes *v, int lane);

#endif
