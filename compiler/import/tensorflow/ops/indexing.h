// nn/indexing.h, for an op.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_OPS_INDEXING_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_OPS_INDEXING_H_

#include "compiler/import/nn/indexing.h"

#define SCATTER_REPLACE NN_REPLACE
#define tf_batched_gather(op, ...) nn_gather((op)->builder, __VA_ARGS__)
#define tf_scatter_nd(op, ...) nn_scatter_nd((op)->builder, __VA_ARGS__)
#define tf_scatter_rows(op, ...) nn_scatter_rows((op)->builder, __VA_ARGS__)

#endif
