#include "compiler/artifacts/shared_library.h"

#include "compiler/artifacts/description.h"
#include "compiler/codegen/constants.h"
#include "compiler/codegen/descriptor.h"
#include "compiler/codegen/triple.h"
#include "compiler/link/link.h"
#include "compiler/link/runtime_archive.h"

#if defined(__x86_64__)
#define HOST "x86_64"
#elif defined(__aarch64__)
#define HOST "aarch64"
#else
#define HOST "none"
#endif

Bytes shared_library_host_runtime(void) {
  return (Bytes){(const char *)RUNTIME_ARCHIVE, RUNTIME_ARCHIVE_BYTES};
}

bool shared_library_check_target(const Target *target, Diagnostics *diagnostics) {
  return triple_matches(target->triple, HOST "-*-linux") ||
         triple_matches(target->triple, HOST "-*-linux-gnu") ||
         report_error(diagnostics,
                      "--out_shared_library: kiln writes one only for Linux with glibc, on the "
                      "architecture that it runs on, x86-64 or AArch64. For %s, link the objects "
                      "with that target's linker",
                      target->triple);
}

// What the runtime knows the model by.
static bool emit_bindings(const Target *target, const LibraryContents *contents, ObjectFile *object,
                          Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  LLVMModuleRef module = target_create_module(target, "bindings");
  const Bytes description = description_json(contents->program, arena);
  add_global(module, "kiln_library_description",
             pointer_to_bytes(module, description.data, description.size + 1));
  add_global(module, "kiln_library_model",
             LLVMAddGlobal(module, LLVMInt8TypeInContext(target->context),
                           descriptor_model_symbol(arena, contents->entry_point)));
  const bool ok = target_emit_object(target, module, arena, object, diagnostics);
  LLVMDisposeModule(module);
  return ok;
}

bool shared_library_write(const Target *target, const LibraryContents *contents, Bytes *library,
                          Diagnostics *diagnostics) {
  static const char *const CALLS[] = {"describe", "create",   "run",        "free",    "error",
                                      "reset",    "set_size", "result_dim", "arg_data"};
  Arena *arena = diagnostics->arena;
  ObjectFile bindings;
  if (!emit_bindings(target, contents, &bindings, diagnostics)) return false;
  LinkInputs inputs = {0};
  VECTOR_PUSH(arena, &inputs.objects, contents->function_object);
  VECTOR_PUSH(arena, &inputs.objects, object_bytes(bindings));
  link_add_archive(&inputs, contents->runtime, arena);
  for (int i = 0; i < COUNT_OF(CALLS); i++) {
    VECTOR_PUSH(arena, &inputs.exports,
                (LinkExport){arena_printf(arena, "%s_%s", contents->entry_point, CALLS[i]),
                             arena_printf(arena, "kiln_library_%s", CALLS[i])});
  }
  return link_shared_library(&inputs, library, diagnostics);
}
