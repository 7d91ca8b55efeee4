// Computes any fused expression at an index, for any number of lanes.
//
// It works backwards from the result. An elementwise instruction asks its operands for the same
// index; one that moves elements, such as a slice or a transpose, only changes the index; and a
// parameter loads. Indices stay affine sums on the way, so each load knows whether its lanes are
// adjacent, equal, strided or irregular. Nothing between the loads and the result is stored.
#ifndef KILN_COMPILER_CODEGEN_ELEMENTAL_H_
#define KILN_COMPILER_CODEGEN_ELEMENTAL_H_

#include "compiler/codegen/affine.h"
#include "compiler/hlo/module.h"

struct Index;

typedef struct Emitter {
  const Ir *ir;
  const HloComputation *body;
  const Value *inputs;                        // The address of each parameter.
  const struct WeightLayout *const *layouts;  // Null, or as Kernel.operand_layouts.
  int lanes;         // As many of the body's widest elements as a vector holds.
  bool is_unrolled;  // Every element has code of its own: one lane, no loops and no tasks.
  // What the kernel has computed itself, at the one position where the body reads it.
  const Hlo *known;
  Value known_value;
  // If not null, it sees each element first, and gives either the value or null.
  Value (*intercept)(struct Emitter *e, const Hlo *x, struct Index *index);
  void *context;
  // An estimate of the emitted code's cycles, by which loop nests are compared.
  double cost, frequency;
  bool has_irregular_access;
} Emitter;

// A position in an array. It remembers what was computed there, so it must not outlive the loop or
// branch in which it is first used.
typedef struct Index {
  int rank;
  Affine *at;
  Value *values;
} Index;

Emitter emitter_create(const Ir *ir, const HloComputation *body, const Value *inputs);

Index *index_create(const Emitter *e, int rank);  // All zeros.
int index_lanes(const Index *index);
Affine index_offset(const Emitter *e, const Index *index, const Dims *dims);
// Sets the dimensions from `first` on to the element at that row-major offset in them.
void index_set_from_offset(const Emitter *e, Index *index, const Dims *dims, int first,
                           Affine offset);

// The result has index_lanes(index) lanes.
Value emit_element(Emitter *e, const Hlo *x, Index *index);
Value emit_scalar(Emitter *e, const Hlo *x);

// The element of a canonical dot's operand, 0 or 1, that the result at `index` takes at a depth.
Value emit_dot_factor(Emitter *e, const Hlo *dot, int side, const Index *index, Affine depth);

// A scalar start of a dynamic slice, clamped to [0, most].
Affine emit_slice_start(Emitter *e, const Hlo *start, int64_t most);

// For gather and scatter, at an index of the result or of the updates: one component of the start
// that `indices` holds, and the position within the window.
Value emit_window_start(Emitter *e, const HloIndexing *indexing, const Hlo *indices,
                        const Index *index, int component);
Index *index_in_window(const Emitter *e, const HloIndexing *indexing, int rank, const Index *index);

// The bytes to which the first lane's address is known to be aligned. Only a GPU asks for more than
// an element's alignment, and its wide loads and stores need as much as their size.
int access_alignment(const Emitter *e, HloType type, Value base, const Affine *offset);

// A load has as many lanes as the offset varies over.
Value load_elements(Emitter *e, HloType type, Value base, const Affine *offset);
void store_elements(Emitter *e, HloType type, Value base, const Affine *offset, Value value);

#endif
