// The bytes of the archive //runtime:library.
#ifndef KILN_COMPILER_LINK_RUNTIME_ARCHIVE_H_
#define KILN_COMPILER_LINK_RUNTIME_ARCHIVE_H_

#include <stddef.h>

extern const unsigned char RUNTIME_ARCHIVE[];
extern const size_t RUNTIME_ARCHIVE_BYTES;

#endif
