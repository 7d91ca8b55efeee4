// Arrays whose sizes are known only at run time.
//
// Such a dimension has a capacity, which is what the instruction's shape says, and a size, which is
// an s64 scalar. The elements past the size hold anything. While a model is imported, the builder
// follows sizes from operands to results, hides the spare elements from whatever would combine them
// with real ones, and fails where it has no rule. So a formula needs no change, unless it turns a
// dimension into a number or makes an array from dimensions alone.
//
// - A dimension that varies has a capacity of at least 2, so it never looks like one to broadcast.
// - A size is from 0 to its capacity, even in a run that fails.
// - No sized array is in a tuple: see forms.h.
#ifndef KILN_COMPILER_IMPORT_SIZES_SIZES_H_
#define KILN_COMPILER_IMPORT_SIZES_SIZES_H_

#include "compiler/hlo/builder.h"

// Null if the dimension is fixed, or does not exist. A negative one counts from the end.
Hlo *sized_dimension(const Hlo *x, int64_t dimension);
// The same, but a constant for a fixed one.
Hlo *sized_size(HloBuilder *b, const Hlo *x, int64_t dimension);
// The product of the sizes along those axes.
Hlo *sized_count(HloBuilder *b, const Hlo *x, Dims axes);
// That product, in the type and dimensions of `like`.
Hlo *sized_count_like(HloBuilder *b, const Hlo *like, const Hlo *x, Dims axes);
bool sized_along_any(const Hlo *x, Dims axes);
// As hlo_shape_string, with two dots before each capacity: f32[1,..512].
const char *sized_shape_string(Arena *arena, const Hlo *x);

// The whole capacity as a plain array: of every dimension, or of one.
Hlo *sized_bare(HloBuilder *b, Hlo *x);
Hlo *sized_forget(HloBuilder *b, Hlo *x, int64_t dimension);
// The reverse, for a size that a dimension of this capacity had. Null changes nothing.
Hlo *sized_attach(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *size);
Hlo *sized_like(HloBuilder *b, Hlo *x, const Hlo *like);
// As sized_attach, for a softmax: its spare elements are zeros unless it has no real ones.
Hlo *sized_attach_to_weights(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *size);

// Puts a scalar in the spare elements: along one dimension, or all. The sizes stay.
Hlo *sized_fill_past(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *value);
Hlo *sized_fill_all(HloBuilder *b, Hlo *x, Hlo *value);

// Gives two dimensions one capacity and one size. The run fails if their sizes differ.
void sized_match(HloBuilder *b, Hlo **x, int x_dimension, Hlo **y, int y_dimension);

// The length of a new dimension.
typedef struct SizedLength {
  int64_t capacity;
  Hlo *size;   // Null if it is always the capacity.
  Hlo *fault;  // Null, or an s32 scalar that says why the run fails.
} SizedLength;

// From an integer with one element. Its bound is inferred, or is what --bound gives for the current
// op. Without either it fails, naming that flag.
SizedLength sized_length(HloBuilder *b, Hlo *value);
// The most that an integer can be, for one that is clamped.
int64_t sized_greatest(HloBuilder *b, Hlo *value);
// Only the bound of sized_length. The value may be null, if nothing is known of it.
int64_t sized_bound(HloBuilder *b, Hlo *value);
// As sized_length, for a count of the elements along a dimension of x, which cannot be more than it
// has.
SizedLength sized_length_within(HloBuilder *b, Hlo *value, const Hlo *x, int64_t dimension);
// The run fails if x is shorter than that along the dimension.
Hlo *sized_require_at_least(HloBuilder *b, Hlo *x, int64_t dimension, SizedLength length);
// Cuts or extends a dimension to that length. What it adds holds anything.
Hlo *sized_cut(HloBuilder *b, Hlo *x, int64_t dimension, SizedLength length);
// The first `count` along a dimension, for a count that never exceeds the capacity.
Hlo *sized_prefix(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *count);
// The same for a formula's own array, to which --bound does not apply.
Hlo *sized_first(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *count);

// Whether this import lets operands that decide a shape depend on data. The first attempt does not,
// since unrolling a loop may give them constant values.
bool sized_may_be_computed(const HloBuilder *b);
// Says that the current op's windows have SAME padding, which depends on the sizes.
void sized_note_same_padding(HloBuilder *b, bool odd_goes_before);
// Moves the padding of a window over all of x's dimensions into x.
Hlo *sized_pad_for_window(HloBuilder *b, Hlo *x, Hlo *value, HloWindow *window);

// As hlo_for, but it stops after `size` trips unless that is null. The state loses its sizes.
void sized_for(HloBuilder *b, int64_t trips, Hlo *size, Hlo **state, int count, HloLoopBody *body,
               const void *context);

#endif
