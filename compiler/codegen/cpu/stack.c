// The C API has no query for a frame's size, but LLVM warns of each frame above a limit, and the
// warning gives it. Generated code has no recursion, so the deepest chain of calls is the bound.
#include "compiler/codegen/cpu/stack.h"

#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/codegen/module.h"
#include "compiler/support/integer.h"
#include "compiler/support/map.h"

enum {
  RUNTIME_BYTES = 128,  // kiln_run, and memcpy or a helper for arithmetic.
  LIBM_BYTES = 1024,    // The most is for the sine of a huge angle.
};

typedef struct StackUse {
  int64_t bytes;
  bool includes_callees;
} StackUse;

struct StackMeter {
  LLVMModuleRef module;
  Map functions;      // StackUse, by name.
  const char *error;  // The handler gets these too.
};

static StackUse *use_of(StackMeter *meter, const char *name, size_t length) {
  StackUse *use = map_get(&meter->functions, name, length);
  if (use == NULL) {
    use = ARENA_NEW(meter->functions.arena, StackUse);
    map_put(&meter->functions, name, length, use);
  }
  return use;
}

// Such as: stack frame size (48) exceeds limit (0) in function 'entry'
static void note_frame(LLVMDiagnosticInfoRef info, void *context) {
  static const char BEFORE_SIZE[] = "stack frame size (";
  StackMeter *meter = context;
  const char *text = take_llvm_message(meter->functions.arena, LLVMGetDiagInfoDescription(info));
  if (LLVMGetDiagInfoSeverity(info) == LLVMDSError) meter->error = text;
  const char *size = strstr(text, BEFORE_SIZE);
  if (size == NULL) return;
  const char *name = strchr(size, '\'') + 1;
  use_of(meter, name, strcspn(name, "'"))->bytes = strtoll(size + strlen(BEFORE_SIZE), NULL, 10);
}

StackMeter *stack_meter_begin(LLVMModuleRef module, Arena *arena) {
  StackMeter *meter = ARENA_NEW(arena, StackMeter);
  *meter = (StackMeter){.module = module, .functions.arena = arena};
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f != NULL; f = LLVMGetNextFunction(f)) {
    if (!LLVMIsDeclaration(f)) LLVMAddTargetDependentFunctionAttr(f, "warn-stack-size", "0");
  }
  LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(module), note_frame, meter);
  return meter;
}

static bool is_float(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) type = LLVMGetElementType(type);
  return LLVMGetTypeKind(type) == LLVMFloatTypeKind || LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
}

static int64_t bytes_of_function(StackMeter *meter, LLVMValueRef function);

// Any intrinsic on floats may have become a call.
static int64_t bytes_of_instruction(StackMeter *meter, LLVMValueRef instruction) {
  if (LLVMGetInstructionOpcode(instruction) == LLVMFRem) return LIBM_BYTES;
  if (!LLVMIsACallInst(instruction)) return 0;
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(instruction));
  if (callee == NULL) return 0;
  if (!LLVMIsDeclaration(callee)) return bytes_of_function(meter, callee);
  return is_float(instruction) || is_float(LLVMGetOperand(instruction, 0)) ? LIBM_BYTES : 0;
}

static int64_t bytes_of_function(StackMeter *meter, LLVMValueRef function) {
  size_t length = 0;
  const char *name = LLVMGetValueName2(function, &length);
  StackUse *use = use_of(meter, name, length);
  if (use->includes_callees) return use->bytes;
  int64_t deepest = 0;
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b != NULL;
       b = LLVMGetNextBasicBlock(b)) {
    for (LLVMValueRef i = LLVMGetFirstInstruction(b); i != NULL; i = LLVMGetNextInstruction(i))
      deepest = max_int(deepest, bytes_of_instruction(meter, i));
  }
  *use = (StackUse){use->bytes + deepest, true};
  return use->bytes;
}

bool stack_meter_end(StackMeter *meter, const char *entry_point, int64_t *bytes,
                     Diagnostics *diagnostics) {
  LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(meter->module), NULL, NULL);
  LLVMValueRef alias = LLVMGetNamedGlobalAlias(meter->module, entry_point, strlen(entry_point));
  *bytes = RUNTIME_BYTES + bytes_of_function(meter, LLVMAliasGetAliasee(alias));
  return meter->error == NULL || report_error(diagnostics, "%s", meter->error);
}
