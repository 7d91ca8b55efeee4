#include "compiler/import/numpy/npz.h"

#include <errno.h>
#include <minizip/unzip.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/import/numpy/npy.h"
#include "compiler/import/numpy/zip_member.h"
#include "compiler/support/file_kind.h"
#include "compiler/support/mapped_file.h"

static bool read_member(Arena *arena, const char *path, Bytes file, uint64_t entry_offset,
                        NpzArray *array) {
  ZipMember member;
  const bool ok = zip_member_read(file, entry_offset, &member);
  if (ok) {
    char *key = arena_strndup(arena, member.name.data, member.name.size);
    if (path_has_suffix(key, ".npy")) key[strlen(key) - strlen(".npy")] = '\0';
    Diagnostics own = {.arena = arena};
    const char *place = arena_printf(arena, "%s: array \"%s\"", path, key);
    *array = (NpzArray){.key = key, .value = npy_parse(arena, place, member.contents, &own)};
    if (!array->value) array->problem = own.errors.at[0];
  }
  free(member.expanded);
  return ok;
}

static bool read_members(Arena *arena, const char *path, unzFile archive, NpzArrays *arrays,
                         Diagnostics *diagnostics) {
  Bytes file;
  const bool is_mapped = mapped_file_open(path, INT64_MAX, &file, diagnostics);
  if (!is_mapped && !file_read(path, &file, diagnostics)) return false;
  int status = unzGoToFirstFile(archive);
  NpzArray array;
  while (status == UNZ_OK && read_member(arena, path, file, unzGetOffset64(archive), &array)) {
    VECTOR_PUSH(arena, arrays, array);
    status = unzGoToNextFile(archive);
  }
  if (!is_mapped) file_free(&file);
  return status == UNZ_END_OF_LIST_OF_FILE ||
         report_error(diagnostics, "%s: the archive is damaged", path);
}

bool npz_read(Arena *arena, const char *path, NpzArrays *arrays, Diagnostics *diagnostics) {
  if (access(path, R_OK) != 0) return report_error(diagnostics, "%s: %s", path, strerror(errno));
  unzFile archive = unzOpen64(path);
  if (!archive) {
    const FileKind *kind = file_kind_at(path);
    if (kind && strcmp(kind->name, "npz") != 0 && strcmp(kind->name, "Keras") != 0) {
      return report_error(diagnostics, "%s: it is not a .npz file, which numpy.savez writes: %s",
                          path, kind->advice);
    }
    return report_error(diagnostics,
                        "%s: it is not a .npz file, or it is empty or truncated; numpy.savez "
                        "writes one",
                        path);
  }
  const bool ok = read_members(arena, path, archive, arrays, diagnostics);
  unzClose(archive);
  return ok;
}
