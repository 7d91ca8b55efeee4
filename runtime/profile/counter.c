// The rate of the counter that generated code reads. compiler/codegen/triple.c chooses it.
#include <time.h>

#include "runtime/profile.h"

#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)

static uint64_t read_counter(void) {
#ifdef __aarch64__
  uint64_t count = 0;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
  return count;
#else
  return __builtin_ia32_rdtsc();
#endif
}

static int64_t read_nanoseconds(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

typedef struct Moment {
  uint64_t count;
  int64_t nanoseconds;
} Moment;

// Keeps the tightest of several tries, because the thread can be interrupted between the clocks.
static Moment read_both(void) {
  Moment best = {0};
  int64_t tightest = INT64_MAX;
  for (int i = 0; i < 8; i++) {
    int64_t before = read_nanoseconds();
    uint64_t count = read_counter();
    int64_t gap = read_nanoseconds() - before;
    if (gap >= tightest) continue;
    tightest = gap;
    best = (Moment){count, before + gap / 2};
  }
  return best;
}

double kiln_profile_counter_ghz(void) {
  enum { MEASURED_NANOSECONDS = 10000000 };
  Moment start = read_both();
  Moment end = start;
  while (end.nanoseconds - start.nanoseconds < MEASURED_NANOSECONDS) end = read_both();
  return (double)(end.count - start.count) / (double)(end.nanoseconds - start.nanoseconds);
}

#elif defined(__linux__)

// The counter is the monotonic clock, in nanoseconds.
double kiln_profile_counter_ghz(void) { return 1; }

#else

double kiln_profile_counter_ghz(void) { return 0; }

#endif

KilnProfile kiln_profile(const KilnInstance *instance, KilnBytes printer_data) {
  const int64_t *counters = kiln_profile_counters(instance);
  return (KilnProfile){.printer_data = printer_data,
                       .counters = counters,
                       .counter_count = counters ? instance->function->profile_counter_count : 0,
                       .counter_ghz = kiln_profile_counter_ghz()};
}

KilnProfile kiln_function_profile(const KilnInstance *instance, int function,
                                  KilnBytes printer_data) {
  KilnInstance view = *instance;  // Selecting changes nothing but these fields.
  if (kiln_select_function(&view, function) != KILN_OK) return (KilnProfile){0};
  return kiln_profile(&view, printer_data);
}
