// Where an operation came from in the program that was traced.
#ifndef KILN_COMPILER_IMPORT_MLIR_LOCATION_H_
#define KILN_COMPILER_IMPORT_MLIR_LOCATION_H_

#include <stdint.h>

#include "compiler/support/vector.h"

// A node of MLIR's tree of locations. Any part may be null, and a zeroed one is unknown. A damaged
// file may make a cycle of them.
typedef struct MlirLocation {
  const char *name;  // "jit(f)/mul", a Python function's, or an argument's.
  const char *file;
  int64_t line;
  const struct MlirLocation *inner;  // What a name wraps, a call site's callee, or the first fused.
  const struct MlirLocation *outer;  // A call site's caller, or the rest of those fused.
} MlirLocation;

typedef VECTOR(const MlirLocation *) MlirFrames;

// The outermost name, or null. The location may be null.
const char *mlir_location_name(const MlirLocation *location);
// The nodes that have a file, from the innermost frame outwards. The location may be null.
MlirFrames mlir_location_frames(Arena *arena, const MlirLocation *location);

#endif
