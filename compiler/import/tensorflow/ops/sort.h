// nn/ranking.h, for an op.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_OPS_SORT_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_OPS_SORT_H_

#include "compiler/import/nn/ranking.h"

#define tf_ascending_order(op, ...) nn_ascending_order((op)->builder, __VA_ARGS__)
#define tf_take_in_rows(op, ...) nn_take_in_rows((op)->builder, __VA_ARGS__)
#define tf_search_sorted(op, ...) nn_search_sorted((op)->builder, __VA_ARGS__)

#endif
