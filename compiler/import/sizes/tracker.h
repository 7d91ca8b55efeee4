// What the files of this folder share.
#ifndef KILN_COMPILER_IMPORT_SIZES_TRACKER_H_
#define KILN_COMPILER_IMPORT_SIZES_TRACKER_H_

#include "compiler/hlo/function.h"
#include "compiler/import/sizes/analysis.h"
#include "compiler/import/sizes/sizes.h"
#include "runtime/abi.h"

// A size that may be greater than this needs a flag.
enum { MOST_INFERRED_SIZE = 1 << 28 };

typedef struct BoundFlag {
  const char *name;
  int64_t bound;
  bool is_used;
} BoundFlag;

typedef enum SamePadding { NOT_SAME, SAME_ODD_AFTER, SAME_ODD_BEFORE } SamePadding;

typedef struct Tracker {
  HloSizeRules rules;  // First, so that the module's pointer to them finds the rest.
  Arena *arena;
  HloFunction *function;
  ImportConstants *constants;
  SizeAnalysis *analysis;
  VECTOR(BoundFlag) bounds;
  HloVector given;   // The size for each of the function's given_sizes.
  Map starts_empty;  // The names of those that start at 0, and not at their bounds.
  bool may_compute, has_checks, takes_input_values;
  int result_sizes;
  // Of the current op:
  const char *tensor, *node;
  SamePadding padding;
  HloVector inputs;
} Tracker;

static inline Tracker *tracker_of(const HloBuilder *b) {
  return (Tracker *)b->computation->module->size_rules;
}

static inline Hlo *size_constant(HloBuilder *b, int64_t value) {
  return hlo_scalar_int(b, HLO_S64, value);
}

static inline HloSizes sizes_of(const Hlo *x) { return x->sizes ? *x->sizes : (HloSizes){0}; }

static inline Interval size_range(HloBuilder *b, Hlo *size) {
  return analysis_range(tracker_of(b)->analysis, b, size);
}

static inline bool are_same_size(HloBuilder *b, Hlo *x, Hlo *y) {
  return x == y || analysis_finds_equal(tracker_of(b)->analysis, b, x, y);
}

static inline bool size_is(HloBuilder *b, Hlo *size, int64_t value) {
  const Interval range = size_range(b, size);
  return range.low == (double)value && range.high == (double)value;
}

// In sizes.c.
Hlo *with_sizes(HloBuilder *b, Hlo *x, const HloSizes *sizes);
void move_size(HloSizes *to, int64_t dimension, const HloSizes *from, int64_t source);
// Pads or cuts a dimension of x, which loses its size.
Hlo *with_capacity(HloBuilder *b, Hlo *x, int64_t dimension, int64_t capacity);
// For a size that follows from others. It ignores --bound, and a negative size fails the run.
SizedLength derived_length(HloBuilder *b, Hlo *size);
// What --bound says of the current op, or -1.
int64_t flagged_bound(const HloBuilder *b);
// Whether the dimension is one of an input of the current op, and not of a formula's own array.
bool is_models_own(const Tracker *t, const Hlo *x, int dimension);
const char *bound_advice(const HloBuilder *b, const Hlo *size);  // The size may be null.
Hlo *at_least(HloBuilder *b, Hlo *size, int64_t least);
// Element i of the result is the one at first + i * step. Outside x, it holds anything.
Hlo *take_evenly(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *first, int64_t step,
                 SizedLength length);

// In checks.c. A check is a call that passes its first operand on, so it lasts as long as that.
Hlo *fault_unless(HloBuilder *b, Hlo *holds, KilnSizeFault fault);  // Null if it always holds.
Hlo *checked(HloBuilder *b, Hlo *x, Hlo *fault);                    // The fault may be null.
Hlo *given_size(HloBuilder *b, int number);                         // An s32 scalar.
// Copies a computation in, without checks, and raises `*fault` to each one's fault. Given sizes
// come from `state`, which is laid out as runtime/abi.h says.
Hlo *inline_checked(HloBuilder *b, const HloComputation *computation, Hlo *const *arguments,
                    Hlo *state, Hlo **fault);

// In rules.c, rules_indexing.c and rules_window.c.
typedef Hlo *SizeRule(HloBuilder *b, const Hlo *prototype, Hlo **operands);
Hlo *build_sized(HloBuilder *b, const Hlo *prototype);
void align_sized(HloBuilder *b, Hlo **operands, int count);
Hlo *build_with_sizes(HloBuilder *b, const Hlo *prototype, Hlo **operands, const HloSizes *sizes);
Hlo *refuse_sized(HloBuilder *b, const Hlo *x, int64_t dimension);
SizeRule size_gather, size_scatter, size_dynamic_slice, size_dynamic_update, size_concatenate;
SizeRule size_reshape, size_convolution, size_reduce_window;

#endif
