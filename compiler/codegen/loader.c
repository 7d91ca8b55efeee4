#include "compiler/codegen/loader.h"

#include <elf.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <stdint.h>
#include <string.h>

#include "compiler/codegen/weight_blob.h"

struct Loader {
  Arena *arena;
  LLVMOrcLLJITRef jit;     // It resolves libc and libm against this process's own.
  const char *link_error;  // Linking happens at the first look-up, which only says that it failed.
};

static const char *take_error(Arena *arena, LLVMErrorRef error) {
  char *message = LLVMGetErrorMessage(error);
  const char *copy = arena_strdup(arena, message);
  LLVMDisposeErrorMessage(message);
  return copy;
}

static bool succeeded(const Loader *loader, LLVMErrorRef error, Diagnostics *diagnostics) {
  if (!error) return true;
  const char *cause = take_error(loader->arena, error);
  return report_error(diagnostics, "cannot load the compiled model: %s",
                      loader->link_error ? loader->link_error : cause);
}

static void keep_link_error(void *context, LLVMErrorRef error) {
  Loader *loader = context;
  loader->link_error = take_error(loader->arena, error);
}

static void unload(void *jit) {
  LLVMErrorRef error = LLVMOrcDisposeLLJIT(jit);
  if (error) LLVMConsumeError(error);
}

// Only blobs lie past the table of sections.
static bool is_far_blob(const Elf64_Ehdr *header, const Elf64_Shdr *section) {
  return section->sh_offset > header->e_shoff && section->sh_size >= LEAST_FAR_BLOB_BYTES;
}

// The size of an object without its far blobs, which come last.
static size_t near_bytes(Bytes object) {
  if (object.size < LEAST_FAR_BLOB_BYTES || memcmp(object.data, ELFMAG, SELFMAG) != 0 ||
      object.data[EI_CLASS] != ELFCLASS64) {
    return object.size;
  }
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)object.data;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(object.data + header->e_shoff);
  size_t bytes = object.size;
  const size_t count = header->e_shnum > 0 ? header->e_shnum : sections->sh_size;
  for (size_t i = 0; i < count; i++) {
    const Elf64_Shdr *section = &sections[i];
    if (is_far_blob(header, section) && section->sh_offset < bytes) {
      bytes = section->sh_offset;
    }
  }
  return bytes;
}

// In `copy`, which ends before the far blobs, empties their sections and makes their symbols
// undefined. Then defines those as addresses in the object itself.
static bool use_far_blobs_in_place(Loader *loader, Bytes object, char *copy,
                                   Diagnostics *diagnostics) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)copy;
  const Elf64_Shdr *whole = (const Elf64_Shdr *)(object.data + header->e_shoff);
  const Elf64_Shdr *table = whole;
  while (table->sh_type != SHT_SYMTAB) table++;
  const char *names = copy + whole[table->sh_link].sh_offset;  // Of sections too.
  Elf64_Sym *symbols = (Elf64_Sym *)(copy + table->sh_offset);
  for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
    Elf64_Sym *symbol = &symbols[i];
    const size_t index = symbol->st_shndx;
    if (index >= SHN_LORESERVE || !is_far_blob(header, &whole[index])) continue;
    Elf64_Shdr *emptied = (Elf64_Shdr *)(copy + header->e_shoff) + index;
    emptied->sh_offset = emptied->sh_size = 0;
    const char *address = object.data + whole[index].sh_offset + symbol->st_value;
    *symbol = (Elf64_Sym){.st_name = symbol->st_name ? symbol->st_name : emptied->sh_name,
                          .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE)};
    if (!loader_define(loader, names + symbol->st_name, address, diagnostics)) return false;
  }
  return true;
}

// LLVM would copy a far blob twice, and might put it between the code and its constants.
static bool add_object(Loader *loader, Bytes object, Diagnostics *diagnostics) {
  const size_t bytes = near_bytes(object);
  char *copy = arena_copy(loader->arena, object.data, bytes);
  if (bytes < object.size && !use_far_blobs_in_place(loader, object, copy, diagnostics))
    return false;
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(copy, bytes, "model", false);
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(loader->jit);
  return succeeded(loader, LLVMOrcLLJITAddObjectFile(loader->jit, library, buffer), diagnostics);
}

Loader *loader_create(Arena *arena, const Bytes *objects, int count, Diagnostics *diagnostics) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  Loader *loader = ARENA_NEW(arena, Loader);
  loader->arena = arena;
  if (!succeeded(loader, LLVMOrcCreateLLJIT(&loader->jit, NULL), diagnostics)) return NULL;
  arena_defer(arena, unload, loader->jit);
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(loader->jit),
                                          keep_link_error, loader);
  for (int i = 0; i < count; i++) {
    if (!add_object(loader, objects[i], diagnostics)) return NULL;
  }
  return loader;
}

void *loader_find(Loader *loader, const char *symbol, Diagnostics *diagnostics) {
  LLVMOrcExecutorAddress address = 0;
  if (!succeeded(loader, LLVMOrcLLJITLookup(loader->jit, &address, symbol), diagnostics)) {
    return NULL;
  }
  return (void *)(uintptr_t)address;
}

bool loader_define(Loader *loader, const char *symbol, const void *address,
                   Diagnostics *diagnostics) {
  LLVMOrcCSymbolMapPair definition = {
      LLVMOrcLLJITMangleAndIntern(loader->jit, symbol),
      {(uintptr_t)address, {.GenericFlags = LLVMJITSymbolGenericFlagsExported}}};
  return succeeded(loader,
                   LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(loader->jit),
                                         LLVMOrcAbsoluteSymbols(&definition, 1)),
                   diagnostics);
}
