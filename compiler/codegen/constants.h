// Read-only C data in a module.
#ifndef KILN_COMPILER_CODEGEN_CONSTANTS_H_
#define KILN_COMPILER_CODEGEN_CONSTANTS_H_

#include <llvm-c/Core.h>

LLVMValueRef size_constant(LLVMModuleRef module, int64_t value);
LLVMValueRef null_pointer(LLVMModuleRef module);
LLVMValueRef struct_constant(LLVMModuleRef module, LLVMValueRef *fields, int count);

LLVMValueRef add_global(LLVMModuleRef module, const char *name, LLVMValueRef value);

// Each adds a private global. An empty array is a null pointer instead.
LLVMValueRef pointer_to(LLVMModuleRef module, LLVMValueRef value);
LLVMValueRef pointer_to_bytes(LLVMModuleRef module, const void *data, size_t size);
LLVMValueRef pointer_to_array(LLVMModuleRef module, LLVMValueRef *items, int count);

#endif
