// What an importer does around each op. An op is given sized inputs only if it is listed, since the
// builder cannot see a lowering take a capacity for a size.
#ifndef KILN_COMPILER_IMPORT_SIZES_OP_H_
#define KILN_COMPILER_IMPORT_SIZES_OP_H_

#include "compiler/import/sizes/sizes.h"

// The names by which --bound knows an op: its first output's, and its own.
typedef struct SizedNames {
  const char *tensor, *node;
} SizedNames;

// Returns the earlier names, which must be put back when the op is done.
SizedNames sized_name_op(const HloBuilder *b, SizedNames names);

// Each list has ops' types, with a space after each.
typedef struct SizedOps {
  const char *elementwise;  // The outputs have the sizes that the inputs broadcast to.
  const char *followed;     // The lowering is right for any sizes that the builder accepts.
  // Each row of the outputs comes from that row of some inputs: the first, the first two, or all
  // but the first. Only the number of rows may vary.
  const char *by_rows, *by_pairs_of_rows, *by_regions;
} SizedOps;

bool sized_is_listed(const char *list, const char *type);

typedef struct SizedOp {
  enum { SIZED_FOLLOWED, SIZED_ELEMENTWISE, SIZED_BY_ROWS } kind;
  Hlo **inputs;
  int count;
  SizedLength rows;
} SizedOp;

// Fails for an op that is not listed. It may replace some of the inputs, which may be null.
SizedOp sized_enter_op(HloBuilder *b, const SizedOps *ops, const char *type, Hlo **inputs,
                       int count);
// Gives an output its sizes.
Hlo *sized_leave_op(HloBuilder *b, const SizedOp *op, Hlo *output);

#endif
