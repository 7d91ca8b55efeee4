// NumPy's .npy files.
#ifndef KILN_COMPILER_IMPORT_NUMPY_NPY_H_
#define KILN_COMPILER_IMPORT_NUMPY_NPY_H_

#include "compiler/hlo/literal.h"
#include "compiler/support/file.h"

// Returns a row-major literal that the arena releases, or null with an error. It shares the data of
// a mapped file.
HloLiteral *npy_parse(Arena *arena, const char *path, Bytes file, Diagnostics *diagnostics);

Bytes npy_format(Arena *arena, const HloShape *shape, const void *data);

#endif
