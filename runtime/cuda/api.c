#include "runtime/cuda/api.h"

#include <dlfcn.h>
#include <string.h>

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

// A library stays loaded, because it has threads of its own.
__attribute__((weak)) const char *kiln_cuda_load(KilnCudaLibrary library, KilnCudaApi *api) {
  void *handle = dlopen(LIBRARIES[library].file, RTLD_NOW | RTLD_LOCAL);
  if (!handle) return dlerror();
  for (const Symbol *symbol = LIBRARIES[library].symbols; symbol->name; symbol++) {
    void *function = dlsym(handle, symbol->name);
    if (!function) return dlerror();
    memcpy((char *)api + symbol->offset, (const void *)&function, sizeof(function));
  }
  return NULL;
}
