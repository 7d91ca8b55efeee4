// Large constant arrays in an object: a model's weights, and its variables' initial values.
#ifndef KILN_COMPILER_CODEGEN_WEIGHT_BLOB_H_
#define KILN_COMPILER_CODEGEN_WEIGHT_BLOB_H_

#include "compiler/codegen/target.h"

#define WEIGHTS_BLOB "kiln.weights"
#define INITIAL_VALUES_BLOB "kiln.initial_values"

enum {
  WEIGHT_BLOB_ALIGNMENT = 64,
  // A blob of this size has only 64-bit addresses that lead to it, so it may be anywhere.
  LEAST_FAR_BLOB_BYTES = 256 << 20,
};

// It has no value yet, so the optimiser spends no time on it. Constants may point into it.
LLVMValueRef weight_blob_declare(LLVMModuleRef module, const char *name, int64_t bytes);

// How code reaches it.
LLVMValueRef weight_blob_address(LLVMBuilderRef builder, LLVMValueRef blob);

// Memory for a file: zeroed, and aligned so that a blob can be used where it lies.
char *weight_blob_allocate(int64_t bytes, Arena *arena);

typedef struct BlobWriter {
  const char *name;
  void (*write)(char *blob, void *context);  // Over zeros.
  void *context;
} BlobWriter;

// As target_emit_object, with a writer for each blob that the module declares.
bool emit_object_with_blobs(const Target *target, LLVMModuleRef module, const BlobWriter *writers,
                            int count, Arena *arena, ObjectFile *object, Diagnostics *diagnostics);

#endif
