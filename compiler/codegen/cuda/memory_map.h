// Where everything is in the one allocation on the device.
#ifndef KILN_COMPILER_CODEGEN_CUDA_MEMORY_MAP_H_
#define KILN_COMPILER_CODEGEN_CUDA_MEMORY_MAP_H_

#include "compiler/plan/plan.h"
#include "runtime/cuda/program.h"

// The weights come first, then the arguments and results, then the arena.
typedef struct MemoryMap {
  const int64_t *weight_offsets;
  int64_t weight_bytes;
  VECTOR(KilnHome) homes;                // In the order of an instance's table.
  int *first_arguments, *first_results;  // For each function, among the homes.
  int64_t arena_offset;
  int64_t bytes;
} MemoryMap;

MemoryMap memory_map_create(const Plan *plan, Arena *arena);
int64_t memory_map_offset(const MemoryMap *map, int function, const Place *place);

#endif
