// Hugging Face's .safetensors files: a length, a JSON header of that length, and the data.
#ifndef KILN_COMPILER_IMPORT_WEIGHTS_SAFETENSORS_H_
#define KILN_COMPILER_IMPORT_WEIGHTS_SAFETENSORS_H_

#include "compiler/import/weights/tensors.h"

// Both append to `tensors`. Those of a large file stay in its mapping.
bool safetensors_read(Arena *arena, const char *path, NamedTensors *tensors,
                      Diagnostics *diagnostics);
// For the index of a sharded model, whose "weight_map" names each tensor's file.
bool safetensors_read_index(Arena *arena, const char *path, NamedTensors *tensors,
                            Diagnostics *diagnostics);

#endif
