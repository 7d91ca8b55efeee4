#include "compiler/codegen/module.h"

#include <llvm-c/Analysis.h>

const char *take_llvm_message(Arena *arena, char *message) {
  const char *copy = arena_strdup(arena, message);
  LLVMDisposeMessage(message);
  return copy;
}

bool module_verify(LLVMModuleRef module, Diagnostics *diagnostics) {
  char *message = NULL;
  const bool is_broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
  if (is_broken) report_error(diagnostics, "internal error: invalid LLVM IR: %s", message);
  LLVMDisposeMessage(message);
  return !is_broken;
}

bool module_passes_succeeded(LLVMErrorRef error, Diagnostics *diagnostics) {
  if (error == NULL) return true;
  char *message = LLVMGetErrorMessage(error);
  report_error(diagnostics, "internal error: %s", message);
  LLVMDisposeErrorMessage(message);
  return false;
}

bool module_dump(LLVMModuleRef module, const char *directory, Diagnostics *diagnostics) {
  if (directory == NULL) return true;
  const char *path = arena_printf(diagnostics->arena, "%s/module.ll", directory);
  char *message = NULL;
  return !LLVMPrintModuleToFile(module, path, &message) ||
         report_error(diagnostics, "%s: %s", path, take_llvm_message(diagnostics->arena, message));
}
