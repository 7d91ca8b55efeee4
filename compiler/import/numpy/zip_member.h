// The contents of one member of a zip archive, as PKWARE's APPNOTE lays it out.
//
// Minizip only finds the members. Its version 1.1, which is Debian's, misreads the 64-bit sizes and
// offsets that NumPy writes from 2 GiB on, and no version can leave a member in a mapped file.
#ifndef KILN_COMPILER_IMPORT_NUMPY_ZIP_MEMBER_H_
#define KILN_COMPILER_IMPORT_NUMPY_ZIP_MEMBER_H_

#include <stdint.h>

#include "compiler/support/file.h"

typedef struct ZipMember {
  Bytes name;
  Bytes contents;  // In the archive, unless they were compressed.
  char *expanded;  // Their memory in that case. The caller frees it, even after a failure.
} ZipMember;

// The offset is that of its header in the central directory. Fails if it is damaged.
bool zip_member_read(Bytes archive, uint64_t entry_offset, ZipMember *member);

#endif
