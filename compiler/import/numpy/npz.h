// NumPy's .npz files, which are zip archives of .npy files.
#ifndef KILN_COMPILER_IMPORT_NUMPY_NPZ_H_
#define KILN_COMPILER_IMPORT_NUMPY_NPZ_H_

#include "compiler/hlo/literal.h"
#include "compiler/support/file.h"

typedef struct NpzArray {
  const char *key;
  HloLiteral *value;    // Null if it is not an array of numbers.
  const char *problem;  // The message for that case.
} NpzArray;

typedef VECTOR(NpzArray) NpzArrays;

// The arena releases the arrays. Those of a large archive that is not compressed stay in its
// mapping.
bool npz_read(Arena *arena, const char *path, NpzArrays *arrays, Diagnostics *diagnostics);

// The keys are distinct UTF-8, of at most NPZ_LONGEST_KEY bytes. The same arrays give the same
// bytes.
enum { NPZ_LONGEST_KEY = 4096 };
Bytes npz_format(Arena *arena, NpzArrays arrays);

#endif
