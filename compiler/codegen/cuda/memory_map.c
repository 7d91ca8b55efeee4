#include "compiler/codegen/cuda/memory_map.h"

#include "compiler/codegen/weights.h"
#include "compiler/support/integer.h"

// Even an empty part takes room, so that the allocation is never empty.
static int64_t reserve(MemoryMap *map, int64_t bytes) {
  const int64_t offset = map->bytes;
  map->bytes += round_up(max_int(bytes, 1), KILN_CUDA_ALIGNMENT);
  return offset;
}

MemoryMap memory_map_create(const Plan *plan, Arena *arena) {
  const HloFunction *function = plan->program->functions.at[0];
  MemoryMap map = {.weight_offsets = weight_offsets(plan, arena),
                   .argument_count = function->arguments.count};
  map.weight_bytes = map.weight_offsets[plan->constants.count];
  reserve(&map, map.weight_bytes);
  for (int i = 0; i < function->arguments.count; ++i) {
    const HloArgument *argument = &function->arguments.at[i];
    const KilnHome home = {reserve(&map, hlo_array_bytes(&argument->shape)), argument->is_written};
    VECTOR_PUSH(arena, &map.homes, home);
  }
  for (int i = 0; i < function->results.count; ++i) {
    const HloResult *result = &function->results.at[i];
    const int64_t offset = result->donor > 0 ? map.homes.at[result->donor - 1].offset
                                             : reserve(&map, hlo_array_bytes(&result->shape));
    VECTOR_PUSH(arena, &map.homes, (KilnHome){offset, true});
  }
  map.arena_offset = reserve(&map, plan->arena_bytes);
  return map;
}

int64_t memory_map_offset(const MemoryMap *map, const Place *place) {
  switch (place->space) {
    case SPACE_CONSTANT:
      return map->weight_offsets[place->number] + place->offset;
    case SPACE_ARGUMENT:
      return map->homes.at[place->number].offset + place->offset;
    case SPACE_RESULT:
      return map->homes.at[map->argument_count + place->number].offset + place->offset;
    default:
      return map->arena_offset + place->offset;
  }
}
