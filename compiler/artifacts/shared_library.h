// A model and its runtime as one shared library, behind the calls of runtime/library/library.c.
#ifndef KILN_COMPILER_ARTIFACTS_SHARED_LIBRARY_H_
#define KILN_COMPILER_ARTIFACTS_SHARED_LIBRARY_H_

#include "compiler/codegen/target.h"
#include "compiler/hlo/program.h"

// The archive //runtime:library, for the machine that the compiler was built for.
Bytes shared_library_host_runtime(void);
// Refuses a target that this runtime is not for.
bool shared_library_check_target(const Target *target, Diagnostics *diagnostics);

typedef struct LibraryContents {
  const HloProgram *program;
  const char *entry_point;
  Bytes function_object;
  Bytes runtime;
} LibraryContents;

bool shared_library_write(const Target *target, const LibraryContents *contents, Bytes *library,
                          Diagnostics *diagnostics);

#endif
