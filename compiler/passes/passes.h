// Every pass, in the order that pipeline.c first runs it. Each is in the file of its name,
// or of the pass that it varies.
#ifndef KILN_COMPILER_PASSES_PASSES_H_
#define KILN_COMPILER_PASSES_PASSES_H_

#include "compiler/passes/pipeline.h"

HloPass inline_calls;            // And copies, and fusions that the input came with.
DevicePass find_narrow_factors;  // For narrow_float_products, before anything widens them.

// From floats between dequantise and quantise to integer layers. Folding would hide the weights'
// levels, so these come first.
HloPass sink_dequantisation;
DevicePass requantise_in_integers;
HloPass fold_zero_points;

// Expansions: each removes opcodes that later passes need not know.
DevicePass expand_top_k;  // Before anything rewrites its keys.
HloPass prepare_narrow_weights;
HloPass expand_quantisation;
DevicePass expand_linear_algebra;
DevicePass split_fft;  // Leaves tiny transforms to the next.
HloPass expand_fft;
HloPass expand_complex;  // Afterwards, complex values are only moved, made and taken apart.
HloPass expand_map;
HloPass expand_batch_norm;
HloPass expand_select_and_scatter;
HloPass widen_narrow_sums;  // Before any of them is folded.

// Afterwards, the callees of while and conditional each have one caller, and take and return flat
// tuples. Their operands and roots are tuple instructions, and so are the roots of the entry and of
// variadic reducers. Any other tuple is read only by get-tuple-element.
HloPass flatten_tuples;

// Optimisations, repeated until nothing changes. They need flat tuples, and keep the canonical
// forms that check_canonical describes.
HloPass simplify;
HloPass fold_constants;
HloPass eliminate_common_subexpressions;
HloPass fold_scales;
HloPass simplify_conditionals;
HloPass simplify_loops;
HloPass hoist_loop_invariants;
HloPass eliminate_dead_code;

HloPass update_stacks_in_place;
HloPass multiply_before_gathering;
HloPass recognise_layers;  // Needs simplified arithmetic.

// Canonical forms: the few shapes of each operation that a back end implements.
HloPass find_prefix_reductions;  // Needs folded constants.
DevicePass expand_prefix_reductions;
DevicePass group_queries;  // `simplify` would undo it, so canonicalize_dots comes next.
HloPass canonicalize_dots;
HloPass canonicalize_convolutions;
HloPass assign_layouts;  // Needs canonical dots and convolutions.
HloPass canonicalize_padding;
HloPass widen_long_sums;
HloPass split_wide_concatenations;
DevicePass check_canonical;

DevicePass batch_sequence_products;  // Needs canonical dots.
HloPass tie_tables;                  // Needs canonical dots, as the next two do.
HloPass narrow_weights;
DevicePass quantise_inputs;
DevicePass settle_narrow_weights;  // Optimisations would undo it.
DevicePass rescale_in_floats;
DevicePass rescale_in_words;
DevicePass narrow_integer_products;  // Needs canonical forms and folded constants.
DevicePass narrow_float_products;    // So does this.
DevicePass fuse_attention;           // Only other fusing passes may follow it.
DevicePass group_rows;
DevicePass fuse_instructions;
HloPass limit_kernels;  // Needs fusions.
DevicePass fuse_top_k;
DevicePass chain_contractions;  // Needs fusions.

// A GPU's own. hlo/library_call.h says what they leave to its libraries.
DevicePass turn_loop_weights;  // For fuse_loops, once they are folded or hoisted.
DevicePass fuse_loops;
HloPass expand_batch_norm_beyond_cudnn;  // Needs folded constants.
DevicePass split_long_dots;              // Needs canonical dots, and leaves others.
DevicePass prepare_gpu_contractions;     // `simplify` would undo it.

#endif
