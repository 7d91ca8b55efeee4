// Static shapes. Arrays are always row-major.
#ifndef KILN_COMPILER_HLO_SHAPE_H_
#define KILN_COMPILER_HLO_SHAPE_H_

#include "compiler/hlo/type.h"
#include "compiler/support/text.h"

// Far above any real model, and low enough that sums of sizes, offsets and bytes cannot overflow.
#define HLO_MAX_ELEMENTS ((int64_t)1 << 40)

enum { HLO_MAX_RANK = 12 };

// One integer a dimension, passed by value: sizes, indices, strides or dimension numbers.
// Growing past HLO_MAX_RANK sets `overflowed`, which the builder turns into an error.
typedef struct Dims {
  int count;
  bool overflowed;
  int64_t at[HLO_MAX_RANK];
} Dims;

#define DIMS(...) \
  ((Dims){.count = sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), .at = {__VA_ARGS__}})
#define NO_DIMS ((Dims){.count = 0})

void dims_push(Dims *dims, int64_t value);
Dims dims_filled(int count, int64_t value);
Dims dims_range(int begin, int end);  // begin, begin + 1, ..., end - 1
Dims dims_concat(Dims a, Dims b);
Dims dims_slice(Dims dims, int begin, int end);  // The bounds are clamped to the list.
Dims dims_insert(Dims dims, int position, int64_t value);
Dims dims_erase(Dims dims, int position);
Dims dims_select(Dims dims, Dims positions);     // result[i] = dims[positions[i]]
Dims dims_complement(int rank, Dims positions);  // Those of 0..rank-1 not listed, ascending.
Dims dims_inverse(Dims permutation);
Dims dims_strides(Dims sizes);            // Row-major, in elements.
int dims_find(Dims dims, int64_t value);  // Its position, or -1.
int64_t dims_product(Dims dims);
bool dims_equal(Dims a, Dims b);
// Steps a row-major index through `sizes`. Returns false, with the index zeroed, after the last.
bool dims_next_index(Dims *index, const Dims *sizes);
const char *dims_string(Arena *arena, Dims dims);  // [2,3]
bool dims_are_valid_sizes(Dims dims);  // None is negative, and an array of them is not too large.
bool dims_parse_sizes(const char *text, Dims *dims);  // "2,3", or "" for a scalar's.

typedef struct HloShape {
  HloType type;
  Dims dims;
  int element_count;  // Of a tuple.
  const struct HloShape *elements;
} HloShape;

HloShape hlo_array_shape(HloType type, Dims dims);
HloShape hlo_tuple_shape(Arena *arena, const HloShape *elements, int count);  // Copies them.
bool hlo_shape_equal(const HloShape *a, const HloShape *b);
int64_t hlo_array_bytes(const HloShape *shape);
// The one size function: an array's data, or a tuple's table of pointers on the target.
int64_t hlo_shape_bytes(const HloShape *shape, int pointer_bytes);
// f32[2,3], or f32[2,3]{1,0} with its layout.
void hlo_shape_print(Text *text, const HloShape *shape, bool with_layout);
const char *hlo_shape_string(Arena *arena, const HloShape *shape);  // Without layout.
// With two dots before each dimension whose entry in `varies`, which may be empty, is not 0.
const char *hlo_bounded_shape_string(Arena *arena, const HloShape *shape, Dims varies);

#endif
