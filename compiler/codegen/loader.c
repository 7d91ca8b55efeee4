#include "compiler/codegen/loader.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <stdint.h>

struct Loader {
  Arena *arena;
  LLVMOrcLLJITRef jit;     // It resolves libc and libm against this process's own.
  const char *link_error;  // Linking happens at the first look-up, which only says that it failed.
};

static const char *take_error(Arena *arena, LLVMErrorRef error) {
  char *message = LLVMGetErrorMessage(error);
  const char *copy = arena_strdup(arena, message);
  LLVMDisposeErrorMessage(message);
  return copy;
}

static bool succeeded(const Loader *loader, LLVMErrorRef error, Diagnostics *diagnostics) {
  if (!error) return true;
  const char *cause = take_error(loader->arena, error);
  return report_error(diagnostics, "cannot load the compiled model: %s",
                      loader->link_error ? loader->link_error : cause);
}

static void keep_link_error(void *context, LLVMErrorRef error) {
  Loader *loader = context;
  loader->link_error = take_error(loader->arena, error);
}

static void unload(void *jit) {
  LLVMErrorRef error = LLVMOrcDisposeLLJIT(jit);
  if (error) LLVMConsumeError(error);
}

Loader *loader_create(Arena *arena, const Bytes *objects, int count, Diagnostics *diagnostics) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  Loader *loader = ARENA_NEW(arena, Loader);
  loader->arena = arena;
  if (!succeeded(loader, LLVMOrcCreateLLJIT(&loader->jit, NULL), diagnostics)) return NULL;
  arena_defer(arena, unload, loader->jit);
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(loader->jit),
                                          keep_link_error, loader);
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(loader->jit);
  for (int i = 0; i < count; i++) {
    LLVMMemoryBufferRef copy =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(objects[i].data, objects[i].size, "model");
    if (!succeeded(loader, LLVMOrcLLJITAddObjectFile(loader->jit, library, copy), diagnostics)) {
      return NULL;
    }
  }
  return loader;
}

void *loader_find(Loader *loader, const char *symbol, Diagnostics *diagnostics) {
  LLVMOrcExecutorAddress address = 0;
  if (!succeeded(loader, LLVMOrcLLJITLookup(loader->jit, &address, symbol), diagnostics)) {
    return NULL;
  }
  return (void *)(uintptr_t)address;
}

bool loader_define(Loader *loader, const char *symbol, const void *address,
                   Diagnostics *diagnostics) {
  LLVMOrcCSymbolMapPair definition = {
      LLVMOrcLLJITMangleAndIntern(loader->jit, symbol),
      {(uintptr_t)address, {.GenericFlags = LLVMJITSymbolGenericFlagsExported}}};
  return succeeded(loader,
                   LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(loader->jit),
                                         LLVMOrcAbsoluteSymbols(&definition, 1)),
                   diagnostics);
}
