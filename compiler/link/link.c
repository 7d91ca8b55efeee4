// Lays out the library's parts, and writes its headers.
#include <string.h>

#include "compiler/codegen/weight_blob.h"
#include "compiler/link/linker.h"
#include "compiler/support/integer.h"

typedef struct PartForm {
  const char *name;
  uint32_t type;
  uint64_t flags;
  Part link;
  uint64_t entry_bytes;
} PartForm;

enum { READ = SHF_ALLOC, RUN = SHF_ALLOC | SHF_EXECINSTR, WRITE = SHF_ALLOC | SHF_WRITE };

static const PartForm FORMS[PART_COUNT] = {
    [PART_NONE] = {"", SHT_NULL, 0, PART_NONE, 0},
    [PART_HASH] = {".hash", SHT_HASH, READ, PART_SYMBOLS, sizeof(Elf64_Word)},
    [PART_SYMBOLS] = {".dynsym", SHT_DYNSYM, READ, PART_NAMES, sizeof(Elf64_Sym)},
    [PART_NAMES] = {".dynstr", SHT_STRTAB, READ, PART_NONE, 0},
    [PART_VERSIONS] = {".gnu.version", SHT_GNU_versym, READ, PART_SYMBOLS, sizeof(Elf64_Versym)},
    [PART_NEEDED_VERSIONS] = {".gnu.version_r", SHT_GNU_verneed, READ, PART_NAMES, 0},
    [PART_RELOCATIONS] = {".rela.dyn", SHT_RELA, READ, PART_SYMBOLS, sizeof(Elf64_Rela)},
    [PART_STUBS] = {".plt.got", SHT_PROGBITS, RUN, PART_NONE, STUB_BYTES},
    [PART_CODE] = {".text", SHT_PROGBITS, RUN, PART_NONE, 0},
    [PART_DYNAMIC] = {".dynamic", SHT_DYNAMIC, WRITE, PART_NAMES, sizeof(Elf64_Dyn)},
    [PART_SLOTS] = {".got", SHT_PROGBITS, WRITE, PART_NONE, sizeof(Elf64_Addr)},
    [PART_RELOCATED_CONSTANTS] = {".data.rel.ro", SHT_PROGBITS, WRITE, PART_NONE, 0},
    [PART_DATA] = {".data", SHT_PROGBITS, WRITE, PART_NONE, 0},
    [PART_CONSTANTS] = {".rodata", SHT_PROGBITS, READ, PART_NONE, 0},
    [PART_FAR_CONSTANTS] = {".lrodata", SHT_PROGBITS, READ, PART_NONE, 0},
    [PART_SECTION_NAMES] = {".shstrtab", SHT_STRTAB, 0, PART_NONE, 0},
};

typedef struct Segment {
  uint32_t type, flags;
  Part first, last;
} Segment;

// The first starts with the file. What only the loader writes is read-only afterwards.
static const Segment SEGMENTS[] = {
    {PT_LOAD, PF_R, PART_NONE, PART_RELOCATIONS},
    {PT_LOAD, PF_R | PF_X, PART_STUBS, PART_CODE},
    {PT_LOAD, PF_R | PF_W, PART_DYNAMIC, PART_DATA},
    {PT_LOAD, PF_R, PART_CONSTANTS, PART_FAR_CONSTANTS},
    {PT_DYNAMIC, PF_R | PF_W, PART_DYNAMIC, PART_DYNAMIC},
    {PT_GNU_RELRO, PF_R, PART_DYNAMIC, PART_RELOCATED_CONSTANTS},
    {PT_GNU_STACK, PF_R | PF_W, PART_NONE, PART_NONE},
};

// The largest that a kernel for the machine may have.
static int64_t page_bytes(const Linker *linker) {
  return linker->machine == EM_AARCH64 ? 64 << 10 : 4 << 10;
}

static bool starts_page(Part part) {
  return part == PART_STUBS || part == PART_DYNAMIC || part == PART_DATA || part == PART_CONSTANTS;
}

// Returns the offset of the section headers, which come last.
static int64_t lay_out(Linker *linker, const Text *tables) {
  enum { LEAST_ALIGNMENT = 8 };
  int64_t end = sizeof(Elf64_Ehdr) + COUNT_OF(SEGMENTS) * sizeof(Elf64_Phdr);
  for (Part part = PART_NONE + 1; part < PART_COUNT; part++) {
    const int64_t alignment = max_int(linker->parts[part].alignment, LEAST_ALIGNMENT);
    linker->parts[part].alignment = alignment;
    linker->parts[part].address = round_up(end, starts_page(part) ? page_bytes(linker) : alignment);
    linker->parts[part].bytes += (int64_t)tables[part].length;
    end = linker->parts[part].address + linker->parts[part].bytes;
  }
  return round_up(end, LEAST_ALIGNMENT);
}

static void write_tables(Linker *linker, Text *tables) {
  for (Part part = 0; part < PART_COUNT; part++) tables[part] = (Text){.arena = linker->arena};
  for (Part part = 0; part < PART_COUNT; part++)
    text_append_bytes(&tables[PART_SECTION_NAMES], FORMS[part].name, strlen(FORMS[part].name) + 1);
  write_dynamic_tables(linker, tables);
}

static void write_program_headers(const Linker *linker, Elf64_Phdr *headers) {
  for (int i = 0; i < COUNT_OF(SEGMENTS); i++) {
    const Segment *segment = &SEGMENTS[i];
    const uint64_t start = (uint64_t)linker->parts[segment->first].address;
    int64_t end = linker->parts[segment->last].address + linker->parts[segment->last].bytes;
    if (segment->type == PT_GNU_RELRO) end = round_up(end, page_bytes(linker));
    headers[i] = (Elf64_Phdr){
        .p_type = segment->type,
        .p_flags = segment->flags,
        .p_offset = start,
        .p_vaddr = start,
        .p_paddr = start,
        .p_filesz = (uint64_t)end - start,
        .p_memsz = (uint64_t)end - start,
        .p_align = segment->type == PT_LOAD ? (uint64_t)page_bytes(linker) : sizeof(Elf64_Addr)};
  }
}

// The loader needs none of these, but linkers and other tools do.
static void write_section_headers(const Linker *linker, Elf64_Shdr *headers) {
  size_t name = 0;
  for (Part part = 0; part < PART_COUNT; name += strlen(FORMS[part++].name) + 1) {
    const PartForm *form = &FORMS[part];
    const uint64_t address = (uint64_t)linker->parts[part].address;
    headers[part] = (Elf64_Shdr){.sh_name = (Elf64_Word)name,
                                 .sh_type = form->type,
                                 .sh_flags = form->flags,
                                 .sh_addr = form->flags & SHF_ALLOC ? address : 0,
                                 .sh_offset = address,
                                 .sh_size = (uint64_t)linker->parts[part].bytes,
                                 .sh_link = form->link,
                                 .sh_addralign = (uint64_t)linker->parts[part].alignment,
                                 .sh_entsize = form->entry_bytes};
  }
  headers[PART_SYMBOLS].sh_info = 1;  // The first that is not local.
  headers[PART_NEEDED_VERSIONS].sh_info = (Elf64_Word)linker->library_count;
}

static void write_headers(const Linker *linker, int64_t section_headers) {
  Elf64_Ehdr *header = (Elf64_Ehdr *)linker->file;
  *header = (Elf64_Ehdr){
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = (Elf64_Half)linker->machine,
      .e_version = EV_CURRENT,
      .e_phoff = sizeof(Elf64_Ehdr),
      .e_shoff = (Elf64_Off)section_headers,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = COUNT_OF(SEGMENTS),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = PART_COUNT,
      .e_shstrndx = PART_SECTION_NAMES};
  write_program_headers(linker, (Elf64_Phdr *)(header + 1));
  write_section_headers(linker, (Elf64_Shdr *)(linker->file + section_headers));
}

static void write_contents(const Linker *linker, const Text *tables) {
  for (Part part = 0; part < PART_COUNT; part++) {
    if (tables[part].length > 0)
      memcpy(linker->file + linker->parts[part].address, tables[part].data, tables[part].length);
  }
  for (int i = 0; i < linker->sections.count; i++) {
    const Section *section = linker->sections.at[i];
    char *place = linker->file + section_address(linker, section);
    if (section->contents) memcpy(place, section->contents, section->header->sh_size);
  }
}

bool link_shared_library(const LinkInputs *inputs, Bytes *library, Diagnostics *diagnostics) {
  Linker linker = {.arena = diagnostics->arena, .diagnostics = diagnostics, .inputs = inputs};
  if (!read_objects(&linker) || !plan_relocations(&linker)) return false;
  Text tables[PART_COUNT];
  write_tables(&linker, tables);  // For their sizes, which decide the addresses in them.
  const int64_t section_headers = lay_out(&linker, tables);
  write_tables(&linker, tables);
  const int64_t bytes = section_headers + PART_COUNT * (int64_t)sizeof(Elf64_Shdr);
  linker.file = weight_blob_allocate(bytes, linker.arena);
  write_headers(&linker, section_headers);
  write_contents(&linker, tables);
  *library = (Bytes){linker.file, (size_t)bytes};
  return apply_relocations(&linker);
}
