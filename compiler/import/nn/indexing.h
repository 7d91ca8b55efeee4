// The usual forms of gather and scatter, over HLO's general ones. Indices are s32 or s64.
#ifndef KILN_COMPILER_IMPORT_NN_INDEXING_H_
#define KILN_COMPILER_IMPORT_NN_INDEXING_H_

#include "compiler/import/sizes/sizes.h"

// Takes along one axis. The first `batch_rank` dimensions are common to x and the indices, which
// are clamped.
Hlo *nn_gather(HloBuilder *b, Hlo *x, Hlo *indices, int axis, int batch_rank);
// The last dimension of `indices` holds coordinates in the leading dimensions of x, likewise
// clamped.
Hlo *nn_gather_nd(HloBuilder *b, Hlo *x, Hlo *indices);

// As the `combine` of a scatter: the update takes the place of what was there.
#define NN_REPLACE HLO_COPY

// The indices are as for nn_gather_nd, but those out of range are skipped. A scalar update goes to
// every place.
Hlo *nn_scatter_nd(HloBuilder *b, HloOpcode combine, Hlo *x, Hlo *indices, Hlo *updates);
// The coordinates are in the `indexed` dimensions of x, and the others are written whole. These are
// the `window_dims` of the updates, whose remaining dimensions are those of the indices.
Hlo *nn_scatter_in_dims(HloBuilder *b, HloOpcode combine, Hlo *x, Hlo *indices, Hlo *updates,
                        Dims indexed, Dims window_dims);
// As nn_scatter_nd, with each index naming a position in the first dimension.
Hlo *nn_scatter_rows(HloBuilder *b, HloOpcode combine, Hlo *x, Hlo *indices, Hlo *updates);

// One more than the greatest of the ids.
SizedLength nn_segment_count(HloBuilder *b, Hlo *ids);

// The one-hot code of each index, as preds along a new axis.
Hlo *nn_is_hot(HloBuilder *b, Hlo *indices, int axis, int64_t classes);
// Reverses the first lengths[i] steps of sequence i, and leaves the rest.
Hlo *nn_reverse_sequences(HloBuilder *b, Hlo *x, Hlo *lengths, int batch_axis, int time_axis);

#endif
