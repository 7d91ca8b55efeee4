#include "compiler/codegen/cuda/emit.h"

#include <string.h>

#include "compiler/codegen/constants.h"
#include "compiler/codegen/cuda/thunk_table.h"
#include "compiler/codegen/weight_blob.h"

static LLVMValueRef pointer_to_table(LLVMModuleRef module, const void *items, int count,
                                     size_t item_bytes) {
  if (count == 0) return null_pointer(module);
  LLVMValueRef table = pointer_to_bytes(module, items, (size_t)count * item_bytes);
  LLVMSetAlignment(table, sizeof(int64_t));
  return table;
}

static LLVMValueRef describe_program(LLVMModuleRef host, const char *ptx, const ThunkTable *table,
                                     const MemoryMap *map, bool has_weights_file, Arena *arena) {
  Text names = {.arena = arena};
  for (int i = 0; i < table->kernel_names.count; i++) {
    text_append_bytes(&names, table->kernel_names.at[i], strlen(table->kernel_names.at[i]) + 1);
  }
  LLVMValueRef fields[] = {
      pointer_to_bytes(host, ptx, strlen(ptx) + 1),
      pointer_to_bytes(host, text_string(&names), names.length + 1),
      size_constant(host, table->kernel_names.count),
      pointer_to_table(host, table->thunks.at, table->thunks.count, sizeof(KilnThunk)),
      pointer_to_table(host, table->offsets.at, table->offsets.count, sizeof(int64_t)),
      pointer_to_table(host, map->homes.at, map->homes.count, sizeof(KilnHome)),
      has_weights_file ? null_pointer(host)
                       : weight_blob_declare(host, WEIGHTS_BLOB, map->weight_bytes),
      size_constant(host, map->weight_bytes),
      size_constant(host, map->bytes),
  };
  _Static_assert(sizeof(fields) == sizeof(KilnCudaProgram), "one value for each field");
  return pointer_to(host, struct_constant(host, fields, COUNT_OF(fields)));
}

bool cuda_emit(const Target *gpu, const Plan *plan, const CudaEmitOptions *options,
               LLVMModuleRef host, CudaProgram *emitted, Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  const MemoryMap map = memory_map_create(plan, arena);
  LLVMModuleRef kernels = target_create_module(gpu, "kernels");
  ThunkTable table;
  const char *ptx =
      thunk_table_create(plan, &map, options->profiles, kernels, arena, &table, diagnostics)
          ? ptx_emit(gpu, kernels, &options->cuda, options->dump_directory, arena, diagnostics)
          : NULL;
  LLVMDisposeModule(kernels);
  if (ptx != NULL) {
    *emitted = (CudaProgram){
        .device = LLVMAddGlobal(host, LLVMInt8TypeInContext(gpu->context), CUDA_DEVICE_SYMBOL),
        .program = describe_program(host, ptx, &table, &map, options->has_weights_file, arena),
        .ptx_bytes = (int64_t)strlen(ptx),
        .weight_bytes = map.weight_bytes,
        .device_bytes = map.bytes};
  }
  arena_destroy(arena);
  return ptx != NULL;
}
