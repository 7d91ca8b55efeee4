#include "compiler/codegen/cuda/libdevice.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/codegen/module.h"
#include "compiler/support/file.h"

static const char *name_of(LLVMValueRef function) {
  return LLVMGetValueName2(function, &(size_t){0});
}

static bool is_math_call(LLVMValueRef function) {
  return LLVMIsDeclaration(function) && LLVMGetIntrinsicID(function) == 0 &&
         LLVMGetFirstUse(function) != NULL;
}

const char *first_math_call(LLVMModuleRef module) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f != NULL; f = LLVMGetNextFunction(f)) {
    if (is_math_call(f)) return name_of(f);
  }
  return NULL;
}

static const char *find_file(Arena *arena) {
  const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda",
                         "/usr/lib/cuda"};
  for (int i = 0; i < COUNT_OF(roots); i++) {
    if (roots[i] == NULL) continue;
    const char *path = arena_printf(arena, "%s/nvvm/libdevice/libdevice.10.bc", roots[i]);
    if (access(path, F_OK) == 0) return path;
  }
  return NULL;
}

// Only the functions that are linked are read in full.
static LLVMModuleRef read_library(LLVMContextRef context, const char *path,
                                  Diagnostics *diagnostics) {
  Bytes file;
  if (!file_read(path, &file, diagnostics)) return NULL;
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(file.data, file.size, path);
  file_free(&file);
  LLVMModuleRef library = NULL;
  char *message = NULL;
  if (!LLVMGetBitcodeModuleInContext(context, buffer, &library, &message)) return library;
  LLVMDisposeMemoryBuffer(buffer);
  report_error(diagnostics, "%s: it is not libdevice: %s", path,
               take_llvm_message(diagnostics->arena, message));
  return NULL;
}

bool libdevice_link(LLVMModuleRef module, const char *path, Diagnostics *diagnostics) {
  if (path == NULL) path = find_file(diagnostics->arena);
  if (path == NULL || strcmp(path, "none") == 0) {
    return report_error(diagnostics,
                        "on a GPU, %s comes from the CUDA Toolkit's libdevice.10.bc, which was not "
                        "found; set CUDA_HOME, or name the file with --cuda_libdevice",
                        first_math_call(module));
  }
  LLVMModuleRef library = read_library(LLVMGetModuleContext(module), path, diagnostics);
  if (library == NULL) return false;
  LLVMSetTarget(library, LLVMGetTarget(module));
  LLVMSetDataLayout(library, LLVMGetDataLayoutStr(module));
  for (LLVMValueRef f = LLVMGetFirstFunction(library); f != NULL; f = LLVMGetNextFunction(f)) {
    if (!LLVMIsDeclaration(f)) LLVMSetLinkage(f, LLVMLinkOnceODRLinkage);
  }
  StringVector wanted = {0};
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f != NULL; f = LLVMGetNextFunction(f)) {
    if (!is_math_call(f)) continue;
    const char *name = arena_printf(diagnostics->arena, "__nv_%s", name_of(f));
    LLVMSetValueName2(f, name, strlen(name));
    VECTOR_PUSH(diagnostics->arena, &wanted, name);
  }
  if (LLVMLinkModules2(module, library))
    return report_error(diagnostics, "%s: cannot link it", path);
  for (int i = 0; i < wanted.count; i++) {
    if (LLVMIsDeclaration(LLVMGetNamedFunction(module, wanted.at[i])))
      return report_error(diagnostics, "%s: it is not libdevice: it lacks %s", path, wanted.at[i]);
  }
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f != NULL; f = LLVMGetNextFunction(f)) {
    if (LLVMGetLinkage(f) == LLVMLinkOnceODRLinkage) LLVMSetLinkage(f, LLVMInternalLinkage);
  }
  return true;
}
