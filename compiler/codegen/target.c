#include "compiler/codegen/target.h"

#include <fnmatch.h>
#include <llvm-c/Target.h>
#include <string.h>
#include <unistd.h>

#include "compiler/codegen/module.h"
#include "compiler/codegen/probe.h"
#include "compiler/codegen/triple.h"

enum { KIB = 1024 };

// A vector unit, known by a pattern that matches the probe's assembly. The first match counts.
typedef struct VectorUnit {
  const char *triple;
  const char *assembly;
  int vector_bytes;
  int registers;
  int l2_bytes;
} VectorUnit;

static const VectorUnit VECTOR_UNITS[] = {
    {"x86_64*", "*%zmm*", 64, 32, 1024 * KIB},
    {"x86_64*", "*%ymm*", 32, 16, 256 * KIB},
    {"x86_64*", "*addps*", 16, 16, 256 * KIB},
    {"i?86-*", "*%zmm*", 64, 8, 1024 * KIB},
    {"i?86-*", "*%ymm*", 32, 8, 256 * KIB},
    {"i?86-*", "*addps*", 16, 8, 256 * KIB},
    {"i?86-*", "*", 4, 8, 256 * KIB},
    {"aarch64*", "*.4s*", 16, 32, 512 * KIB},
    {"arm64*", "*.4s*", 16, 32, 512 * KIB},
    {"arm*", "*vadd.f32\tq*", 16, 16, 256 * KIB},
    {"thumb*m.main-*", "*vadd.f32\tq*", 16, 8, 256 * KIB},
    {"thumb*", "*vadd.f32\tq*", 16, 16, 256 * KIB},
    // The least length that the V extension promises. Register 0 holds masks.
    {"riscv*", "*vfadd.vv*", 16, 31, 256 * KIB},
    // The engine allocates registers, and most often has sixteen.
    {"wasm*", "*f32x4.add*", 16, 16, 256 * KIB},
    {"wasm*", "*", 4, 16, 256 * KIB},
    {"p*pc64le-*", "*xvaddsp*", 16, 32, 512 * KIB},
    {"*", "*", 4, 32, 256 * KIB},
};

// The fused multiply-adds of x86, RISC-V, AArch64, Arm, POWER and WebAssembly.
static const char *const FMA_PATTERNS[] = {"*fmadd*", "*vfmacc*", "*fmla*",
                                           "*vfma.*", "*xvmadd*", "*relaxed_madd*"};

// The same for the multiply of bytes.
static const struct {
  const char *triple, *assembly;
  WordMultiplyName name;
} BYTE_MULTIPLIES[] = {
    {"*86*", "*\n\tvpdpbusd*", BYTES_AVX512_VNNI},
    {"*86*", "*vpdpbusd*", BYTES_AVX_VNNI},
    {"*86*", "*vpmullw\t%zmm*", BYTES_AVX512},
    {"*86*", "*vpmullw\t%ymm*", BYTES_AVX2},
    {"*86*", "*pmullw*", BYTES_SSE2},
    {"a*64*", "*\tusdot*", BYTES_I8MM},
    {"a*64*", "*\tsdot*", BYTES_DOTPROD},
    {"a*64*", "*.8h*", BYTES_NEON64},
    {"arm*", "*\tvmlav.s8*", BYTES_HELIUM},
    {"thumb*", "*\tvmlav.s8*", BYTES_HELIUM},
    {"arm*", "*\tvmovl.s8*", BYTES_NEON32},
    {"thumb*", "*\tvmovl.s8*", BYTES_NEON32},
    {"arm*", "*\tuxtb16*", BYTES_ARM_DSP},
    {"thumb*", "*\tuxtb16*", BYTES_ARM_DSP},
    {"wasm*", "*i16x8.mul*", BYTES_WASM},
};

// LLVM has back ends for these, but they do not run C's kind of function.
static const char *const NOT_CPUS[] = {"amdgcn*", "bpf*", "dxil*", "r600*"};

static const char *join_features(Arena *arena, const char *first, const char *second) {
  return arena_printf(arena, "%s%s%s", first, *first && *second ? "," : "", second);
}

static bool same_architecture(const char *a, const char *b) {
  return strncmp(a, b, strcspn(a, "-") + 1) == 0;
}

static bool resolve_names(Target *target, Arena *arena, const char *triple,
                          Diagnostics *diagnostics) {
  const char *host = take_llvm_message(arena, LLVMGetDefaultTargetTriple());
  target->triple = triple_normalise(arena, *triple ? triple : host);
  if (strcmp(target->cpu_name, "native") != 0) {
    const Baseline baseline = triple_baseline(target->triple, target->cpu_name);
    target->cpu_name = baseline.cpu_name;
    target->features = join_features(arena, baseline.features, target->features);
    return true;
  }
  if (!same_architecture(target->triple, host)) {
    return report_error(diagnostics, "the CPU \"native\" is a %s, but the target triple is %s",
                        host, triple);
  }
  target->cpu_name = take_llvm_message(arena, LLVMGetHostCPUName());
  target->features =
      join_features(arena, take_llvm_message(arena, LLVMGetHostCPUFeatures()), target->features);
  return true;
}

static LLVMTargetRef find_back_end(const char *triple) {
  LLVMTargetRef back_end = NULL;
  return LLVMGetTargetFromTriple(triple, &back_end, NULL) ? NULL : back_end;
}

static LLVMTargetMachineRef create_machine(const void *context) {
  const Target *target = context;
  // WebAssembly's position-independent code is for Emscripten's dynamic linking alone. In firmware
  // it would move the model's tables from flash to RAM.
  const bool is_static =
      triple_matches(target->triple, "wasm*") || triple_matches(target->triple, "*-none-eabi*");
  LLVMRelocMode relocation = is_static ? LLVMRelocStatic : LLVMRelocPIC;
  return LLVMCreateTargetMachine(find_back_end(target->triple), target->triple, target->cpu_name,
                                 target->features, LLVMCodeGenLevelDefault, relocation,
                                 LLVMCodeModelDefault);
}

static Cpu describe_cpu(const char *triple, const char *assembly) {
  const VectorUnit *unit = VECTOR_UNITS;
  while (!triple_matches(triple, unit->triple) || fnmatch(unit->assembly, assembly, 0) != 0) unit++;
  Cpu cpu = {
      .vector_bytes = unit->vector_bytes,
      .vector_registers = unit->registers,
      .has_vector_rounding = !strstr(assembly, "floorf"),
      .has_ieee_extremes = triple_matches(triple, "aarch64*") || triple_matches(triple, "arm64*"),
      .converts_f16 = strstr(assembly, "\tvcvtph2ps") || strstr(assembly, "\tfcvtl"),
      .l1_bytes = (int64_t)32 * KIB,
      .l1_ways = 8,
      .l2_bytes = unit->l2_bytes};
  for (int i = 0; i < COUNT_OF(FMA_PATTERNS); i++)
    cpu.has_fma |= fnmatch(FMA_PATTERNS[i], assembly, 0) == 0;
  for (int i = 0; i < COUNT_OF(BYTE_MULTIPLIES) && cpu.byte_multiply == NO_WORD_MULTIPLY; i++) {
    if (triple_matches(triple, BYTE_MULTIPLIES[i].triple) &&
        fnmatch(BYTE_MULTIPLIES[i].assembly, assembly, 0) == 0) {
      cpu.byte_multiply = BYTE_MULTIPLIES[i].name;
    }
  }
  return cpu;
}

static void use_host_caches(Cpu *cpu) {
#ifdef _SC_LEVEL1_DCACHE_SIZE
  long l1_bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE);
  long l1_ways = sysconf(_SC_LEVEL1_DCACHE_ASSOC);
  long l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (l1_bytes > 0) cpu->l1_bytes = l1_bytes;
  if (l1_ways > 0) cpu->l1_ways = (int)l1_ways;
  if (l2_bytes > 0) cpu->l2_bytes = l2_bytes;
#else
  (void)cpu;
#endif
}

static bool check_triple(const char *triple, const char *as_given, Diagnostics *diagnostics) {
  if (!find_back_end(triple) || !triple_has_known_system(diagnostics->arena, triple)) {
    return report_error(diagnostics,
                        "unknown target triple \"%s\"; one looks like aarch64-linux-gnu, or "
                        "thumbv7em-none-eabihf for bare metal",
                        as_given);
  }
  for (int i = 0; i < COUNT_OF(NOT_CPUS); i++) {
    if (triple_matches(triple, NOT_CPUS[i]))
      return report_error(diagnostics, "cannot compile for %s: it is not a CPU", as_given);
  }
  return true;
}

static WordMultiplyName if_present(const Target *target, WordMultiplyName name, const char *element,
                                   Arena *arena) {
  const WordMultiply *row = word_multiply(name);
  return probe_multiply(create_machine, target, row->intrinsic, element, row->lanes, arena)
             ? name
             : NO_WORD_MULTIPLY;
}

// LLVM picks none of these for plain arithmetic, so the probe's assembly cannot show them.
static void probe_float_multiplies(Target *target, Arena *arena) {
  Cpu *cpu = &target->device.cpu;
  if (cpu->byte_multiply == BYTES_AVX512_VNNI || cpu->byte_multiply == BYTES_AVX512) {
    cpu->bf16_multiply = if_present(target, BF16_AVX512, "bfloat", arena);
  } else if (triple_matches(target->triple, "a*64*") && cpu->byte_multiply != NO_WORD_MULTIPLY) {
    cpu->bf16_multiply = if_present(target, BF16_NEON, "bfloat", arena);
    cpu->f16_multiply = if_present(target, F16_NEON, "half", arena);
  }
}

static bool probe_target(Target *target, Arena *arena, Diagnostics *diagnostics) {
  Text output = {.arena = arena};
  bool may_multiply_bytes = false;
  for (int i = 0; i < COUNT_OF(BYTE_MULTIPLIES); i++)
    may_multiply_bytes |= triple_matches(target->triple, BYTE_MULTIPLIES[i].triple);
  if (!probe_machine(create_machine, target, may_multiply_bytes, &output)) {
    const char *complaint = text_string(&output);
    const char *aside = strstr(complaint, " (ignoring");
    int length = aside ? (int)(aside - complaint) : (int)strcspn(complaint, "\n");
    return report_error(diagnostics, "cannot compile for %s: %.*s", target->triple, length,
                        complaint);
  }
  // LLVM would pass floats in integer registers, where the platform's libm does not look.
  if (triple_matches(target->triple, "*hf") && strstr(text_string(&output), "__aeabi_fadd")) {
    return report_error(diagnostics,
                        "cannot compile for %s: it is hard-float, so --target_cpu must name a CPU "
                        "with a floating-point unit",
                        target->triple);
  }
  target->device =
      (Device){.kind = DEVICE_CPU, .cpu = describe_cpu(target->triple, text_string(&output))};
  probe_float_multiplies(target, arena);
  return true;
}

static void release_target(void *object) {
  Target *target = object;
  LLVMContextDispose(target->context);
  LLVMDisposeTargetMachine(target->machine);
}

static void create_llvm_objects(Target *target, Arena *arena) {
  target->context = LLVMContextCreate();
  target->machine = create_machine(target);
  arena_defer(arena, release_target, target);
}

static bool read_data_layout(Target *target, Diagnostics *diagnostics) {
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(target->machine);
  target->device.pointer_bytes = (int)LLVMPointerSize(layout);
  bool little_endian = LLVMByteOrder(layout) == LLVMLittleEndian;
  LLVMDisposeTargetData(layout);
  if (!little_endian) {
    return report_error(diagnostics, "cannot compile for %s: it is big-endian", target->triple);
  }
  return target->device.pointer_bytes >= 4 ||
         report_error(diagnostics, "cannot compile for %s: its pointers have fewer than 32 bits",
                      target->triple);
}

Target *target_create(Arena *arena, const char *triple, const char *cpu_name, const char *features,
                      Diagnostics *diagnostics) {
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargets();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllAsmPrinters();
  LLVMInitializeAllAsmParsers();

  Target *target = ARENA_NEW(arena, Target);
  target->cpu_name = arena_strdup(arena, cpu_name ? cpu_name : "");
  target->features = arena_strdup(arena, features ? features : "");
  bool native = strcmp(target->cpu_name, "native") == 0;
  if (!triple) triple = "";
  if (!resolve_names(target, arena, triple, diagnostics) ||
      !check_triple(target->triple, triple, diagnostics) ||
      !probe_target(target, arena, diagnostics)) {
    return NULL;
  }
  if (native) use_host_caches(&target->device.cpu);
  target->has_levels = triple_matches(target->triple, "x86_64-*") &&
                       !triple_matches(target->triple, "*x32") && !*target->cpu_name &&
                       !*target->features;
  if (target->has_levels) target->device.cpu.bf16_multiply = BF16_EXPANDED;
  create_llvm_objects(target, arena);
  return read_data_layout(target, diagnostics) ? target : NULL;
}

Target *target_copy(const Target *target, Arena *arena) {
  Target *copy = arena_copy(arena, target, sizeof *target);
  create_llvm_objects(copy, arena);
  return copy;
}

LLVMModuleRef target_create_module(const Target *target, const char *name) {
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext(name, target->context);
  LLVMSetTarget(module, target->triple);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(target->machine);
  LLVMSetModuleDataLayout(module, layout);
  LLVMDisposeTargetData(layout);
  return module;
}

// The data layout says how names are mangled. WebAssembly borrows ELF's way.
bool target_has_elf_objects(const Target *target, LLVMModuleRef module) {
  return strstr(LLVMGetDataLayoutStr(module), "-m:e") && !triple_matches(target->triple, "wasm*");
}

// Lets a linker drop or place each function. LLVM's C API has no switch for it.
static void give_functions_own_sections(LLVMModuleRef module, Arena *arena) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
    size_t length = 0;
    const char *name = LLVMGetValueName2(f, &length);
    if (!LLVMIsDeclaration(f)) LLVMSetSection(f, arena_printf(arena, ".text.%s", name));
  }
}

// Windows cannot walk a stack, for an exception or a crash dump, through a function without them.
static void give_functions_unwind_tables(LLVMModuleRef module) {
  enum { ASYNCHRONOUS = 2 };
  const unsigned kind = LLVMGetEnumAttributeKindForName("uwtable", strlen("uwtable"));
  LLVMAttributeRef tables =
      LLVMCreateEnumAttribute(LLVMGetModuleContext(module), kind, ASYNCHRONOUS);
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
    if (!LLVMIsDeclaration(f)) LLVMAddAttributeAtIndex(f, LLVMAttributeFunctionIndex, tables);
  }
}

static void release_buffer(void *buffer) { LLVMDisposeMemoryBuffer(buffer); }

static bool emit(const Target *target, LLVMModuleRef module, LLVMCodeGenFileType type, Arena *arena,
                 Bytes *output, Diagnostics *diagnostics) {
  if (target_has_elf_objects(target, module)) give_functions_own_sections(module, arena);
  if (triple_matches(target->triple, "*-windows*")) give_functions_unwind_tables(module);
  LLVMMemoryBufferRef buffer = NULL;
  char *error = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(target->machine, module, type, &error, &buffer)) {
    return report_error(diagnostics, "cannot write an object for %s: %s", target->triple,
                        take_llvm_message(arena, error));
  }
  arena_defer(arena, release_buffer, buffer);
  *output = (Bytes){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
  return true;
}

bool target_emit_object(const Target *target, LLVMModuleRef module, Arena *arena,
                        ObjectFile *object, Diagnostics *diagnostics) {
  Arena *scratch = arena_create();
  Bytes bytes;
  const bool ok = emit(target, module, LLVMObjectFile, scratch, &bytes, diagnostics);
  if (ok) *object = (ObjectFile){arena_copy(arena, bytes.data, bytes.size), bytes.size};
  arena_destroy(scratch);
  return ok;
}

bool target_emit_assembly(const Target *target, LLVMModuleRef module, Arena *arena, Bytes *assembly,
                          Diagnostics *diagnostics) {
  return emit(target, module, LLVMAssemblyFile, arena, assembly, diagnostics);
}
