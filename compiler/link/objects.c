#include <ar.h>
#include <string.h>

#include "compiler/codegen/weight_blob.h"
#include "compiler/link/linker.h"
#include "compiler/support/integer.h"
#include "compiler/support/map.h"

void link_add_archive(LinkInputs *inputs, Bytes archive, Arena *arena) {
  for (size_t at = SARMAG; at < archive.size;) {
    const struct ar_hdr *header = (const struct ar_hdr *)(archive.data + at);
    const char *member = (const char *)(header + 1);
    const size_t bytes = strtoul(header->ar_size, NULL, 10);
    // The others are tables of names. An object is copied to align it.
    if (bytes > SELFMAG && memcmp(member, ELFMAG, SELFMAG) == 0)
      VECTOR_PUSH(arena, &inputs->objects, (Bytes){arena_copy(arena, member, bytes), bytes});
    at += sizeof *header + bytes + bytes % 2;
  }
}

typedef struct Object {
  const char *file;
  const Elf64_Shdr *headers;
  size_t section_count;
  Section *sections;
  Symbol **symbols;
} Object;

static const void *contents_of(const Object *object, size_t section) {
  return object->file + object->headers[section].sh_offset;
}

// Returns 0 if it has none.
static size_t find_section(const Object *object, uint32_t type) {
  for (size_t i = 0; i < object->section_count; i++) {
    if (object->headers[i].sh_type == type) return i;
  }
  return 0;
}

// No exception passes through a model, so unwinding tables are left out, with the notes. A far blob
// is constant, whatever weight_blob.c calls it for other linkers' sake.
static Part part_of(const Elf64_Shdr *header, const char *name) {
  if (!(header->sh_flags & SHF_ALLOC) || strcmp(name, ".eh_frame") == 0) return PART_NONE;
  if (header->sh_flags & SHF_EXECINSTR) return PART_CODE;
  if (header->sh_size >= LEAST_FAR_BLOB_BYTES) return PART_FAR_CONSTANTS;
  if (header->sh_type != SHT_PROGBITS && header->sh_type != SHT_NOBITS) return PART_NONE;
  if (!(header->sh_flags & SHF_WRITE)) return PART_CONSTANTS;
  return strncmp(name, ".data.rel.ro", strlen(".data.rel.ro")) == 0 ? PART_RELOCATED_CONSTANTS
                                                                    : PART_DATA;
}

static void read_sections(Linker *linker, Object *object) {
  const Elf64_Ehdr *file = (const Elf64_Ehdr *)object->file;
  object->headers = (const Elf64_Shdr *)(object->file + file->e_shoff);
  // What does not fit 16 bits is in the first section's header.
  object->section_count = file->e_shnum > 0 ? file->e_shnum : object->headers->sh_size;
  const char *names = contents_of(
      object, file->e_shstrndx == SHN_XINDEX ? object->headers->sh_link : file->e_shstrndx);
  object->sections = ARENA_ARRAY(linker->arena, Section, object->section_count);
  for (size_t i = 1; i < object->section_count; i++) {
    const Elf64_Shdr *header = &object->headers[i];
    const Part part = part_of(header, names + header->sh_name);
    if (part == PART_NONE) continue;
    const int64_t alignment = max_int(1, (int64_t)header->sh_addralign);
    const int64_t offset = round_up(linker->parts[part].bytes, alignment);
    linker->parts[part].bytes = offset + (int64_t)header->sh_size;
    linker->parts[part].alignment = max_int(linker->parts[part].alignment, alignment);
    const char *contents = header->sh_type == SHT_NOBITS ? NULL : contents_of(object, i);
    object->sections[i] = (Section){header, contents, part, offset};
    VECTOR_PUSH(linker->arena, &linker->sections, &object->sections[i]);
  }
}

static Symbol *symbol_named(Map *globals, const char *name, bool is_global) {
  Symbol *symbol = is_global ? map_get_string(globals, name) : NULL;
  if (symbol) return symbol;
  symbol = ARENA_NEW(globals->arena, Symbol);
  symbol->name = name;
  if (is_global) map_put_string(globals, name, symbol);
  return symbol;
}

static bool read_symbols(Linker *linker, Object *object, Map *globals) {
  const size_t table = find_section(object, SHT_SYMTAB);
  const Elf64_Sym *entries = contents_of(object, table);
  const Elf32_Word *wide_indices = contents_of(object, find_section(object, SHT_SYMTAB_SHNDX));
  const char *names = contents_of(object, object->headers[table].sh_link);
  const size_t count = object->headers[table].sh_size / sizeof *entries;
  object->symbols = ARENA_ARRAY(linker->arena, Symbol *, count);
  for (size_t i = 0; i < count; i++) {
    const Elf64_Sym *entry = &entries[i];
    Symbol *symbol = object->symbols[i] =
        symbol_named(globals, names + entry->st_name, ELF64_ST_BIND(entry->st_info) != STB_LOCAL);
    const size_t index = entry->st_shndx == SHN_XINDEX     ? wide_indices[i]
                         : entry->st_shndx < SHN_LORESERVE ? entry->st_shndx
                                                           : SHN_UNDEF;
    if (object->sections[index].part == PART_NONE) continue;
    if (symbol->section) {
      return report_error(linker->diagnostics,
                          "the shared library's runtime has a symbol %s too; choose another "
                          "--entry_point",
                          symbol->name);
    }
    symbol->section = &object->sections[index];
    symbol->offset = (int64_t)entry->st_value;
    symbol->bytes = (int64_t)entry->st_size;
  }
  return true;
}

static void read_relocations(Linker *linker, const Object *object) {
  for (size_t i = 0; i < object->section_count; i++) {
    const Elf64_Shdr *header = &object->headers[i];
    if (header->sh_type != SHT_RELA || object->sections[header->sh_info].part == PART_NONE)
      continue;
    const Elf64_Rela *entries = contents_of(object, i);
    for (size_t r = 0; r < header->sh_size / sizeof *entries; r++) {
      VECTOR_PUSH(linker->arena, &linker->relocations,
                  (Relocation){&object->sections[header->sh_info], &entries[r],
                               object->symbols[ELF64_R_SYM(entries[r].r_info)]});
    }
  }
}

bool read_objects(Linker *linker) {
  const LinkInputs *inputs = linker->inputs;
  Map globals = {.arena = linker->arena};
  linker->machine = ((const Elf64_Ehdr *)inputs->objects.at->data)->e_machine;
  for (int i = 0; i < inputs->objects.count; i++) {
    Object object = {.file = inputs->objects.at[i].data};
    read_sections(linker, &object);
    if (!read_symbols(linker, &object, &globals)) return false;
    read_relocations(linker, &object);
  }
  for (int i = 0; i < inputs->exports.count; i++) {
    const LinkExport *export = &inputs->exports.at[i];
    if (import_origin(linker->machine, export->name).library) {
      return report_error(linker->diagnostics,
                          "the shared library would hide the system's %s; choose another "
                          "--entry_point",
                          export->name);
    }
    Symbol *symbol = symbol_named(&globals, export->symbol, true);
    if (!symbol->section)
      return report_error(linker->diagnostics, "the runtime lacks %s", export->symbol);
    VECTOR_PUSH(linker->arena, &linker->exports, symbol);
  }
  return true;
}
