// Questions about instructions, and small constructions, that several passes share.
#ifndef KILN_COMPILER_PASSES_PATTERNS_H_
#define KILN_COMPILER_PASSES_PATTERNS_H_

#include "compiler/hlo/rewrite.h"

// The most padding that a canonical convolution has on a side of its last spatial dimension.
enum { MAX_ROW_PADDING = 8 };

bool dims_all_equal(Dims dims, int64_t value);
bool dims_any_negative(Dims dims);
bool dims_are_identity(Dims dims);          // 0, 1, 2, ...
Dims non_unit_dimensions(Dims sizes);       // The positions of the sizes other than 1.
Dims swap_of_last_two(int rank);            // 0, 1, ..., rank - 1, rank - 2
bool only_adds(const HloPadding *padding);  // It has no negative edge.
bool has_identity_layouts(const HloConvolution *convolution);
// The first instruction, a root tuple apart, that is not elementwise on scalars; or null.
const Hlo *first_non_scalar(const HloComputation *computation);

// A constant, or the broadcast of one.
bool is_broadcast_constant(const Hlo *x);
// The one value that all elements of x are known to have, or null.
const HloLiteral *splat_literal(const Hlo *x);
// These two are false of complex numbers. The second tells 0 from -0 in floats.
bool splat_value(const Hlo *x, double *value);
bool is_splat_of(const Hlo *x, double value);
bool is_same_splat(const Hlo *x, const Hlo *y);

Hlo *without_reshapes(Hlo *x);

// A copy of the instruction's operand list, to be edited and given to hlo_clone.
Hlo **copy_operands(HloBuilder *b, const Hlo *x);

// get-tuple-element, or the element itself if the tuple is a tuple instruction.
Hlo *tuple_element(HloBuilder *b, Hlo *tuple, int index);
// A reduction, and its reducer, give one array by itself and several as a tuple.
Hlo *result_at(HloBuilder *b, Hlo *results, int index);
Hlo *array_or_tuple(HloBuilder *b, Hlo *const *arrays, int count);
// Applies a computation that is elementwise on scalars to whole arrays of those dimensions.
Hlo *apply_to_arrays(HloBuilder *b, const HloComputation *computation, Hlo *const *arguments,
                     Dims dims);
// Replaces get-tuple-element of a tuple instruction. Every rule that returns tuples starts with it.
HloRule forward_tuple_element;

// Changes the entry, and then the callees of the control flow that is left in it, and so on.
// Returns whether any call did change its computation.
typedef bool ComputationChange(HloComputation *computation, const void *context);
bool change_entry_and_control_flow(HloModule *module, ComputationChange *change,
                                   const void *context);

#endif
