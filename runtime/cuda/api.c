#include "runtime/cuda/api.h"

#include <dlfcn.h>
#include <string.h>

enum { FLAGS = RTLD_NOW | RTLD_LOCAL };

typedef struct Symbol {
  const char *name;
  size_t offset;
} Symbol;

#define SYMBOL(result, name, suffix, parameters) {#name #suffix, offsetof(KilnCudaApi, name)},

static const struct {
  const char *file;
  const Symbol *symbols;
} LIBRARIES[] = {
    [KILN_DRIVER] = {"libcuda.so.1", (const Symbol[]){KILN_DRIVER_FUNCTIONS(SYMBOL){0}}},
    [KILN_CUBLAS] = {"libcublas.so.13", (const Symbol[]){KILN_CUBLAS_FUNCTIONS(SYMBOL){0}}},
    [KILN_CUDNN] = {"libcudnn.so.9", (const Symbol[]){KILN_CUDNN_FUNCTIONS(SYMBOL){0}}},
};

// cuBLAS 13 needs a driver for CUDA 13, which also runs cuBLAS 12. If neither is there, the error
// names the one that suits the driver.
static void *open_cublas(const KilnCudaApi *api) {
  static const char OLDER[] = "libcublas.so.12";
  int version = 0;
  api->cuDriverGetVersion(&version);
  const char *best = version >= 13000 ? LIBRARIES[KILN_CUBLAS].file : OLDER;
  void *handle = dlopen(best, FLAGS);
  if (!handle) handle = dlopen(OLDER, FLAGS);
  return handle ? handle : dlopen(best, FLAGS);
}

// A library stays loaded, because it has threads of its own.
__attribute__((weak)) const char *kiln_cuda_load(KilnCudaLibrary library, KilnCudaApi *api) {
  void *handle = library == KILN_CUBLAS ? open_cublas(api) : dlopen(LIBRARIES[library].file, FLAGS);
  if (!handle) return dlerror();
  for (const Symbol *symbol = LIBRARIES[library].symbols; symbol->name; symbol++) {
    void *function = dlsym(handle, symbol->name);
    if (!function) return dlerror();
    memcpy((char *)api + symbol->offset, (const void *)&function, sizeof(function));
  }
  return NULL;
}
