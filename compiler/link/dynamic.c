// The tables that the loader reads. The dynamic symbols are a null one, the imports and the
// exports.
#include <string.h>

#include "compiler/link/linker.h"

#define APPEND(table, Type, ...) text_append_bytes(table, &(Type){__VA_ARGS__}, sizeof(Type))

typedef VECTOR(Origin) Origins;

enum { FIRST_NEEDED_VERSION = VER_NDX_GLOBAL + 1 };

static Elf64_Word add_name(Text *tables, const char *name) {
  const size_t offset = tables[PART_NAMES].length;
  text_append_bytes(&tables[PART_NAMES], name, strlen(name) + 1);
  return (Elf64_Word)offset;
}

// The hash function of the System V ABI.
static Elf64_Word hash_name(const char *name) {
  Elf64_Word hash = 0;
  for (; *name; name++) {
    hash = (hash << 4) + (unsigned char)*name;
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  return hash;
}

static bool is_same_library(Origin a, Origin b) { return strcmp(a.library, b.library) == 0; }

static Elf64_Versym version_number(Origins *origins, Origin origin, Arena *arena) {
  int i = 0;
  while (i < origins->count && !(is_same_library(origins->at[i], origin) &&
                                 strcmp(origins->at[i].version, origin.version) == 0)) {
    i++;
  }
  if (i == origins->count) VECTOR_PUSH(arena, origins, origin);
  return (Elf64_Versym)(FIRST_NEEDED_VERSION + i);
}

static void write_symbols(const Linker *linker, Text *tables, Origins *origins) {
  APPEND(&tables[PART_SYMBOLS], Elf64_Sym, .st_name = add_name(tables, ""));
  APPEND(&tables[PART_VERSIONS], Elf64_Versym, VER_NDX_LOCAL);
  const unsigned char function = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
  for (int i = 0; i < linker->imports.count; i++) {
    const Symbol *symbol = linker->imports.at[i];
    APPEND(&tables[PART_SYMBOLS], Elf64_Sym, .st_name = add_name(tables, symbol->name),
           .st_info = function);
    APPEND(&tables[PART_VERSIONS], Elf64_Versym,
           version_number(origins, symbol->origin, linker->arena));
  }
  for (int i = 0; i < linker->exports.count; i++) {
    const Symbol *symbol = linker->exports.at[i];
    APPEND(&tables[PART_SYMBOLS], Elf64_Sym,
           .st_name = add_name(tables, linker->inputs->exports.at[i].name), .st_info = function,
           .st_shndx = PART_CODE, .st_value = (Elf64_Addr)symbol_address(linker, symbol),
           .st_size = (Elf64_Xword)symbol->bytes);
    APPEND(&tables[PART_VERSIONS], Elf64_Versym, VER_NDX_GLOBAL);
  }
}

// The exports are few, so all are in the chain of one bucket.
static void write_hash(const Linker *linker, Text *hash) {
  const Elf64_Word first = 1 + (Elf64_Word)linker->imports.count;
  const Elf64_Word count = first + (Elf64_Word)linker->exports.count;
  const Elf64_Word start[] = {1, count, first};
  text_append_bytes(hash, start, sizeof start);
  for (Elf64_Word i = 0; i < count; i++)
    APPEND(hash, Elf64_Word, i >= first && i + 1 < count ? i + 1 : STN_UNDEF);
}

static int count_of_library(Origins origins, int begin, int end, Origin library) {
  int count = 0;
  for (int i = begin; i < end; i++) count += is_same_library(origins.at[i], library);
  return count;
}

// Each library, followed by its versions. Returns the number of libraries.
static int write_needs(Text *tables, Origins origins) {
  int libraries = 0, left = origins.count;
  for (int first = 0; first < origins.count; first++) {
    const Origin library = origins.at[first];
    if (count_of_library(origins, 0, first, library) > 0) continue;
    int versions = count_of_library(origins, first, origins.count, library);
    const size_t bytes = sizeof(Elf64_Verneed) + (size_t)versions * sizeof(Elf64_Vernaux);
    const Elf64_Word name = add_name(tables, library.library);
    libraries++;
    left -= versions;
    APPEND(&tables[PART_DYNAMIC], Elf64_Dyn, DT_NEEDED, {name});
    APPEND(&tables[PART_NEEDED_VERSIONS], Elf64_Verneed, .vn_version = VER_NEED_CURRENT,
           .vn_cnt = (Elf64_Half)versions, .vn_file = name, .vn_aux = sizeof(Elf64_Verneed),
           .vn_next = left > 0 ? (Elf64_Word)bytes : 0);
    for (int i = first; i < origins.count; i++) {
      if (!is_same_library(origins.at[i], library)) continue;
      const char *version = origins.at[i].version;
      versions--;
      APPEND(&tables[PART_NEEDED_VERSIONS], Elf64_Vernaux, .vna_hash = hash_name(version),
             .vna_other = (Elf64_Half)(FIRST_NEEDED_VERSION + i),
             .vna_name = add_name(tables, version),
             .vna_next = versions > 0 ? sizeof(Elf64_Vernaux) : 0);
    }
  }
  return libraries;
}

void write_dynamic_tables(Linker *linker, Text tables[PART_COUNT]) {
  Origins origins = {0};
  write_symbols(linker, tables, &origins);
  write_hash(linker, &tables[PART_HASH]);
  linker->library_count = write_needs(tables, origins);
  const int64_t entries[][2] = {
      {DT_HASH, linker->parts[PART_HASH].address},
      {DT_SYMTAB, linker->parts[PART_SYMBOLS].address},
      {DT_SYMENT, sizeof(Elf64_Sym)},
      {DT_STRTAB, linker->parts[PART_NAMES].address},
      {DT_STRSZ, (int64_t)tables[PART_NAMES].length},
      {DT_VERSYM, linker->parts[PART_VERSIONS].address},
      {DT_VERNEED, linker->parts[PART_NEEDED_VERSIONS].address},
      {DT_VERNEEDNUM, linker->library_count},
      {DT_RELA, linker->parts[PART_RELOCATIONS].address},
      {DT_RELASZ, linker->parts[PART_RELOCATIONS].bytes},
      {DT_RELAENT, sizeof(Elf64_Rela)},
      {DT_FLAGS, DF_BIND_NOW},
      {DT_NULL, 0},
  };
  text_append_bytes(&tables[PART_DYNAMIC], entries, sizeof entries);
}
