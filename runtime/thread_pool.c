// A kernel's tiles are cut into parts, and each thread gets a share of consecutive parts: the same
// share of every kernel, so that it tends to read what it wrote. A thread that has done its share
// takes from the ends of the others. The caller therefore waits only for parts that have begun,
// never for a thread to wake.
//
// That also serves a forked child, which has the pool but none of its workers: the caller takes
// every part. It must only keep away from the mutex and the condition, which they may have held.
#if !defined(_POSIX_C_SOURCE) && !defined(_XOPEN_SOURCE)
#define _XOPEN_SOURCE 700  // NOLINT(bugprone-reserved-identifier)
#endif

#include "thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
  MOST_THREADS = 1024,
  MOST_PARTS_IN_A_SHARE = 32,
  PART_BITS = 16,
  CACHE_LINE_PAIR = 128,  // Processors fetch lines in twos.
  // A waiting thread only spins at first. Then it also offers its core to any other thread, and in
  // the end a worker sleeps.
  SPINS_BETWEEN_CLOCKS = 64,
  NANOSECONDS_BEFORE_YIELDING = 20 * 1000,
  NANOSECONDS_BEFORE_SLEEPING = 1000 * 1000,
};

_Static_assert(MOST_THREADS < (1 << PART_BITS) / MOST_PARTS_IN_A_SHARE, "a range fits in one word");

typedef struct Job {
  KilnTask *task;
  void *closure;
  size_t tiles;
  uint32_t parts;
} Job;

typedef struct Range {
  uint32_t begin, end;
} Range;

typedef struct Share {
  _Alignas(CACHE_LINE_PAIR) _Atomic uint32_t unclaimed;  // A packed Range.
  Job job;  // Read only after a claim, and so never while the caller writes it.
  KilnThreadPool *pool;
  pthread_t worker;
} Share;

struct KilnThreadPool {
  uint32_t threads;
  pid_t process;  // The one that has the workers.
  atomic_bool is_stopping, has_sleepers;
  pthread_mutex_t mutex;
  pthread_cond_t wake;
  _Alignas(CACHE_LINE_PAIR) atomic_bool is_busy;
  _Alignas(CACHE_LINE_PAIR) _Atomic uint32_t parts_done_by_workers;
  Share shares[];  // The first is the caller's.
};

static uint32_t pack(Range range) { return range.begin << PART_BITS | range.end; }

static Range unpack(uint32_t word) {
  return (Range){word >> PART_BITS, word & ((1U << PART_BITS) - 1)};
}

// Where that piece begins, when `total` is cut into pieces that differ by at most one.
static size_t cut(size_t total, uint32_t pieces, uint32_t piece) {
  return total / pieces * piece + (total % pieces * piece + pieces - 1) / pieces;
}

static bool has_work(const Share *share) {
  const Range left = unpack(atomic_load_explicit(&share->unclaimed, memory_order_relaxed));
  return left.begin < left.end;
}

// Takes half of what is left, so that claims are few and the last are small.
static bool claim(Share *share, bool is_own, Range *claimed) {
  uint32_t word = atomic_load_explicit(&share->unclaimed, memory_order_relaxed);
  for (;;) {
    const Range left = unpack(word);
    if (left.begin == left.end) return false;
    const uint32_t half = (left.end - left.begin + 1) / 2;
    const uint32_t middle = is_own ? left.begin + half : left.end - half;
    const Range front = {left.begin, middle};
    const Range back = {middle, left.end};
    *claimed = is_own ? front : back;
    if (atomic_compare_exchange_weak_explicit(&share->unclaimed, &word, pack(is_own ? back : front),
                                              memory_order_acquire, memory_order_relaxed)) {
      return true;
    }
  }
}

// Returns how many parts it did.
static uint32_t do_unclaimed_parts(KilnThreadPool *pool, uint32_t own) {
  uint32_t done = 0;
  for (uint32_t i = 0; i < pool->threads; i++) {
    Share *share = &pool->shares[(own + i) % pool->threads];
    for (Range parts; claim(share, i == 0, &parts); done += parts.end - parts.begin) {
      const Job *job = &share->job;
      job->task(job->closure, cut(job->tiles, job->parts, parts.begin),
                cut(job->tiles, job->parts, parts.end));
    }
  }
  return done;
}

typedef struct Wait {
  uint32_t spins;
  int64_t began, nanoseconds;
} Wait;

static void spin(Wait *wait) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");  // `yield` takes no time on most cores.
#endif
  if (++wait->spins % SPINS_BETWEEN_CLOCKS != 0) return;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  const int64_t now = (int64_t)time.tv_sec * 1000 * 1000 * 1000 + time.tv_nsec;
  if (wait->spins == SPINS_BETWEEN_CLOCKS) wait->began = now;
  wait->nanoseconds = now - wait->began;
  if (wait->nanoseconds > NANOSECONDS_BEFORE_YIELDING) sched_yield();
}

// It may sleep through a job that is posted meanwhile. The others then do its share.
static void sleep_until_woken(KilnThreadPool *pool) {
  pthread_mutex_lock(&pool->mutex);
  atomic_store(&pool->has_sleepers, true);
  if (!atomic_load(&pool->is_stopping)) pthread_cond_wait(&pool->wake, &pool->mutex);
  pthread_mutex_unlock(&pool->mutex);
}

static bool is_inherited(const KilnThreadPool *pool) { return pool->process != getpid(); }

static void wake_sleepers(KilnThreadPool *pool) {
  if (is_inherited(pool)) {
    atomic_store(&pool->has_sleepers, false);
    return;
  }
  pthread_mutex_lock(&pool->mutex);
  atomic_store(&pool->has_sleepers, false);
  pthread_mutex_unlock(&pool->mutex);
  pthread_cond_broadcast(&pool->wake);
}

static void *work(void *argument) {
  Share *share = argument;
  KilnThreadPool *pool = share->pool;
  Wait wait = {0};
  while (!atomic_load_explicit(&pool->is_stopping, memory_order_relaxed)) {
    if (has_work(share)) {
      const uint32_t done = do_unclaimed_parts(pool, (uint32_t)(share - pool->shares));
      atomic_fetch_add_explicit(&pool->parts_done_by_workers, done, memory_order_release);
      wait = (Wait){0};
    } else if (wait.nanoseconds < NANOSECONDS_BEFORE_SLEEPING) {
      spin(&wait);
    } else {
      sleep_until_woken(pool);
      wait = (Wait){0};
    }
  }
  return NULL;
}

static void post(KilnThreadPool *pool, Job job) {
  for (uint32_t i = pool->threads; i-- > 0;) {
    const Range parts = {(uint32_t)cut(job.parts, pool->threads, i),
                         (uint32_t)cut(job.parts, pool->threads, i + 1)};
    pool->shares[i].job = job;
    atomic_store_explicit(&pool->shares[i].unclaimed, pack(parts), memory_order_release);
  }
  if (atomic_load_explicit(&pool->has_sleepers, memory_order_relaxed)) wake_sleepers(pool);
}

static void parallel_for(void *context, KilnTask *task, void *closure, size_t count) {
  KilnThreadPool *pool = context;
  if (atomic_exchange_explicit(&pool->is_busy, true, memory_order_acquire)) {
    task(closure, 0, count);
    return;
  }
  const uint32_t most_parts = pool->threads * MOST_PARTS_IN_A_SHARE;
  const uint32_t parts = count < most_parts ? (uint32_t)count : most_parts;
  atomic_store_explicit(&pool->parts_done_by_workers, 0, memory_order_relaxed);
  post(pool, (Job){task, closure, count, parts});
  const uint32_t owed = parts - do_unclaimed_parts(pool, 0);
  Wait wait = {0};
  while (atomic_load_explicit(&pool->parts_done_by_workers, memory_order_acquire) != owed) {
    spin(&wait);
  }
  atomic_store_explicit(&pool->is_busy, false, memory_order_release);
}

static void stop(KilnThreadPool *pool, uint32_t started_threads) {
  atomic_store(&pool->is_stopping, true);
  wake_sleepers(pool);
  for (uint32_t i = 1; i < started_threads; i++) pthread_join(pool->shares[i].worker, NULL);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->mutex);
}

KilnThreadPool *kiln_thread_pool_create(int threads) {
  if (threads < 1 || threads > MOST_THREADS) return NULL;
  KilnThreadPool *pool =
      aligned_alloc(CACHE_LINE_PAIR, sizeof(KilnThreadPool) + (size_t)threads * sizeof(Share));
  if (!pool) return NULL;
  *pool = (KilnThreadPool){.threads = (uint32_t)threads,
                           .process = getpid(),
                           .mutex = PTHREAD_MUTEX_INITIALIZER,
                           .wake = PTHREAD_COND_INITIALIZER};
  for (int i = 0; i < threads; i++) pool->shares[i] = (Share){.pool = pool};
  for (uint32_t i = 1; i < pool->threads; i++) {
    if (pthread_create(&pool->shares[i].worker, NULL, work, &pool->shares[i]) != 0) {
      stop(pool, i);
      free(pool);
      return NULL;
    }
  }
  return pool;
}

void kiln_thread_pool_destroy(KilnThreadPool *pool) {
  if (pool && !is_inherited(pool)) stop(pool, pool->threads);
  free(pool);
}

void kiln_set_thread_pool(KilnInstance *instance, KilnThreadPool *pool) {
  kiln_set_parallel_for(instance, pool && pool->threads > 1 ? parallel_for : NULL, pool);
}
