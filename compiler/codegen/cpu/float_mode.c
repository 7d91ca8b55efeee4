#include "compiler/codegen/cpu/float_mode.h"

#include <fnmatch.h>
#include <string.h>

// A register that holds the mode.
typedef struct ModeRegister {
  int bits;
  bool moves_through_memory;
  const char *read, *write;
  int64_t flush;
} ModeRegister;

enum { X86_ZERO_RESULTS = 1 << 15, X86_ZERO_OPERANDS = 1 << 6, ARM_ZERO_BOTH = 1 << 24 };

static const ModeRegister MXCSR = {32, true, "stmxcsr ($0)", "ldmxcsr ($0)",
                                   X86_ZERO_RESULTS | X86_ZERO_OPERANDS};
// Some 32-bit processors fault on the operands' bit.
static const ModeRegister EARLY_MXCSR = {32, true, "stmxcsr ($0)", "ldmxcsr ($0)",
                                         X86_ZERO_RESULTS};
static const ModeRegister FPCR = {64, false, "mrs $0, fpcr", "msr fpcr, $0", ARM_ZERO_BOTH};
static const ModeRegister FPSCR = {32, false, "vmrs $0, fpscr", "vmsr fpscr, $0", ARM_ZERO_BOTH};

static bool is_target(const Ir *ir, const char *pattern) {
  return fnmatch(pattern, LLVMGetTarget(ir->module), 0) == 0;
}

static const ModeRegister *find_register(const Ir *ir) {
  const Cpu *cpu = &ir->device->cpu;
  const bool has_vectors = cpu->vector_bytes > (int)sizeof(float);
  if (is_target(ir, "x86_64*")) return &MXCSR;
  if (is_target(ir, "i?86-*") && has_vectors) {
    return cpu->has_vector_rounding ? &MXCSR : &EARLY_MXCSR;
  }
  // Arm's floating-point unit is optional. Each of these implies one.
  if (!has_vectors && !cpu->has_fma && !is_target(ir, "*-linux-*hf")) return NULL;
  if (is_target(ir, "aarch64*") || is_target(ir, "arm64*")) return &FPCR;
  return is_target(ir, "arm*") || is_target(ir, "thumb*") ? &FPSCR : NULL;
}

// LLVM does not know that arithmetic depends on the mode. But arithmetic begins with loads and ends
// in stores, and those stay on their side of an instruction that may touch any memory.
static Value emit_instruction(const Ir *ir, const char *text, LLVMTypeRef result, Value operand) {
  const char *constraints = operand == NULL ? "=r,~{memory}" : "r,~{memory}";
  LLVMTypeRef parameter = operand == NULL ? NULL : LLVMTypeOf(operand);
  LLVMTypeRef type = LLVMFunctionType(result, &parameter, operand != NULL, false);
  Value code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), true,
                                false, LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(ir->builder, type, code, &operand, operand != NULL, "");
}

static Value read_mode(const Ir *ir, const ModeRegister *mode) {
  LLVMTypeRef type = ir_int_type(ir, mode->bits);
  if (!mode->moves_through_memory) return emit_instruction(ir, mode->read, type, NULL);
  Value slot = ir_stack_slot(ir, type);
  emit_instruction(ir, mode->read, LLVMVoidTypeInContext(ir->context), slot);
  return ir_get(ir, slot);
}

// A write drains the pipeline, so a thread that already flushes is spared both.
static void write_unless_flushing(const Ir *ir, const ModeRegister *mode, Value saved,
                                  Value value) {
  Value flushing = ir_with_int(ir, LLVMOr, saved, mode->flush);
  LLVMBasicBlockRef after = ir_begin_if(ir, ir_compare_int(ir, LLVMIntNE, flushing, saved));
  emit_instruction(ir, mode->write, LLVMVoidTypeInContext(ir->context),
                   mode->moves_through_memory ? ir_variable(ir, value) : value);
  ir_end_if(ir, after);
}

Value begin_flushing_denormals(const Ir *ir) {
  const ModeRegister *mode = find_register(ir);
  if (mode == NULL) return NULL;
  Value saved = read_mode(ir, mode);
  write_unless_flushing(ir, mode, saved, ir_with_int(ir, LLVMOr, saved, mode->flush));
  return saved;
}

void end_flushing_denormals(const Ir *ir, Value saved) {
  if (saved != NULL) write_unless_flushing(ir, find_register(ir), saved, saved);
}
