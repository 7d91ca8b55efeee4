#include "compiler/codegen/cpu/levels.h"

#include <string.h>

enum { EAX, EBX, ECX, EDX, REGISTER_COUNT };

// Everything that the features switch on in LLVM has its bit here.
typedef struct Level {
  const char *features;
  Device device;
  uint32_t leaf1_ecx, leaf7_ebx;
  uint32_t saved_registers;  // In XCR0.
  uint32_t leaf7_ecx, leaf7_1_eax;
} Level;

enum {
  SSE3_TO_AVX = 1 << 0 | 1 << 9 | 1 << 19 | 1 << 20 | 1 << 28,
  FMA = 1 << 12,
  XGETBV = 1 << 27,
  F16C = 1 << 29,
  AVX2 = 1 << 5,
  AVX512_FDQ_BW = 1 << 16 | 1 << 17 | 1 << 30,
  AVX512_VNNI = 1 << 11,
  AVX_VNNI = 1 << 4,
  AVX512_BF16 = 1 << 5,
};
static const uint32_t AVX512_VL = (uint32_t)1 << 31;

#define VECTOR_CPU(bytes, registers, l2_kib, multiply, bf16) \
  {                                                          \
    .kind = DEVICE_CPU, .pointer_bytes = 8, .cpu = {         \
      .vector_bytes = (bytes),                               \
      .vector_registers = (registers),                       \
      .has_fma = true,                                       \
      .has_vector_rounding = true,                           \
      .l1_bytes = 32 << 10,                                  \
      .l1_ways = 8,                                          \
      .l2_bytes = (l2_kib) << 10,                            \
      .byte_multiply = (multiply),                           \
      .bf16_multiply = (bf16),                               \
      .converts_f16 = true                                   \
    }                                                        \
  }

static const Level LEVELS[LEVEL_COUNT] = {
    [1] = {"+avx2,+fma,+f16c", VECTOR_CPU(32, 16, 512, BYTES_AVX2, BF16_EXPANDED),
           SSE3_TO_AVX | FMA | F16C, AVX2, 0x06, 0, 0},
    [2] = {"+avx2,+fma,+f16c,+avxvnni", VECTOR_CPU(32, 16, 512, BYTES_AVX_VNNI, BF16_EXPANDED),
           SSE3_TO_AVX | FMA | F16C, AVX2, 0x06, 0, AVX_VNNI},
    [3] = {"+avx512f,+avx512dq,+avx512bw,+avx512vl",
           VECTOR_CPU(64, 32, 1024, BYTES_AVX512, BF16_EXPANDED), SSE3_TO_AVX | FMA | F16C,
           AVX2 | AVX512_FDQ_BW | AVX512_VL, 0xe6, 0, 0},
    [4] = {"+avx512f,+avx512dq,+avx512bw,+avx512vl,+avx512vnni",
           VECTOR_CPU(64, 32, 1024, BYTES_AVX512_VNNI, BF16_EXPANDED), SSE3_TO_AVX | FMA | F16C,
           AVX2 | AVX512_FDQ_BW | AVX512_VL, 0xe6, AVX512_VNNI, 0},
    [BF16_LEVEL] = {"+avx512f,+avx512dq,+avx512bw,+avx512vl,+avx512vnni,+avx512bf16",
                    VECTOR_CPU(64, 32, 1024, BYTES_AVX512_VNNI, BF16_AVX512),
                    SSE3_TO_AVX | FMA | F16C, AVX2 | AVX512_FDQ_BW | AVX512_VL, 0xe6, AVX512_VNNI,
                    AVX512_BF16},
};

bool level_only_adds_a_multiply(int level) {
  return LEVELS[level].leaf7_ecx != 0 || LEVELS[level].leaf7_1_eax != 0;
}

const Device *level_device(int level) { return &LEVELS[level].device; }

// With the scheduling model of x86-64-v4, LLVM hoists a tile's loads until its sums spill.
void level_apply(int level, Value function) {
  LLVMAddTargetDependentFunctionAttr(function, "target-features", LEVELS[level].features);
  LLVMAddTargetDependentFunctionAttr(
      function, "tune-cpu", level_device(level)->cpu.vector_bytes == 32 ? "x86-64-v3" : "znver4");
}

void level_inherit(Value kernel, Value function) {
  static const char *const NAMES[] = {"target-features", "tune-cpu"};
  for (int i = 0; i < COUNT_OF(NAMES); ++i) {
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
        kernel, LLVMAttributeFunctionIndex, NAMES[i], (unsigned)strlen(NAMES[i]));
    if (attribute != NULL) LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
  }
}

static Value word(const Ir *ir, uint32_t value) {
  return LLVMConstInt(ir_int_type(ir, 32), value, false);
}

// Runs an instruction with those values in eax and ecx, and returns one register.
static Value ask_cpu(const Ir *ir, const char *instruction, uint32_t eax, uint32_t ecx,
                     unsigned answer) {
  static const char CONSTRAINTS[] = "={ax},={bx},={cx},={dx},{ax},{cx}";
  LLVMTypeRef i32 = ir_int_type(ir, 32);
  LLVMTypeRef words[] = {i32, i32, i32, i32};
  LLVMTypeRef type = LLVMFunctionType(
      LLVMStructTypeInContext(ir->context, words, REGISTER_COUNT, false), words, 2, false);
  Value code = LLVMGetInlineAsm(type, instruction, strlen(instruction), CONSTRAINTS,
                                strlen(CONSTRAINTS), true, false, LLVMInlineAsmDialectATT, false);
  Value registers =
      LLVMBuildCall2(ir->builder, type, code, (Value[]){word(ir, eax), word(ir, ecx)}, 2, "");
  return LLVMBuildExtractValue(ir->builder, registers, answer, "");
}

static Value has_all(const Ir *ir, Value bits, uint32_t wanted) {
  return ir_compare_int(ir, LLVMIntEQ, ir_binary(ir, LLVMAnd, bits, word(ir, wanted)),
                        word(ir, wanted));
}

static Value detect_level(const Ir *ir, int count) {
  Value level = ir_variable(ir, word(ir, 0));
  Value leaf1 = ask_cpu(ir, "cpuid", 1, 0, ECX);
  Value has_leaf7 = ir_compare_int(ir, LLVMIntUGE, ask_cpu(ir, "cpuid", 0, 0, EAX), word(ir, 7));
  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_binary(ir, LLVMAnd, has_leaf7, has_all(ir, leaf1, XGETBV)));
  Value leaf7 = ask_cpu(ir, "cpuid", 7, 0, EBX);
  Value leaf7_ecx = ask_cpu(ir, "cpuid", 7, 0, ECX);
  Value leaf7_1 = ask_cpu(ir, "cpuid", 7, 1, EAX);  // A CPU without this subleaf gives 0.
  Value saved = ask_cpu(ir, "xgetbv", 0, 0, EAX);
  for (uint32_t i = 1; i < (uint32_t)count; ++i) {
    Value fits = ir_binary(ir, LLVMAnd, has_all(ir, leaf1, LEVELS[i].leaf1_ecx),
                           has_all(ir, leaf7, LEVELS[i].leaf7_ebx));
    fits = ir_binary(ir, LLVMAnd, fits, has_all(ir, saved, LEVELS[i].saved_registers));
    fits = ir_binary(ir, LLVMAnd, fits, has_all(ir, leaf7_ecx, LEVELS[i].leaf7_ecx));
    fits = ir_binary(ir, LLVMAnd, fits, has_all(ir, leaf7_1, LEVELS[i].leaf7_1_eax));
    ir_set(ir, level, ir_select(ir, fits, word(ir, i), ir_get(ir, level)));
  }
  ir_end_if(ir, after);
  return ir_get(ir, level);
}

// Threads that race to fill the cache all write the same value.
static Value relaxed(Value access) {
  LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
  return access;
}

static Value define_current_level(const Ir *ir, const char *name, int count) {
  LLVMTypeRef i32 = ir_int_type(ir, 32);
  Value unknown = word(ir, UINT32_MAX);
  Value cache = LLVMAddGlobal(ir->module, i32, CACHED_LEVEL_NAME);
  LLVMSetLinkage(cache, LLVMInternalLinkage);
  LLVMSetInitializer(cache, unknown);
  Value function = ir_begin_function(ir, name, i32, NULL, 0);
  Value cached = relaxed(LLVMBuildLoad2(ir->builder, i32, cache, ""));
  LLVMBasicBlockRef is_known = ir_begin_if(ir, ir_compare_int(ir, LLVMIntEQ, cached, unknown));
  Value level = detect_level(ir, count);
  relaxed(LLVMBuildStore(ir->builder, level, cache));
  LLVMBuildRet(ir->builder, level);
  LLVMPositionBuilderAtEnd(ir->builder, is_known);
  LLVMBuildRet(ir->builder, cached);
  return function;
}

Value emit_current_level(const Ir *ir, int count) {
  static const char NAME[] = "cpu.level";
  Value function = LLVMGetNamedFunction(ir->module, NAME);
  if (function == NULL) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(ir->builder);
    function = define_current_level(ir, NAME, count);
    LLVMPositionBuilderAtEnd(ir->builder, here);
  }
  return ir_call(ir, function, NULL, 0);
}
