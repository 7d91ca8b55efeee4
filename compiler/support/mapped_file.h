// Large inputs are mapped, so that weights go from a model's file to the object with no copy
// between.
#ifndef KILN_COMPILER_SUPPORT_MAPPED_FILE_H_
#define KILN_COMPILER_SUPPORT_MAPPED_FILE_H_

#include <stdint.h>

#include "compiler/support/file.h"

// The contents last as long as the diagnostics' arena. Returns false, with no error, for what
// should be read instead: anything but a regular file of at least 1 MiB and at most `most_bytes`.
bool mapped_file_open(const char *path, int64_t most_bytes, Bytes *contents,
                      Diagnostics *diagnostics);

// Fails if a file that was opened with these diagnostics has been written to since. Nothing that
// was made from the contents can be trusted before this.
bool mapped_files_are_unchanged(Diagnostics *diagnostics);

bool is_in_mapped_file(const void *address);

// Gives back the memory that reading those bytes took. They can still be read. It does nothing to
// bytes that are not in a mapped file.
void mapped_file_evict(const void *data, size_t bytes);

#endif
