// Tensor values. They live on the heap and are reference-counted, so that weights are freed as
// soon as nothing needs them. A splat is never a literal: it is the broadcast of a scalar.
//
// Large floating-point weights stay in the model's mapped file, where they may not be aligned. So
// read `data` with memcpy, as UnalignedFloat or through the getters, or call hlo_literal_align.
#ifndef KILN_COMPILER_HLO_LITERAL_H_
#define KILN_COMPILER_HLO_LITERAL_H_

#include "compiler/hlo/shape.h"

typedef float UnalignedFloat __attribute__((aligned(1)));

typedef struct HloLiteral {
  HloShape shape;
  void *data;                    // Of an array. Not to be changed once the literal is shared.
  struct HloLiteral **elements;  // Of a tuple.
  struct HloLiteral *owner;      // Of a view: the literal whose data it points into.
  int references;
  bool is_mapped;
} HloLiteral;

// Each of these returns one reference, which the caller owns.
HloLiteral *hlo_literal_new(HloType type, Dims dims);  // Zeroed.
HloLiteral *hlo_literal_from(HloType type, Dims dims, const void *data);
// The same, but shares data that is in a mapped file.
HloLiteral *hlo_literal_from_input(HloType type, Dims dims, const void *data);
HloLiteral *hlo_literal_view(HloLiteral *literal, Dims dims);  // A reshape that shares the data.
HloLiteral *hlo_literal_tuple(HloLiteral *const *elements, int count);  // Takes their references.
HloLiteral *hlo_literal_retain(HloLiteral *literal);

// Moves the data to the heap if it is not aligned to its elements.
void hlo_literal_align(HloLiteral *literal);

void hlo_literal_release(HloLiteral *literal);  // Accepts null.
// Hands the caller's reference to the arena, and returns the literal.
HloLiteral *hlo_literal_release_with(Arena *arena, HloLiteral *literal);

// Elements by row-major position, converted as by HLO's convert. Complex: the real part.
double hlo_literal_get_double(const HloLiteral *literal, int64_t position);
int64_t hlo_literal_get_int(const HloLiteral *literal, int64_t position);
void hlo_literal_set_double(HloLiteral *literal, int64_t position, double value);
void hlo_literal_set_int(HloLiteral *literal, int64_t position, int64_t value);

bool hlo_literal_equal(const HloLiteral *a, const HloLiteral *b);  // Bit for bit.
bool hlo_literal_is_uniform(const HloLiteral *literal);  // Not empty, and all elements alike.

#endif
