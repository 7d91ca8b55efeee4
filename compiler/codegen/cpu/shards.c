// An LLVM context serves one thread, and the C API cannot merge objects. So the module travels as
// bitcode, and the pieces come back as assembly, which is assembled once with what stayed behind:
//
//              +-> shard 0: read its functions, optimise, emit --+
//   module --> bitcode ...                                       +--> the module's inline assembly
//              +-> shard n: read its functions, optimise, emit --+
//
// A shard is a run of consecutive internal functions, cut by their sizes alone, and it has a
// context of its own. That is why the bytes are the same for any number of threads.
//
// Whatever a module or shard does not define, it declares as hidden. In the one assembly those
// names meet their definitions, and stay local. Private constants are the exception: each user has
// a copy, so that its optimiser sees their values.
#include "compiler/codegen/cpu/shards.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <string.h>

#include "compiler/codegen/cpu/assembly.h"
#include "compiler/codegen/cpu/optimise.h"
#include "compiler/codegen/triple.h"
#include "compiler/support/integer.h"
#include "compiler/support/parallel.h"

// A shard costs some milliseconds to set up, and reads the declarations of all functions. Below the
// least count, threads would save little more than the detour through assembly costs.
enum { LEAST_SHARD_INSTRUCTIONS = 2000, LEAST_SHARDS = 4, MOST_SHARDS = 64 };

// Those whose assembler is known to read back all that their back end writes.
static const char *const SHARDED_TRIPLES[] = {"x86_64-*", "aarch64-*", "arm64-*", "armv*-linux*",
                                              "riscv64-*"};

typedef struct Shard {
  StringVector functions;
  Diagnostics diagnostics;  // Its arena is the worker's, and holds the assembly.
  Bytes assembly;
} Shard;

typedef struct Sharding {
  const Target *target;
  LLVMMemoryBufferRef bitcode;
  VECTOR(Shard) shards;
} Sharding;

static const char *name_of(LLVMValueRef value) {
  size_t length = 0;
  return LLVMGetValueName2(value, &length);
}

static bool is_movable(LLVMValueRef function) {
  return !LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMInternalLinkage;
}

static bool can_be_sharded(const Target *target, LLVMModuleRef module) {
  if (triple_is_bare_metal(target->triple)) return false;  // Its stack is measured in one piece.
  const bool is_coff = strstr(LLVMGetDataLayoutStr(module), "-m:w") != NULL;
  if (is_coff) return triple_matches(target->triple, "x86_64-*");  // Others quote some names.
  for (int i = 0; i < COUNT_OF(SHARDED_TRIPLES); i++) {
    if (triple_matches(target->triple, SHARDED_TRIPLES[i])) return true;
  }
  return false;
}

static void cut_into_shards(LLVMModuleRef module, Sharding *sharding, Arena *arena) {
  int64_t total = 0;
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
    total += is_movable(f) ? count_instructions(f) : 0;
  const int64_t full = max_int(LEAST_SHARD_INSTRUCTIONS, total / MOST_SHARDS);
  int64_t size = full;
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
    if (!is_movable(f)) continue;
    if (size >= full) {
      VECTOR_PUSH(arena, &sharding->shards, (Shard){0});
      size = 0;
    }
    Shard *shard = &sharding->shards.at[sharding->shards.count - 1];
    VECTOR_PUSH(arena, &shard->functions, arena_strdup(arena, name_of(f)));
    size += count_instructions(f);
  }
}

static void leave_only_declaration(LLVMValueRef function, Arena *arena) {
  if (LLVMGetFirstUse(function) != NULL) {
    const char *name = arena_strdup(arena, name_of(function));
    LLVMSetValueName2(function, "", 0);
    LLVMValueRef declaration =
        LLVMAddFunction(LLVMGetGlobalParent(function), name, LLVMGlobalGetValueType(function));
    LLVMSetVisibility(declaration, LLVMHiddenVisibility);
    LLVMReplaceAllUsesWith(function, declaration);
  }
  LLVMDeleteFunction(function);
}

static void delete_unused_constants(LLVMModuleRef module) {
  for (LLVMValueRef g = LLVMGetFirstGlobal(module), next = NULL; g; g = next) {
    next = LLVMGetNextGlobal(g);
    if (LLVMGetLinkage(g) == LLVMPrivateLinkage && !LLVMGetFirstUse(g)) LLVMDeleteGlobal(g);
  }
}

// Bodies are read on demand, and running no passes on a function is the C API's way to demand one.
static void read_bodies(LLVMModuleRef module, const StringVector *functions) {
  LLVMPassManagerRef no_passes = LLVMCreateFunctionPassManagerForModule(module);
  for (int i = 0; i < functions->count; i++)
    LLVMRunFunctionPassManager(no_passes, LLVMGetNamedFunction(module, functions->at[i]));
  LLVMDisposePassManager(no_passes);
}

static void drop_other_definitions(LLVMModuleRef module, Arena *arena) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module), next = NULL; f; f = next) {
    next = LLVMGetNextFunction(f);
    if (!LLVMIsDeclaration(f) && LLVMCountBasicBlocks(f) == 0) leave_only_declaration(f, arena);
  }
  for (LLVMValueRef g = LLVMGetFirstGlobal(module); g; g = LLVMGetNextGlobal(g)) {
    if (LLVMIsDeclaration(g) || LLVMGetLinkage(g) == LLVMPrivateLinkage) continue;
    LLVMSetInitializer(g, NULL);
    LLVMSetLinkage(g, LLVMExternalLinkage);
    LLVMSetVisibility(g, LLVMHiddenVisibility);
  }
  delete_unused_constants(module);
}

// Null if LLVM cannot read what it wrote.
static LLVMModuleRef read_shard(const Sharding *sharding, const Shard *shard,
                                LLVMContextRef context, Arena *arena) {
  LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(
      LLVMGetBufferStart(sharding->bitcode), LLVMGetBufferSize(sharding->bitcode), "", false);
  LLVMModuleRef module = NULL;
  if (LLVMGetBitcodeModuleInContext2(context, bitcode, &module)) return NULL;
  read_bodies(module, &shard->functions);
  drop_other_definitions(module, arena);
  return module;
}

static void compile_shard(void *context, int number) {
  const Sharding *sharding = context;
  Shard *shard = &sharding->shards.at[number];
  Diagnostics *diagnostics = &shard->diagnostics;
  diagnostics->arena = arena_create();
  Arena *scratch = arena_create();
  const Target *target = target_copy(sharding->target, scratch);
  LLVMModuleRef module = read_shard(sharding, shard, target->context, scratch);
  Bytes assembly;
  if (module == NULL) {
    report_error(diagnostics, "internal error: cannot read the bitcode of shard %d", number);
  } else if (optimise_functions(target, module, diagnostics) &&
             target_emit_assembly(target, module, scratch, &assembly, diagnostics)) {
    shard->assembly =
        assembly_make_joinable(assembly, &shard->functions, number, diagnostics->arena);
  }
  arena_destroy(scratch);  // The context takes the module with it.
}

static bool replace_with_assembly(LLVMModuleRef module, const Shard *shard,
                                  Diagnostics *diagnostics) {
  const StringVector *errors = &shard->diagnostics.errors;
  if (errors->count > 0) return report_error(diagnostics, "%s", errors->at[0]);
  for (int i = 0; i < shard->functions.count; i++) {
    leave_only_declaration(LLVMGetNamedFunction(module, shard->functions.at[i]),
                           shard->diagnostics.arena);
  }
  LLVMAppendModuleInlineAsm(module, shard->assembly.data, shard->assembly.size);
  return true;
}

bool compile_in_shards(const Target *target, LLVMModuleRef module, int64_t jobs,
                       Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  Sharding sharding = {.target = target};
  if (can_be_sharded(target, module)) cut_into_shards(module, &sharding, arena);
  bool ok = true;
  if (sharding.shards.count >= LEAST_SHARDS) {
    sharding.bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    run_in_parallel(sharding.shards.count, jobs, compile_shard, &sharding);
    LLVMDisposeMemoryBuffer(sharding.bitcode);
    for (int i = 0; i < sharding.shards.count; i++) {
      ok = ok && replace_with_assembly(module, &sharding.shards.at[i], diagnostics);
      arena_destroy(sharding.shards.at[i].diagnostics.arena);
    }
    delete_unused_constants(module);
  }
  arena_destroy(arena);
  return ok && optimise_functions(target, module, diagnostics);
}
