// Minizip writes the archive into memory, so that the file can be written whole or not at all.
#include <minizip/zip.h>
#include <string.h>

#include "compiler/import/numpy/npy.h"
#include "compiler/import/numpy/npz.h"
#include "compiler/support/integer.h"

enum { NAME_IS_UTF8 = 1 << 11, MOST_BYTES_IN_A_WRITE = 1 << 30 };

typedef struct Stream {
  Text bytes;
  size_t position;
} Stream;

static void *open_stream(void *stream, const void *name, int mode) {
  (void)name, (void)mode;
  return stream;
}

// It goes back to fill in each member's header.
static uLong write_stream(void *context, void *opened, const void *data, uLong size) {
  (void)context;
  Stream *s = opened;
  const size_t old = (size_t)min_int((int64_t)size, (int64_t)(s->bytes.length - s->position));
  if (old > 0) memcpy(s->bytes.data + s->position, data, old);
  if (old < size) text_append_bytes(&s->bytes, (const char *)data + old, size - old);
  s->position += size;
  return size;
}

static ZPOS64_T tell_stream(void *context, void *opened) {
  (void)context;
  return ((Stream *)opened)->position;
}

static long seek_stream(void *context, void *opened, ZPOS64_T offset, int origin) {
  (void)context;
  Stream *s = opened;
  if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += s->position;
  s->position = origin == ZLIB_FILEFUNC_SEEK_END ? s->bytes.length + offset : offset;
  return 0;
}

static int do_nothing(void *context, void *opened) {
  (void)context, (void)opened;
  return 0;
}

// Not compressed, with 64-bit sizes, and dated at the earliest, as numpy.savez does it.
static bool add_member(zipFile archive, const char *name, Bytes contents) {
  const zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  bool ok = zipOpenNewFileInZip4_64(archive, name, &info, NULL, 0, NULL, 0, NULL, 0, 0, 0, 0, 0, 0,
                                    NULL, 0, 0, NAME_IS_UTF8, true) == ZIP_OK;
  for (size_t done = 0; ok && done < contents.size; done += MOST_BYTES_IN_A_WRITE) {
    const int64_t bytes = min_int((int64_t)(contents.size - done), MOST_BYTES_IN_A_WRITE);
    ok = zipWriteInFileInZip(archive, contents.data + done, (unsigned)bytes) == ZIP_OK;
  }
  return ok && zipCloseFileInZip(archive) == ZIP_OK;
}

Bytes npz_format(Arena *arena, NpzArrays arrays) {
  Stream stream = {.bytes.arena = arena};
  zlib_filefunc64_def calls = {.zopen64_file = open_stream,
                               .zwrite_file = write_stream,
                               .ztell64_file = tell_stream,
                               .zseek64_file = seek_stream,
                               .zclose_file = do_nothing,
                               .zerror_file = do_nothing,
                               .opaque = &stream};
  zipFile archive = checked_allocation(zipOpen2_64("", APPEND_STATUS_CREATE, NULL, &calls));
  bool ok = true;
  for (int i = 0; ok && i < arrays.count; i++) {
    Arena *scratch = arena_create();
    const HloLiteral *value = arrays.at[i].value;
    ok = add_member(archive, arena_printf(scratch, "%s.npy", arrays.at[i].key),
                    npy_format(scratch, &value->shape, value->data));
    arena_destroy(scratch);
  }
  ok = zipClose(archive, NULL) == ZIP_OK && ok;
  // Only a lack of memory can make it fail.
  return (Bytes){checked_allocation(ok ? stream.bytes.data : NULL), stream.bytes.length};
}
