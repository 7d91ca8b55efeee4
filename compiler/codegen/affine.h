// Indices as sums, so that the emitter knows how an address changes from lane to lane.
#ifndef KILN_COMPILER_CODEGEN_AFFINE_H_
#define KILN_COMPILER_CODEGEN_AFFINE_H_

#include "compiler/codegen/ir.h"

// A run-time value of the index type that is known to lie in [least, most].
typedef struct AffineTerm {
  Value value;
  int64_t least, most;
  int64_t factor;
} AffineTerm;

enum { AFFINE_MAX_TERMS = 8 };

// constant + lane_pitch * lane + the sum of the terms
typedef struct Affine {
  int64_t constant;
  int64_t lane_pitch;
  int lane_count;  // Where lane_pitch is not 0.
  int term_count;
  AffineTerm terms[AFFINE_MAX_TERMS];
} Affine;

Affine affine_constant(int64_t value);
Affine affine_variable(Value value, int64_t limit);  // In [0, limit).
Affine affine_lanes(int lanes);                      // 0, 1, ..., lanes - 1

// a + factor * b
Affine affine_add(const Ir *ir, Affine a, int64_t factor, Affine b);
// a * factor + constant
Affine affine_scale(const Ir *ir, Affine a, int64_t factor, int64_t constant);
// Rounds down. Emits a division only for the part that the ranges leave open.
Affine affine_divide(const Ir *ir, Affine a, int64_t divisor);

// Takes the last digit, in base `size`, off a number that is not negative.
Affine affine_take_digit(const Ir *ir, Value *number, int64_t size);

// The greatest power of two, up to `most`, that is known to divide a regular index's first lane.
int64_t affine_alignment(const Affine *a, int64_t most);

// No lane is ever greater.
int64_t affine_most(const Affine *a);
// 1 if every lane is the same.
int affine_lane_count(const Affine *a);
// Whether lanes differ by anything but lane_pitch.
bool affine_is_irregular(const Affine *a);
Value affine_value(const Ir *ir, const Affine *a);
// Of a regular index.
Value affine_first_lane(const Ir *ir, Affine a);

#endif
