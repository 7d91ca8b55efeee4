#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): for sched_getaffinity.

#include "compiler/support/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "compiler/support/arena.h"
#include "compiler/support/integer.h"

typedef struct Queue {
  void (*work)(void *context, int i);
  void *context;
  int count;
  atomic_int next;
} Queue;

static void *drain(void *argument) {
  Queue *queue = argument;
  for (int i = queue->next++; i < queue->count; i = queue->next++) queue->work(queue->context, i);
  return NULL;
}

static int usable_cpus(void) {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
}

// The work of a thread that cannot be started falls to the others.
void run_in_parallel(int count, int64_t jobs, void (*work)(void *context, int i), void *context) {
  Queue queue = {work, context, count, 0};
  const int64_t wanted = min_int(count, jobs > 0 ? jobs : usable_cpus()) - 1;
  pthread_t *threads = checked_allocation(calloc((size_t)count + 1, sizeof *threads));
  int started = 0;
  while (started < wanted && pthread_create(&threads[started], NULL, drain, &queue) == 0) started++;
  drain(&queue);
  for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
  free(threads);
}
