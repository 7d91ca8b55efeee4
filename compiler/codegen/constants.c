#include "compiler/codegen/constants.h"

#include <llvm-c/Target.h>
#include <stdbool.h>

LLVMValueRef size_constant(LLVMModuleRef module, int64_t value) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef type = LLVMIntPtrTypeInContext(context, LLVMGetModuleDataLayout(module));
  return LLVMConstInt(type, (uint64_t)value, false);
}

LLVMValueRef null_pointer(LLVMModuleRef module) {
  return LLVMConstNull(LLVMPointerTypeInContext(LLVMGetModuleContext(module), 0));
}

LLVMValueRef struct_constant(LLVMModuleRef module, LLVMValueRef *fields, int count) {
  return LLVMConstStructInContext(LLVMGetModuleContext(module), fields, (unsigned)count, false);
}

LLVMValueRef add_global(LLVMModuleRef module, const char *name, LLVMValueRef value) {
  LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(value), name);
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, true);
  return global;
}

LLVMValueRef pointer_to(LLVMModuleRef module, LLVMValueRef value) {
  LLVMValueRef global = add_global(module, "descriptor", value);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  return global;
}

LLVMValueRef pointer_to_bytes(LLVMModuleRef module, const void *data, size_t size) {
  return pointer_to(module,
                    LLVMConstStringInContext2(LLVMGetModuleContext(module), data, size, true));
}

LLVMValueRef pointer_to_array(LLVMModuleRef module, LLVMValueRef *items, int count) {
  if (count == 0) return null_pointer(module);
  return pointer_to(module, LLVMConstArray2(LLVMTypeOf(items[0]), items, (uint64_t)count));
}
