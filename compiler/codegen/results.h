// What a kernel stores: the root of its body, or a scatter's updates.
#ifndef KILN_COMPILER_CODEGEN_RESULTS_H_
#define KILN_COMPILER_CODEGEN_RESULTS_H_

#include "compiler/codegen/elemental.h"

int result_count(const Hlo *root);
const HloShape *result_shape(const Hlo *x, int result);

// Computes the body's results at the index, and stores each in its output.
void emit_results(Emitter *e, Index *index, const Value *outputs);

// The dimensions of a reduce-prefix, with 1 for the one that it runs along.
Dims prefix_rows(const Hlo *prefix);
// As emit_results, for one whole row of a body that holds a reduce-prefix.
void emit_prefix_results(Emitter *e, const Hlo *prefix, const Index *row, const Value *outputs);

// Whether the window of that update lies in the result. If so, `start` is where.
Value emit_scatter_start(Emitter *e, const Hlo *scatter, const Index *update, Index *start);
// Of the result's element that the update goes to.
Affine scatter_offset(const Emitter *e, const Hlo *scatter, const Index *update,
                      const Index *start);
// Combines the update into the result.
void emit_scatter_update(Emitter *e, const Hlo *scatter, Index *update, Value result,
                         const Affine *offset);

#endif
