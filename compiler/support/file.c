#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier): for madvise.

#include "compiler/support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/support/integer.h"

static bool report_system_error(Diagnostics *diagnostics, const char *path, const char *action) {
  return report_error(diagnostics, "%s: cannot %s: %s", path, action, strerror(errno));
}

// A pipe's limit is lower because it must be read up to the limit before it can be refused.
enum { MAX_PIPE_MIB = 512, MIB = 1 << 20 };

// A pipe has no size, so the size of a file is only the first guess.
static bool read_stream(const char *path, FILE *stream, Bytes *contents, Diagnostics *diagnostics) {
  struct stat status;
  if (fstat(fileno(stream), &status) != 0) return report_system_error(diagnostics, path, "read");
  if (S_ISDIR(status.st_mode)) {
    return report_error(diagnostics,
                        "%s: cannot read: it is a directory; --saved_model takes a SavedModel's",
                        path);
  }
  bool is_file = S_ISREG(status.st_mode);
  int limit_mib = is_file ? MAX_FILE_MIB : MAX_PIPE_MIB;
  int64_t limit = (int64_t)limit_mib * MIB, expected = is_file ? status.st_size : 0, size = 0;
  char *data = NULL;
  for (int64_t capacity = expected + BUFSIZ; max_int(expected, size) <= limit;
       capacity = min_int(2 * capacity, limit + 1)) {
    data = checked_allocation(realloc(data, (size_t)capacity + 1));
    size += (int64_t)fread(data + size, 1, (size_t)(capacity - size), stream);
    data[size] = '\0';
    *contents = (Bytes){data, (size_t)size};
    if (size < capacity) return !ferror(stream) || report_system_error(diagnostics, path, "read");
  }
  return report_error(diagnostics,
                      "%s: it is larger than %d MiB, the most that kiln reads from a %s", path,
                      limit_mib, is_file ? "file" : "pipe");
}

// A checkout made without Git LFS has a few lines of text in place of each large file.
static bool check_not_lfs_pointer(const char *path, Bytes contents, Diagnostics *diagnostics) {
  static const char POINTER[] = "version https://git-lfs.github.com/spec/";
  return strncmp(contents.data, POINTER, strlen(POINTER)) != 0 ||
         report_error(diagnostics, "%s: it is a Git LFS pointer: `git lfs pull` fetches the file",
                      path);
}

bool file_read(const char *path, Bytes *contents, Diagnostics *diagnostics) {
  *contents = (Bytes){0};
  FILE *stream = fopen(path, "rb");
  if (!stream) return report_system_error(diagnostics, path, "read");
  bool ok = read_stream(path, stream, contents, diagnostics) &&
            check_not_lfs_pointer(path, *contents, diagnostics);
  fclose(stream);
  if (!ok) file_free(contents);
  return ok;
}

void file_free(Bytes *contents) {
  free((void *)contents->data);
  *contents = (Bytes){0};
}

enum { PIECE_BYTES = 32 * MIB };

static void discard_pages(const char *data, int64_t bytes) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t skipped = round_up((intptr_t)data, page) - (intptr_t)data;
  madvise((char *)data + skipped, (size_t)((bytes - skipped) / page * page), MADV_DONTNEED);
}

// Writing takes no memory but the arena's, so that a report can say that memory ran out.
static bool write_and_close(int file, Bytes contents, bool discards) {
  while (contents.size > 0) {
    const ssize_t written =
        write(file, contents.data, (size_t)min_int((int64_t)contents.size, PIECE_BYTES));
    if (written < 0 && errno != EINTR) break;
    if (discards && written == PIECE_BYTES) discard_pages(contents.data, written);
    if (written > 0) contents = (Bytes){contents.data + written, contents.size - (size_t)written};
  }
  return close(file) == 0 && contents.size == 0;
}

// A device or a pipe cannot be replaced.
static bool is_written_in_place(const OutputFile *file) {
  struct stat status;
  return stat(file->path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool write_in_place(const OutputFile *file, Diagnostics *diagnostics) {
  if (path_is_directory(file->path)) {
    return report_error(diagnostics, "%s: cannot write: it is a directory", file->path);
  }
  const int stream = open(file->path, O_WRONLY);
  return (stream >= 0 && write_and_close(stream, file->contents, false)) ||
         report_system_error(diagnostics, file->path, "write");
}

// An output on its way: it is written beside its destination, then renamed over it.
typedef struct StagedFile {
  const char *destination;
  const char *temporary;
  struct stat status;  // Of the temporary.
} StagedFile;

typedef VECTOR(StagedFile) StagedFiles;

static const char *follow_links(Arena *arena, const char *path) {
  char resolved[PATH_MAX];
  return realpath(path, resolved) ? arena_strdup(arena, resolved) : path;
}

static bool is_staged(const StagedFiles *staged, const char *temporary) {
  struct stat status;
  if (stat(temporary, &status) != 0) return false;
  for (int i = 0; i < staged->count; i++) {
    const struct stat *own = &staged->at[i].status;
    if (own->st_dev == status.st_dev && own->st_ino == status.st_ino) return true;
  }
  return false;
}

// A temporary's name may be taken by another run, or by one that was killed.
static bool stage(const OutputFile *file, bool discards, StagedFiles *staged,
                  Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  StagedFile next = {.destination = follow_links(arena, file->path)};
  int stream = -1;
  for (int attempt = 0; stream < 0; attempt++) {
    next.temporary = arena_printf(arena, "%s.%d.tmp", next.destination, attempt);
    stream = open(next.temporary, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (stream < 0 && errno != EEXIST) return report_system_error(diagnostics, file->path, "write");
    if (stream < 0 && is_staged(staged, next.temporary)) {
      return report_error(diagnostics, "%s: two outputs have this path", file->path);
    }
  }
  bool ok =
      write_and_close(stream, file->contents, discards) && stat(next.temporary, &next.status) == 0;
  if (!ok) report_system_error(diagnostics, file->path, "write");
  VECTOR_PUSH(arena, staged, next);
  return ok;
}

static bool replace_files(const OutputFile *files, int count, bool discards,
                          Diagnostics *diagnostics) {
  StagedFiles staged = {0};
  bool ok = true;
  for (int i = 0; ok && i < count; i++) {
    if (!is_written_in_place(&files[i])) ok = stage(&files[i], discards, &staged, diagnostics);
  }
  for (int i = 0; i < staged.count; i++) {
    const StagedFile *file = &staged.at[i];
    if (ok && rename(file->temporary, file->destination) != 0) {
      ok = report_system_error(diagnostics, file->destination, "write");
    }
    if (!ok) unlink(file->temporary);
  }
  return ok;
}

static bool write_all(const OutputFile *files, int count, bool discards, Diagnostics *diagnostics) {
  // These go first: they may wait for a reader, and must stay open to Ctrl-C.
  for (int i = 0; i < count; i++) {
    if (is_written_in_place(&files[i]) && !write_in_place(&files[i], diagnostics)) return false;
  }
  // A signal waits, so that it leaves no temporary, and no new header beside an old object.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  bool ok = replace_files(files, count, discards, diagnostics);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return ok;
}

bool file_write_all(const OutputFile *files, int count, Diagnostics *diagnostics) {
  return write_all(files, count, false, diagnostics);
}

bool file_write_all_and_discard(const OutputFile *files, int count, Diagnostics *diagnostics) {
  return write_all(files, count, true, diagnostics);
}

bool path_has_suffix(const char *path, const char *suffix) {
  size_t length = strlen(path);
  size_t suffix_length = strlen(suffix);
  return length >= suffix_length && strcasecmp(path + length - suffix_length, suffix) == 0;
}

bool path_is_directory(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool directory_create(const char *path, Diagnostics *diagnostics) {
  size_t length = strlen(path);
  for (size_t end = 1; end <= length; end++) {
    if (end < length && path[end] != '/') continue;
    const char *prefix = arena_strndup(diagnostics->arena, path, end);
    if (mkdir(prefix, 0777) != 0 && !path_is_directory(prefix)) {
      return report_system_error(diagnostics, prefix, "create the directory");
    }
  }
  return true;
}
