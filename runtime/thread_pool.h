// Threads for a model's large kernels. The results are the same bits for any number of them.
#ifndef KILN_RUNTIME_THREAD_POOL_H_
#define KILN_RUNTIME_THREAD_POOL_H_

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct KilnThreadPool KilnThreadPool;

// `threads` counts the one that calls kiln_run. Returns null if it is not from 1 to 1024, or if the
// system has no more memory or threads.
KilnThreadPool *kiln_thread_pool_create(int threads);
// No run may be using it. Null is allowed. A forked child may use and destroy the pools that it
// inherits, but they run everything on the calling thread.
void kiln_thread_pool_destroy(KilnThreadPool *pool);

// Instances may share a pool: a kernel that finds it busy runs on the calling thread. Null goes
// back to the calling thread alone.
void kiln_set_thread_pool(KilnInstance *instance, KilnThreadPool *pool);

#ifdef __cplusplus
}
#endif

#endif
