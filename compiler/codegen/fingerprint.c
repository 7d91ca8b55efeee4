#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): for memmem.

#include "compiler/codegen/fingerprint.h"

#include <inttypes.h>
#include <llvm-c/blake3.h>
#include <string.h>

#include "compiler/codegen/constants.h"

// As long as the hash, so that filling it in moves nothing. A string table stores a name that is
// the end of another only once, but no name starts with a digit.
#define BLANK "8059431726408153"

void fingerprint_add_global(LLVMModuleRef module, const char *entry_point, const char *part,
                            LLVMValueRef value, Arena *arena) {
  LLVMValueRef global =
      add_global(module, arena_printf(arena, "%s_" BLANK "_%s", entry_point, part), value);
  LLVMAddAlias2(module, LLVMTypeOf(value), 0, global,
                arena_printf(arena, "%s_%s", entry_point, part));
}

static uint64_t hash_objects(const ObjectFile *objects, int count, const char *options) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  for (int i = 0; i < count; i++)
    llvm_blake3_hasher_update(&hasher, objects[i].data, objects[i].size);
  llvm_blake3_hasher_update(&hasher, options, strlen(options));
  uint64_t hash = 0;
  llvm_blake3_hasher_finalize(&hasher, (uint8_t *)&hash, sizeof hash);
  return hash;
}

const char *fingerprint_stamp(const char *entry_point, const ObjectFile *objects, int count,
                              const char *options, Arena *arena) {
  const char *hash = arena_printf(arena, "%016" PRIx64, hash_objects(objects, count, options));
  const char *blank = arena_printf(arena, "%s_" BLANK "_", entry_point);
  const size_t length = strlen(blank);
  for (int i = 0; i < count; i++) {
    const char *end = objects[i].data + objects[i].size;
    for (char *name = memmem(objects[i].data, objects[i].size, blank, length); name != NULL;
         name = memmem(name + length, (size_t)(end - name) - length, blank, length)) {
      memcpy(name + strlen(entry_point) + 1, hash, sizeof BLANK - 1);
    }
  }
  return hash;
}
