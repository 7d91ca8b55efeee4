#include "compiler/import/numpy/npz.h"

#include <errno.h>
#include <minizip/unzip.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/import/numpy/npy.h"
#include "compiler/support/integer.h"
#include "compiler/support/mapped_file.h"

enum { LEAST_READ_BYTES = 1 << 16, MOST_READ_BYTES = 1 << 28 };

// The buffer grows with what is really there, since a damaged archive may state any size.
static bool expand_member(unzFile archive, uint64_t stated_size, Bytes *contents) {
  if (unzOpenCurrentFile(archive) != UNZ_OK) return false;
  int count = 0;
  do {
    const size_t room =
        contents->size < MOST_READ_BYTES ? contents->size + LEAST_READ_BYTES : MOST_READ_BYTES;
    char *data = checked_allocation(realloc((void *)contents->data, contents->size + room));
    count = unzReadCurrentFile(archive, data + contents->size, (unsigned)room);
    *contents = (Bytes){data, contents->size + (count > 0 ? (size_t)count : 0)};
  } while (count > 0);
  return unzCloseCurrentFile(archive) == UNZ_OK && count == 0 && contents->size == stated_size;
}

// The checksum is taken in pieces, so that a large member is never all in memory.
static bool find_stored_member(unzFile archive, const unz_file_info64 *info, Bytes mapped,
                               Bytes *contents) {
  if (unzOpenCurrentFile(archive) != UNZ_OK) return false;
  const uint64_t start = unzGetCurrentFileZStreamPos64(archive);
  unzCloseCurrentFile(archive);
  if (start > mapped.size || info->uncompressed_size > mapped.size - start) return false;
  *contents = (Bytes){mapped.data + start, info->uncompressed_size};
  uLong checksum = 0;
  for (size_t done = 0; done < contents->size; done += MOST_READ_BYTES) {
    const uInt bytes = (uInt)min_int((int64_t)(contents->size - done), MOST_READ_BYTES);
    checksum = crc32(checksum, (const Bytef *)contents->data + done, bytes);
    mapped_file_evict(contents->data + done, bytes);
  }
  return checksum == info->crc;
}

static bool read_member(Arena *arena, const char *path, unzFile archive, Bytes mapped,
                        NpzArray *array) {
  unz_file_info64 info;
  if (unzGetCurrentFileInfo64(archive, &info, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK) return false;
  char *key = arena_alloc(arena, info.size_filename + 1);
  Bytes contents = {0};
  const bool is_in_place = mapped.data && info.compression_method == 0;
  const bool ok =
      unzGetCurrentFileInfo64(archive, NULL, key, info.size_filename, NULL, 0, NULL, 0) == UNZ_OK &&
      (is_in_place ? find_stored_member(archive, &info, mapped, &contents)
                   : expand_member(archive, info.uncompressed_size, &contents));
  if (ok) {
    if (path_has_suffix(key, ".npy")) key[strlen(key) - strlen(".npy")] = '\0';
    Diagnostics own = {.arena = arena};
    const char *place = arena_printf(arena, "%s: array \"%s\"", path, key);
    *array = (NpzArray){.key = key, .value = npy_parse(arena, place, contents, &own)};
    if (!array->value) array->problem = own.errors.at[0];
  }
  if (!is_in_place) free((void *)contents.data);
  return ok;
}

// `mapped` is the whole file, or empty.
static bool read_archive(Arena *arena, const char *path, Bytes mapped, NpzArrays *arrays,
                         Diagnostics *diagnostics) {
  if (access(path, R_OK) != 0) return report_error(diagnostics, "%s: %s", path, strerror(errno));
  unzFile archive = unzOpen64(path);
  if (!archive) {
    return report_error(diagnostics,
                        "%s: it is not a .npz file, or it is empty or truncated; numpy.savez "
                        "writes one",
                        path);
  }
  int status = unzGoToFirstFile(archive);
  NpzArray array;
  while (status == UNZ_OK && read_member(arena, path, archive, mapped, &array)) {
    VECTOR_PUSH(arena, arrays, array);
    status = unzGoToNextFile(archive);
  }
  unzClose(archive);
  return status == UNZ_END_OF_LIST_OF_FILE ||
         report_error(diagnostics, "%s: the archive is damaged", path);
}

bool npz_read(Arena *arena, const char *path, NpzArrays *arrays, Diagnostics *diagnostics) {
  return read_archive(arena, path, (Bytes){0}, arrays, diagnostics);
}

bool npz_map(Arena *arena, const char *path, NpzArrays *arrays, Diagnostics *diagnostics) {
  Bytes mapped = {0};
  mapped_file_open(path, INT64_MAX, &mapped, diagnostics);
  return read_archive(arena, path, mapped, arrays, diagnostics);
}
