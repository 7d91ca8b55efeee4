// The state that the steps of a link share.
//
// Every address in the library is also its offset in the file. References between the objects are
// settled here. The loader is left to add its base to stored addresses, and to find the imports,
// each of which has a slot in the table of addresses and a stub that jumps through that slot.
#ifndef KILN_COMPILER_LINK_LINKER_H_
#define KILN_COMPILER_LINK_LINKER_H_

#include <elf.h>

#include "compiler/link/link.h"
#include "compiler/support/text.h"

// The library's sections, in order.
typedef enum Part {
  PART_NONE,
  PART_HASH,
  PART_SYMBOLS,
  PART_NAMES,
  PART_VERSIONS,
  PART_NEEDED_VERSIONS,
  PART_RELOCATIONS,
  PART_STUBS,
  PART_CODE,
  PART_DYNAMIC,
  PART_SLOTS,
  PART_RELOCATED_CONSTANTS,
  PART_DATA,
  PART_CONSTANTS,
  PART_FAR_CONSTANTS,  // Last, since everything else must be within reach of the code.
  PART_SECTION_NAMES,
  PART_COUNT
} Part;

enum { STUB_BYTES = 16 };

typedef struct Section {
  const Elf64_Shdr *header;
  const char *contents;  // Null for zeros.
  Part part;
  int64_t offset;  // In its part.
} Section;

typedef struct Origin {
  const char *library, *version;
} Origin;

typedef struct Symbol {
  const char *name;
  const Section *section;  // Null for an import.
  int64_t offset, bytes;
  Origin origin;  // Of an import.
  int import;     // One more than its place among the imports, which is its dynamic symbol; or 0.
  int slot;       // One more than its place in the table of addresses, or 0.
} Symbol;

typedef struct Relocation {
  const Section *section;
  const Elf64_Rela *entry;
  Symbol *symbol;
} Relocation;

typedef struct Linker {
  Arena *arena;
  Diagnostics *diagnostics;
  const LinkInputs *inputs;
  int machine;  // EM_X86_64 or EM_AARCH64.
  VECTOR(Section *) sections;
  VECTOR(Relocation) relocations;
  VECTOR(Symbol *) exports, imports, slots;
  int stored_addresses;  // The relocations that the loader finishes, apart from the slots.
  struct {
    int64_t address, bytes, alignment;
  } parts[PART_COUNT];
  int library_count;  // Of those that the imports come from.
  char *file;
} Linker;

static inline int64_t section_address(const Linker *linker, const Section *section) {
  return linker->parts[section->part].address + section->offset;
}

// An import's is its stub's.
static inline int64_t symbol_address(const Linker *linker, const Symbol *symbol) {
  if (symbol->section) return section_address(linker, symbol->section) + symbol->offset;
  return linker->parts[PART_STUBS].address + (int64_t)(symbol->import - 1) * STUB_BYTES;
}

// objects.c: gives each section its place in a part, and finds the relocations and the exports.
bool read_objects(Linker *linker);

// imports.c: the library is null for a function that may not be imported.
Origin import_origin(int machine, const char *name);

// relocations.c: the first finds the imports and the slots, and sizes their parts. The second fills
// those, and mends the sections in the file.
bool plan_relocations(Linker *linker);
bool apply_relocations(const Linker *linker);

// dynamic.c: the tables for the loader, by part. Their sizes do not depend on any address.
void write_dynamic_tables(Linker *linker, Text tables[PART_COUNT]);

#endif
