// The benchmark's inner loops, in C so that Python's overhead is in no figure.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Any function of up to eight integers and pointers.
typedef intptr_t Call(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,
                      intptr_t);
typedef float Vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

enum { LANES = sizeof(Vector) / sizeof(float), CHAINS = 12, PEAK_STEPS = 1 << 21 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double seconds_for_calls(Call *call, const intptr_t *a, int count) {
  const double start = now();
  for (int i = 0; i < count; ++i) call(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
  return now() - start;
}

// Of a loop of nothing but FMAs.
double peak_flops(void) {
  volatile float unknown = 0.5F;
  const Vector factor = (Vector){0} + unknown;
  Vector sums[CHAINS];
  for (int i = 0; i < CHAINS; ++i) sums[i] = factor * (float)i;
  const double start = now();
  for (int step = 0; step < PEAK_STEPS; ++step) {
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; ++i) sums[i] = sums[i] * factor + factor;
  }
  for (int i = 0; i < CHAINS; ++i) unknown = sums[i][0];
  return 2.0 * LANES * CHAINS * PEAK_STEPS / (now() - start);
}

// The least that one core takes over that many bytes, in as many streams as suit it.
double seconds_to_read(size_t bytes) {
  enum { MOST_STREAMS = 8, REPEATS = 5 };
  const size_t count = bytes / sizeof(Vector);
  Vector *data = aligned_alloc(sizeof(Vector), (count + 1) * sizeof(Vector));
  if (data == NULL) return NAN;
  memset(data, 1, bytes);
  volatile Vector *source = data;
  double least = INFINITY;
  for (size_t streams = 1; streams <= MOST_STREAMS; streams *= 2) {
    const size_t length = count / streams;
    for (int repeat = 0; repeat < REPEATS; ++repeat) {
      const double start = now();
      for (size_t i = 0; i < length; ++i) {
        for (size_t k = 0; k < streams; ++k) (void)source[k * length + i];
      }
      const double seconds = now() - start;
      if (seconds < least) least = seconds;
    }
  }
  free(data);
  return least;
}
