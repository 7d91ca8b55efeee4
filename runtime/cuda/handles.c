#include "runtime/cuda/handles.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct LibraryHandle {
  // Unlike its address, no other context has it. A handle of one that is gone is never taken.
  unsigned long long context_id;
  KilnCudaLibrary library;
  KilnHandle handle;
  const KilnGpu *user;  // Null while it is spare.
  struct LibraryHandle *next;
} LibraryHandle;

static LibraryHandle *handles;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static KilnHandle take_spare(const LibraryHandle *wanted) {
  pthread_mutex_lock(&mutex);
  LibraryHandle *h = handles;
  while (h && (h->user || h->library != wanted->library || h->context_id != wanted->context_id))
    h = h->next;
  if (h) h->user = wanted->user;
  pthread_mutex_unlock(&mutex);
  return h ? h->handle : NULL;
}

static KilnHandle create(KilnGpu *gpu, const LibraryHandle *wanted) {
  LibraryHandle *h = kiln_gpu_allocate(gpu, 1, sizeof(LibraryHandle));
  if (!h) return NULL;
  *h = *wanted;
  if (!(h->library == KILN_CUBLAS ? CUBLAS(cublasCreate, &h->handle)
                                  : CUDNN(cudnnCreate, &h->handle))) {
    free(h);
    return NULL;
  }
  pthread_mutex_lock(&mutex);
  h->next = handles;
  handles = h;
  pthread_mutex_unlock(&mutex);
  return h->handle;
}

// A spare handle is still bound to its last stream, which may be gone.
bool kiln_handle_take(KilnGpu *gpu, KilnCudaLibrary library) {
  LibraryHandle wanted = {.library = library, .user = gpu};
  if (!kiln_gpu_load(gpu, library) || !DRIVER(cuCtxGetId, gpu->context, &wanted.context_id))
    return false;
  KilnHandle handle = take_spare(&wanted);
  if (!handle) handle = create(gpu, &wanted);
  if (!handle) return false;
  *(library == KILN_CUBLAS ? &gpu->cublas : &gpu->cudnn) = handle;
  return library == KILN_CUBLAS ? CUBLAS(cublasSetStream, handle, gpu->stream)
                                : CUDNN(cudnnSetStream, handle, gpu->stream);
}

void kiln_handles_return(KilnGpu *gpu) {
  pthread_mutex_lock(&mutex);
  for (LibraryHandle *h = handles; h; h = h->next) {
    if (h->user == gpu) h->user = NULL;
  }
  pthread_mutex_unlock(&mutex);
}
