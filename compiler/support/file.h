// Whole-file input, and output that is all or nothing.
#ifndef KILN_COMPILER_SUPPORT_FILE_H_
#define KILN_COMPILER_SUPPORT_FILE_H_

#include "compiler/support/diagnostics.h"

typedef struct Bytes {
  const char *data;
  size_t size;
} Bytes;

enum { MAX_FILE_MIB = 4096 };

// The contents are on the heap, because a model is large, and are followed by a zero byte.
bool file_read(const char *path, Bytes *contents, Diagnostics *diagnostics);
void file_free(Bytes *contents);

typedef struct OutputFile {
  const char *path;
  Bytes contents;
} OutputFile;

// Writes every file or, on failure, changes none.
bool file_write_all(const OutputFile *files, int count, Diagnostics *diagnostics);
// The same, but large contents give up their memory as they are written, so that they are not held
// both here and in the system's cache. They are zeros afterwards.
bool file_write_all_and_discard(const OutputFile *files, int count, Diagnostics *diagnostics);

bool path_has_suffix(const char *path, const char *suffix);  // In either case.
bool path_is_directory(const char *path);
// Creates the directory and its missing parents.
bool directory_create(const char *path, Diagnostics *diagnostics);

#endif
