// Usage: bandwidth THREADS
// Prints the bytes that those threads can read from memory in a second, at best.
#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier): for madvise.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "compiler/support/clock.h"

enum { BYTES = 512 << 20, HUGE_PAGE_BYTES = 2 << 20, MOST_THREADS = 256, MOST_STREAMS = 8 };

#ifdef __AVX512F__
typedef uint64_t Vector __attribute__((vector_size(64)));
#elif defined(__AVX2__)
typedef uint64_t Vector __attribute__((vector_size(32)));
#else
typedef uint64_t Vector __attribute__((vector_size(16)));
#endif
enum { STEP = 128 / sizeof(Vector) };

typedef struct Share {
  const Vector *data;
  size_t count, streams;
  Vector sum;
} Share;

// Several streams at once keep more loads in flight than one does.
static void *read_share(void *argument) {
  Share *share = argument;
  const size_t length = share->count / share->streams / STEP * STEP;
  Vector sums[STEP] = {0};
  for (size_t i = 0; i < length; i += STEP) {
    for (size_t stream = 0; stream < share->streams; stream++) {
      for (int k = 0; k < STEP; k++) sums[k] += share->data[stream * length + i + k];
    }
  }
  for (int k = 0; k < STEP; k++) share->sum += sums[k];
  return NULL;
}

int main(int argc, char **argv) {
  const long threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  if (threads < 1 || threads > MOST_THREADS) return 1;
  Vector *data = aligned_alloc(HUGE_PAGE_BYTES, BYTES);
  if (!data) return 1;
  madvise(data, BYTES, MADV_HUGEPAGE);
  memset(data, 1, BYTES);
  const size_t count = BYTES / sizeof(Vector) / (size_t)threads / STEP * STEP;
  static Share shares[MOST_THREADS];
  static pthread_t workers[MOST_THREADS];
  double best = 0;
  for (size_t streams = 1; streams <= MOST_STREAMS; streams *= 2) {
    for (int repeat = 0; repeat < 3; repeat++) {
      const double start = clock_seconds();
      for (long i = 0; i < threads; i++) {
        shares[i] = (Share){.data = data + i * count, .count = count, .streams = streams};
        if (pthread_create(&workers[i], NULL, read_share, &shares[i]) != 0) abort();
      }
      for (long i = 0; i < threads; i++) pthread_join(workers[i], NULL);
      const double rate = BYTES / (clock_seconds() - start);
      if (rate > best) best = rate;
    }
  }
  printf("%.0f\n", best);
  free(data);
  return 0;
}
