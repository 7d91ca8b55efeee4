// Reading past the end of a file that has shrunk raises SIGBUS. The handler maps zeros in its
// place, so the compilation carries on until mapped_files_are_unchanged refuses its result.
//
// That handler sees the whole process, so the list of mappings is global. Entries are reused and
// never freed, which lets it be read without a lock.
#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier): for madvise and MAP_ANONYMOUS.

#include "compiler/support/mapped_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_MAPPED_BYTES = 1 << 20 };

typedef struct Mapping {
  Arena *_Atomic owner;  // Null if the entry is free. Only its thread uses `path` and `status`.
  char *_Atomic data;
  atomic_size_t size;  // Set last and cleared first.
  atomic_bool has_faulted;
  const char *path;
  struct stat status;
  struct Mapping *next;
} Mapping;

static Mapping *_Atomic mappings;
static struct sigaction earlier_action;

static Mapping *mapping_at(const void *address) {
  Mapping *mapping = mappings;
  while (mapping && (uintptr_t)address - (uintptr_t)mapping->data >= mapping->size)
    mapping = mapping->next;
  return mapping;
}

bool is_in_mapped_file(const void *address) { return mapping_at(address) != NULL; }

static void replace_with_zeros(int number, siginfo_t *fault, void *context) {
  (void)context;
  Mapping *mapping = mapping_at(fault->si_addr);
  if (mapping && mmap(mapping->data, mapping->size, PROT_READ,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
    mapping->has_faulted = true;
    return;
  }
  sigaction(number, &earlier_action, NULL);
  raise(number);
}

static void install_handler(void) {
  const struct sigaction action = {.sa_sigaction = replace_with_zeros, .sa_flags = SA_SIGINFO};
  sigaction(SIGBUS, &action, &earlier_action);
}

static Mapping *claim_entry(Arena *owner) {
  for (Mapping *mapping = mappings; mapping; mapping = mapping->next) {
    Arena *nobody = NULL;
    if (atomic_compare_exchange_strong(&mapping->owner, &nobody, owner)) return mapping;
  }
  Mapping *mapping = checked_allocation(calloc(1, sizeof *mapping));
  mapping->owner = owner;
  while (!atomic_compare_exchange_weak(&mappings, &mapping->next, mapping)) continue;
  return mapping;
}

static void unmap(void *entry) {
  Mapping *mapping = entry;
  munmap(mapping->data, atomic_exchange(&mapping->size, 0));
  mapping->owner = NULL;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static Mapping *find_or_map(const char *path, const struct stat *status, Arena *arena) {
  for (Mapping *mapping = mappings; mapping; mapping = mapping->next) {
    if (mapping->owner == arena && is_same_file(&mapping->status, status)) return mapping;
  }
  const int file = open(path, O_RDONLY);
  if (file < 0) return NULL;
  void *data = mmap(NULL, (size_t)status->st_size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (data == MAP_FAILED) return NULL;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_handler);
  Mapping *mapping = claim_entry(arena);
  mapping->path = arena_strdup(arena, path);
  mapping->status = *status;
  mapping->has_faulted = false;
  mapping->data = data;
  mapping->size = (size_t)status->st_size;
  arena_defer(arena, unmap, mapping);
  return mapping;
}

bool mapped_file_open(const char *path, int64_t most_bytes, Bytes *contents,
                      Diagnostics *diagnostics) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < LEAST_MAPPED_BYTES ||
      status.st_size > most_bytes) {
    return false;
  }
  const Mapping *mapping = find_or_map(path, &status, diagnostics->arena);
  if (mapping) *contents = (Bytes){mapping->data, mapping->size};
  return mapping != NULL;
}

// A file that was removed or renamed over lives on, unchanged, under its mapping.
static bool has_changed(const Mapping *mapping) {
  const struct stat *then = &mapping->status;
  struct stat now;
  if (mapping->has_faulted) return true;
  return stat(mapping->path, &now) == 0 && is_same_file(then, &now) &&
         (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
          now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

bool mapped_files_are_unchanged(Diagnostics *diagnostics) {
  for (const Mapping *mapping = mappings; mapping; mapping = mapping->next) {
    if (mapping->owner == diagnostics->arena && has_changed(mapping)) {
      return report_error(diagnostics, "%s: it changed, or became unreadable, while kiln read it",
                          mapping->path);
    }
  }
  return true;
}

void mapped_file_evict(const void *data, size_t bytes) {
  if (!is_in_mapped_file(data)) return;
  const size_t into_page = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
  madvise((char *)data - into_page, bytes + into_page, MADV_DONTNEED);
}
