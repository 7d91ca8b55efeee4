#include "weights_file.h"

#if defined(__unix__) || defined(__APPLE__)

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static KilnBytes map_file(int file) {
  // An empty file cannot be mapped, but it is truncated and not missing.
  static const _Alignas(KILN_ALIGNMENT) char EMPTY[1] = {0};
  struct stat status;
  if (fstat(file, &status) != 0) return (KilnBytes){0};
  const size_t bytes = (size_t)status.st_size;
  if (!S_ISREG(status.st_mode) || (uintmax_t)status.st_size > bytes) {
    errno = S_ISREG(status.st_mode) ? EFBIG : ENODEV;
    return (KilnBytes){0};
  }
  if (bytes == 0) return (KilnBytes){EMPTY, 0};
  const void *data = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  return data == MAP_FAILED ? (KilnBytes){0} : (KilnBytes){data, bytes};
}

KilnBytes kiln_map_weights(const char *path) {
  const int file = open(path, O_RDONLY | O_NONBLOCK);  // Opening a pipe would wait.
  if (file < 0) return (KilnBytes){0};
  const KilnBytes weights = map_file(file);
  const int cause = errno;
  close(file);
  errno = cause;
  return weights;
}

void kiln_unmap_weights(KilnBytes weights) {
  if (weights.size > 0) munmap((void *)weights.data, weights.size);
}

#endif
