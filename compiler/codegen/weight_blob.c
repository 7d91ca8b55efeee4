// LLVM copies a constant four times on its way into an object. So for ELF it only emits an empty
// section, whose header is then pointed at bytes that follow the rest of the file.
//
// A program's code, its own and its libraries', reaches its data with offsets of 32 bits or so. A
// blob of gigabytes must therefore lie outside all that, and the linker's choice follows from the
// section's name and flags:
//
//   [notes] .text .rodata .data [writable] .bss [x86-64's large sections]
#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier): for madvise.

#include "compiler/codegen/weight_blob.h"

#include <elf.h>
#include <inttypes.h>
#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "compiler/codegen/constants.h"
#include "compiler/codegen/triple.h"
#include "compiler/support/integer.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };
#define MIB ((int64_t)1 << 20)

typedef struct Placement {
  const char *triple;
  int64_t least_bytes;
  const char *section, *flags;
} Placement;

// The first match counts. Each limit leaves 256 MiB of an offset's range for the program.
static const Placement PLACEMENTS[] = {
    // lld puts large read-only data first, where it would push code that is not
    // position-independent past 2 GiB.
    {"x86_64*", 1792 * MIB, ".ldata", "\"awl\""},
    {"x86_64*", LEAST_FAR_BLOB_BYTES, ".lrodata", "\"al\""},
    // AArch64 reaches data within 4 GiB, but its unwinding tables reach code only within 2.
    {"aarch64*", 3840 * MIB, ".note", "\"a\",%note"},
    {"aarch64*", 1792 * MIB, ".ldata", "\"aw\""},
    {"*", 1792 * MIB, ".note", "\"a\",%note"},
    {"*", 0, ".rodata", "\"a\""},
};

typedef struct Blob {
  const BlobWriter *writer;
  LLVMValueRef global;
  int64_t bytes;
  const char *section;
  int64_t offset;  // In the file.
} Blob;

typedef VECTOR(Blob) Blobs;

static int64_t blob_bytes(LLVMValueRef blob) {
  return (int64_t)LLVMGetArrayLength2(LLVMGlobalGetValueType(blob));
}

LLVMValueRef weight_blob_declare(LLVMModuleRef module, const char *name, int64_t bytes) {
  LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetModuleContext(module));
  LLVMValueRef blob = LLVMAddGlobal(module, LLVMArrayType2(byte, (uint64_t)bytes), name);
  LLVMSetGlobalConstant(blob, true);
  LLVMSetAlignment(blob, WEIGHT_BLOB_ALIGNMENT);
  LLVMSetVisibility(blob, LLVMHiddenVisibility);
  return blob;
}

LLVMValueRef weight_blob_address(LLVMBuilderRef builder, LLVMValueRef blob) {
  if (blob_bytes(blob) < LEAST_FAR_BLOB_BYTES) return blob;
  LLVMValueRef address =
      LLVMBuildLoad2(builder, LLVMTypeOf(blob), pointer_to(LLVMGetGlobalParent(blob), blob), "");
  LLVMSetVolatile(address, true);  // Or the optimiser would put the blob back in its place.
  return address;
}

// Defines the blob as an empty section, and returns that section's name.
static const char *add_section(const Target *target, LLVMModuleRef module, const Blob *blob,
                               Arena *arena) {
  const Placement *place = PLACEMENTS;
  while (blob->bytes < place->least_bytes || !triple_matches(target->triple, place->triple))
    place++;
  const char *name = blob->writer->name;
  const char *section = arena_printf(arena, "%s.%s", place->section, name);
  const char *definition = arena_printf(arena, ".pushsection %s,%s\n.balign %d\n%s:\n.popsection",
                                        section, place->flags, WEIGHT_BLOB_ALIGNMENT, name);
  LLVMAppendModuleInlineAsm(module, definition, strlen(definition));
  return section;
}

// The two classes of ELF differ only in their types.
#define DEFINE_POINT_SECTION(function, Header, Section)                                            \
  static void function(char *file, const Blob *blob) {                                             \
    const Header *header = (const Header *)file;                                                   \
    Section *section = (void *)(file + header->e_shoff);                                           \
    const size_t index = header->e_shstrndx == SHN_XINDEX ? section->sh_link : header->e_shstrndx; \
    const char *names = file + section[index].sh_offset;                                           \
    while (strcmp(names + section->sh_name, blob->section) != 0) section++;                        \
    section->sh_offset = (__typeof__(section->sh_offset))blob->offset;                             \
    section->sh_size = (__typeof__(section->sh_size))blob->bytes;                                  \
  }
DEFINE_POINT_SECTION(point_section32, Elf32_Ehdr, Elf32_Shdr)
DEFINE_POINT_SECTION(point_section64, Elf64_Ehdr, Elf64_Shdr)

// Huge pages save most of the time that it takes to fill a large one.
char *weight_blob_allocate(int64_t bytes, Arena *arena) {
  const int64_t alignment = bytes < HUGE_PAGE_BYTES ? WEIGHT_BLOB_ALIGNMENT : HUGE_PAGE_BYTES;
  char *memory = arena_alloc(arena, (size_t)(bytes + alignment));
  char *file = memory + (round_up((intptr_t)memory, alignment) - (intptr_t)memory);
  if (alignment == HUGE_PAGE_BYTES) madvise(file, (size_t)bytes, MADV_HUGEPAGE);
  return file;
}

// Far blobs come last, so that a loader can leave them out of its copy.
static int64_t lay_out(Blobs *blobs, int64_t end) {
  for (int is_far = 0; is_far < 2; is_far++) {
    for (Blob *blob = blobs->at; blob < blobs->at + blobs->count; blob++) {
      if ((blob->bytes >= LEAST_FAR_BLOB_BYTES) != is_far) continue;
      blob->offset = round_up(end, WEIGHT_BLOB_ALIGNMENT);
      end = blob->offset + blob->bytes;
    }
  }
  return end;
}

static bool emit_elf(const Target *target, LLVMModuleRef module, Blobs *blobs, Arena *arena,
                     ObjectFile *object, Diagnostics *diagnostics) {
  for (int i = 0; i < blobs->count; i++)
    blobs->at[i].section = add_section(target, module, &blobs->at[i], arena);
  ObjectFile code;
  if (!target_emit_object(target, module, arena, &code, diagnostics)) return false;
  const int64_t bytes = lay_out(blobs, (int64_t)code.size);
  char *file = memcpy(weight_blob_allocate(bytes, arena), code.data, code.size);
  for (int i = 0; i < blobs->count; i++) {
    const Blob *blob = &blobs->at[i];
    (file[EI_CLASS] == ELFCLASS32 ? point_section32 : point_section64)(file, blob);
    blob->writer->write(file + blob->offset, blob->writer->context);
  }
  *object = (ObjectFile){file, (size_t)bytes};
  return true;
}

static void define_as_constant(const Target *target, const Blob *blob) {
  char *contents = checked_allocation(calloc((size_t)blob->bytes + 1, 1));
  blob->writer->write(contents, blob->writer->context);
  LLVMSetInitializer(blob->global, LLVMConstStringInContext2(target->context, contents,
                                                             (size_t)blob->bytes, true));
  free(contents);
  LLVMSetVisibility(blob->global, LLVMDefaultVisibility);
  LLVMSetLinkage(blob->global, LLVMInternalLinkage);  // Shards know it by its name.
}

bool emit_object_with_blobs(const Target *target, LLVMModuleRef module, const BlobWriter *writers,
                            int count, Arena *arena, ObjectFile *object, Diagnostics *diagnostics) {
  Blobs blobs = {0};
  int64_t bytes = 0;
  for (int i = 0; i < count; i++) {
    LLVMValueRef global = LLVMGetNamedGlobal(module, writers[i].name);
    if (global == NULL) continue;
    VECTOR_PUSH(arena, &blobs,
                (Blob){.writer = &writers[i], .global = global, .bytes = blob_bytes(global)});
    bytes += blob_bytes(global);
  }
  const bool is_elf = target_has_elf_objects(target, module);
  if (bytes > INT32_MAX && (!is_elf || LLVMPointerSize(LLVMGetModuleDataLayout(module)) < 8)) {
    return report_error(diagnostics,
                        "the weights take %" PRId64
                        " bytes, but a program for %s can hold only 2 GiB; 64-bit ELF has no limit",
                        bytes, target->triple);
  }
  if (is_elf) return emit_elf(target, module, &blobs, arena, object, diagnostics);
  for (int i = 0; i < blobs.count; i++) define_as_constant(target, &blobs.at[i]);
  return target_emit_object(target, module, arena, object, diagnostics);
}
