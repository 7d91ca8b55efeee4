#include "compiler/codegen/cuda/memory_map.h"

#include "compiler/codegen/weights.h"
#include "compiler/support/integer.h"

// Even an empty part takes room, so that the allocation is never empty.
static int64_t reserve(MemoryMap *map, int64_t bytes) {
  const int64_t offset = map->bytes;
  map->bytes += round_up(max_int(bytes, 1), KILN_CUDA_ALIGNMENT);
  return offset;
}

static int64_t feed_offset(MemoryMap *map, const HloProgram *program, int number,
                           const HloArgument *feed) {
  const HloSharedFeed *first = feed->shared ? &program->shared_feeds.at[feed->shared - 1] : NULL;
  if (first == NULL || first->function == number)
    return reserve(map, hlo_array_bytes(&feed->shape));
  return map->homes.at[map->first_arguments[first->function] + first->feed].offset;
}

static void add_homes(MemoryMap *map, const HloProgram *program, int number, Arena *arena) {
  const HloFunction *function = program->functions.at[number];
  const int first = map->first_arguments[number] = map->homes.count;
  for (int i = 0, feeds = hlo_feed_count(function); i < feeds; ++i) {
    const int64_t offset = feed_offset(map, program, number, &function->arguments.at[i]);
    VECTOR_PUSH(arena, &map->homes, (KilnHome){offset, false});
  }
  const int first_variable = hlo_feed_count(program->functions.at[0]);
  for (int i = 0; i < program->variables.count; ++i) {
    const int64_t offset = number > 0
                               ? map->homes.at[first_variable + i].offset
                               : reserve(map, hlo_array_bytes(&program->variables.at[i].shape));
    VECTOR_PUSH(arena, &map->homes, (KilnHome){offset, false});
  }
  for (int i = 0; i < function->arguments.count; ++i) {
    const HloArgument *argument = &function->arguments.at[i];
    map->homes.at[first + argument->slot].is_written = argument->is_written;
  }
  map->first_results[number] = map->homes.count;
  for (int i = 0; i < function->results.count; ++i) {
    const HloResult *result = &function->results.at[i];
    const int64_t offset = result->donor > 0 ? map->homes.at[first + result->donor - 1].offset
                                             : reserve(map, hlo_array_bytes(&result->shape));
    VECTOR_PUSH(arena, &map->homes, (KilnHome){offset, true});
  }
}

MemoryMap memory_map_create(const Plan *plan, Arena *arena) {
  const int count = plan->program->functions.count;
  MemoryMap map = {.weight_offsets = weight_offsets(plan, arena),
                   .first_arguments = ARENA_ARRAY(arena, int, count),
                   .first_results = ARENA_ARRAY(arena, int, count)};
  map.weight_bytes = map.weight_offsets[plan->constants.count];
  reserve(&map, map.weight_bytes);
  for (int i = 0; i < count; ++i) add_homes(&map, plan->program, i, arena);
  map.arena_offset = reserve(&map, plan->arena_bytes);
  return map;
}

int64_t memory_map_offset(const MemoryMap *map, int function, const Place *place) {
  switch (place->space) {
    case SPACE_CONSTANT:
      return map->weight_offsets[place->number] + place->offset;
    case SPACE_ARGUMENT:
      return map->homes.at[map->first_arguments[function] + place->number].offset + place->offset;
    case SPACE_RESULT:
      return map->homes.at[map->first_results[function] + place->number].offset + place->offset;
    default:
      return map->arena_offset + place->offset;
  }
}
