// Tells a file's kind by its contents, to choose its reader or to say what to do with it.
#ifndef KILN_COMPILER_SUPPORT_FILE_KIND_H_
#define KILN_COMPILER_SUPPORT_FILE_KIND_H_

#include "compiler/support/file.h"

typedef struct FileKind {
  const char *name;    // For one of TensorFlow's messages, that message's name.
  const char *advice;  // What the file is, and what to do with it.
  const char *suffix;  // Of a format that kiln reads. Otherwise it is null.
} FileKind;

// Null if the kind is unknown. It is a guess from the first bytes, so a kind without a suffix is no
// reason to refuse a file before trying to read it.
const FileKind *file_kind_guess(Bytes contents);
// Null too for what is no regular file: a pipe can be read only once.
const FileKind *file_kind_at(const char *path);

// Whether a file is in the format that has this suffix. Its name decides only where its contents
// are in none of the formats that kiln reads.
bool file_has_format(const char *path, const char *suffix);

// By its first bytes, which have no control characters.
bool looks_like_text(Bytes contents);

#endif
