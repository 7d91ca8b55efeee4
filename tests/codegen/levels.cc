#include "tests/codegen/levels.h"

#include <llvm-c/Core.h>
#include <llvm-c/Object.h>

#include <cstdint>
#include <cstring>

extern "C" {
#include "compiler/codegen/cpu/levels.h"
}

std::vector<int> HostLevels() {
  std::vector<int> levels = {0};
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return levels;
  levels.push_back(1);
  if (__builtin_cpu_supports("avxvnni")) levels.push_back(2);
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    levels.push_back(3);
    if (__builtin_cpu_supports("avx512vnni")) levels.push_back(4);
    if (levels.back() == 4 && __builtin_cpu_supports("avx512bf16")) levels.push_back(BF16_LEVEL);
  }
#endif
  return levels;
}

Bytes WithLevel(Arena *arena, Bytes object, int level) {
  char *copy = static_cast<char *>(arena_copy(arena, object.data, object.size));
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRange(object.data, object.size, "model", false);
  char *message = nullptr;
  LLVMBinaryRef binary = LLVMCreateBinary(buffer, nullptr, &message);
  LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(binary);
  LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(binary);
  for (; !LLVMObjectFileIsSymbolIteratorAtEnd(binary, symbol); LLVMMoveToNextSymbol(symbol)) {
    if (strncmp(LLVMGetSymbolName(symbol), CACHED_LEVEL_NAME, strlen(CACHED_LEVEL_NAME)) != 0)
      continue;
    LLVMMoveToContainingSection(section, symbol);
    const char *cache = LLVMGetSectionContents(section) + LLVMGetSymbolAddress(symbol);
    const int32_t value = level;
    memcpy(copy + (cache - object.data), &value, sizeof value);
  }
  LLVMDisposeSymbolIterator(symbol);
  LLVMDisposeSectionIterator(section);
  LLVMDisposeBinary(binary);
  LLVMDisposeMemoryBuffer(buffer);
  return {copy, object.size};
}
