#include "compiler/import/mlir/location.h"

// Ends a cycle, and is far more than the frames that JAX records.
enum { MOST_NODES = 1024 };

const char *mlir_location_name(const MlirLocation *location) {
  for (int i = 0; i < MOST_NODES && location != NULL; ++i, location = location->inner) {
    if (location->name != NULL) return location->name;
  }
  return NULL;
}

MlirFrames mlir_location_frames(Arena *arena, const MlirLocation *location) {
  MlirFrames frames = {0};
  const MlirLocation *waiting[MOST_NODES];
  int waiting_count = 0;
  for (int i = 0; i < MOST_NODES && location != NULL; ++i) {
    if (location->file != NULL) VECTOR_PUSH(arena, &frames, location);
    if (location->outer != NULL) waiting[waiting_count++] = location->outer;
    location = location->inner;
    if (location == NULL && waiting_count > 0) location = waiting[--waiting_count];
  }
  return frames;
}
