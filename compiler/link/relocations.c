#include <string.h>

#include "compiler/link/linker.h"

// What a relocation writes, given an address.
typedef enum Field {
  FIELD_ADDRESS,     // All of it, by the loader.
  FIELD_DISTANCE,    // From the field, in 32 bits.
  FIELD_BRANCH,      // The rest are in AArch64's instructions. The distance, in words.
  FIELD_PAGES,       // The distance between their pages of 4 KiB.
  FIELD_PAGE_OFFSET  // Its last 12 bits, in units of the access.
} Field;

typedef struct Kind {
  int machine;
  uint32_t type;
  Field field;
  bool is_of_slot;  // The address is that of the symbol's slot.
  int unit;
} Kind;

static const Kind KINDS[] = {
    {EM_X86_64, R_X86_64_64, FIELD_ADDRESS, false, 1},
    {EM_X86_64, R_X86_64_PC32, FIELD_DISTANCE, false, 1},
    {EM_X86_64, R_X86_64_PLT32, FIELD_DISTANCE, false, 1},
    {EM_X86_64, R_X86_64_GOTPCREL, FIELD_DISTANCE, true, 1},
    {EM_X86_64, R_X86_64_GOTPCRELX, FIELD_DISTANCE, true, 1},
    {EM_X86_64, R_X86_64_REX_GOTPCRELX, FIELD_DISTANCE, true, 1},
    {EM_AARCH64, R_AARCH64_ABS64, FIELD_ADDRESS, false, 1},
    {EM_AARCH64, R_AARCH64_PREL32, FIELD_DISTANCE, false, 1},
    {EM_AARCH64, R_AARCH64_CALL26, FIELD_BRANCH, false, 4},
    {EM_AARCH64, R_AARCH64_JUMP26, FIELD_BRANCH, false, 4},
    {EM_AARCH64, R_AARCH64_ADR_PREL_PG_HI21, FIELD_PAGES, false, 1},
    {EM_AARCH64, R_AARCH64_ADR_GOT_PAGE, FIELD_PAGES, true, 1},
    {EM_AARCH64, R_AARCH64_ADD_ABS_LO12_NC, FIELD_PAGE_OFFSET, false, 1},
    {EM_AARCH64, R_AARCH64_LDST8_ABS_LO12_NC, FIELD_PAGE_OFFSET, false, 1},
    {EM_AARCH64, R_AARCH64_LDST16_ABS_LO12_NC, FIELD_PAGE_OFFSET, false, 2},
    {EM_AARCH64, R_AARCH64_LDST32_ABS_LO12_NC, FIELD_PAGE_OFFSET, false, 4},
    {EM_AARCH64, R_AARCH64_LDST64_ABS_LO12_NC, FIELD_PAGE_OFFSET, false, 8},
    {EM_AARCH64, R_AARCH64_LDST128_ABS_LO12_NC, FIELD_PAGE_OFFSET, false, 16},
    {EM_AARCH64, R_AARCH64_LD64_GOT_LO12_NC, FIELD_PAGE_OFFSET, true, 8},
};

static const Kind *kind_of(const Linker *linker, uint32_t type) {
  for (const Kind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++) {
    if (kind->machine == linker->machine && kind->type == type) return kind;
  }
  return NULL;
}

static bool plan_relocation(Linker *linker, const Relocation *relocation) {
  const uint32_t type = ELF64_R_TYPE(relocation->entry->r_info);
  const Kind *kind = kind_of(linker, type);
  const Part part = relocation->section->part;
  const bool is_writable = part == PART_RELOCATED_CONSTANTS || part == PART_DATA;
  Symbol *symbol = relocation->symbol;
  if (!kind || (kind->field == FIELD_ADDRESS && !is_writable)) {
    return report_error(linker->diagnostics,
                        "unimplemented: a relocation of type %u to '%s' in a shared library", type,
                        symbol->name);
  }
  if (!symbol->section && !symbol->import) {
    symbol->origin = import_origin(linker->machine, symbol->name);
    if (!symbol->origin.library) {
      return report_error(linker->diagnostics, "unimplemented: a shared library that calls '%s'",
                          symbol->name);
    }
    VECTOR_PUSH(linker->arena, &linker->imports, symbol);
    symbol->import = linker->imports.count;
  }
  if ((kind->is_of_slot || symbol->import) && !symbol->slot) {
    VECTOR_PUSH(linker->arena, &linker->slots, symbol);
    symbol->slot = linker->slots.count;
  }
  linker->stored_addresses += kind->field == FIELD_ADDRESS;
  return true;
}

bool plan_relocations(Linker *linker) {
  for (int i = 0; i < linker->relocations.count; i++) {
    if (!plan_relocation(linker, &linker->relocations.at[i])) return false;
  }
  linker->parts[PART_STUBS].bytes = (int64_t)linker->imports.count * STUB_BYTES;
  linker->parts[PART_SLOTS].bytes = linker->slots.count * (int64_t)sizeof(Elf64_Addr);
  linker->parts[PART_RELOCATIONS].bytes =
      (linker->slots.count + linker->stored_addresses) * (int64_t)sizeof(Elf64_Rela);
  return true;
}

static bool fits(int64_t value, int bits) {
  const int64_t half = (int64_t)1 << (bits - 1);
  return value >= -half && value < half;
}

static uint32_t with_bits(uint32_t word, int first, int count, int64_t value) {
  const uint32_t mask = ((1U << count) - 1) << first;
  return (word & ~mask) | ((uint32_t)value << first & mask);
}

// For any field but FIELD_ADDRESS.
static bool write_field(const Linker *linker, const Kind *kind, int64_t place, int64_t address) {
  enum { PAGE_BYTES = 4096 };
  const int64_t distance = address - place, pages = address / PAGE_BYTES - place / PAGE_BYTES;
  uint32_t word = 0;
  memcpy(&word, linker->file + place, sizeof word);
  bool reaches = address % kind->unit == 0;
  if (kind->field == FIELD_DISTANCE) {
    reaches &= fits(distance, 32);
    word = (uint32_t)distance;
  } else if (kind->field == FIELD_BRANCH) {
    reaches &= fits(distance / kind->unit, 26);
    word = with_bits(word, 0, 26, distance / kind->unit);
  } else if (kind->field == FIELD_PAGES) {
    reaches &= fits(pages, 21);
    word = with_bits(with_bits(word, 29, 2, pages), 5, 19, (pages - (pages & 3)) / 4);
  } else {
    word = with_bits(word, 10, 12, address % PAGE_BYTES / kind->unit);
  }
  memcpy(linker->file + place, &word, sizeof word);
  return reaches || report_error(linker->diagnostics, "the code is too large for a shared library");
}

static int64_t slot_address(const Linker *linker, const Symbol *symbol) {
  return linker->parts[PART_SLOTS].address + (symbol->slot - 1) * (int64_t)sizeof(Elf64_Addr);
}

static bool write_stub(const Linker *linker, const Symbol *import) {
  const int64_t stub = symbol_address(linker, import), slot = slot_address(linker, import);
  if (linker->machine == EM_X86_64) {
    static const uint8_t JUMP[] = {0xff, 0x25};  // jmp *slot(%rip)
    memcpy(linker->file + stub, JUMP, sizeof JUMP);
    return write_field(linker, kind_of(linker, R_X86_64_PC32), stub + 2, slot - 4);
  }
  // adrp x16, slot; ldr x17, [x16, :lo12:slot]; br x17
  static const uint32_t JUMP[] = {0x90000010, 0xf9400211, 0xd61f0220};
  memcpy(linker->file + stub, JUMP, sizeof JUMP);
  return write_field(linker, kind_of(linker, R_AARCH64_ADR_GOT_PAGE), stub, slot) &&
         write_field(linker, kind_of(linker, R_AARCH64_LD64_GOT_LO12_NC), stub + 4, slot);
}

static Elf64_Rela adding_base(const Linker *linker, int64_t place, int64_t address) {
  const uint32_t type = linker->machine == EM_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
  return (Elf64_Rela){(Elf64_Addr)place, ELF64_R_INFO(0, type), address};
}

static Elf64_Rela filling_slot(const Linker *linker, const Symbol *symbol) {
  const int64_t slot = slot_address(linker, symbol);
  if (!symbol->import) return adding_base(linker, slot, symbol_address(linker, symbol));
  const uint32_t type = linker->machine == EM_X86_64 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT;
  return (Elf64_Rela){(Elf64_Addr)slot, ELF64_R_INFO(symbol->import, type), 0};
}

bool apply_relocations(const Linker *linker) {
  Elf64_Rela *for_loader = (Elf64_Rela *)(linker->file + linker->parts[PART_RELOCATIONS].address);
  for (int i = 0; i < linker->relocations.count; i++) {
    const Relocation *relocation = &linker->relocations.at[i];
    const Elf64_Rela *entry = relocation->entry;
    const Kind *kind = kind_of(linker, ELF64_R_TYPE(entry->r_info));
    const int64_t place = section_address(linker, relocation->section) + (int64_t)entry->r_offset;
    const int64_t address =
        (kind->is_of_slot ? slot_address : symbol_address)(linker, relocation->symbol) +
        entry->r_addend;
    if (kind->field == FIELD_ADDRESS) {
      *for_loader++ = adding_base(linker, place, address);
    } else if (!write_field(linker, kind, place, address)) {
      return false;
    }
  }
  for (int i = 0; i < linker->slots.count; i++) {
    const Symbol *symbol = linker->slots.at[i];
    *for_loader++ = filling_slot(linker, symbol);
    if (symbol->import && !write_stub(linker, symbol)) return false;
  }
  return true;
}
