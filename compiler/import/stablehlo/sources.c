// Names an operation for errors and profiles. JAX records no frames inside a function that is
// jitted by itself, and only the innermost few elsewhere, so the user's line is often that of a
// call or a loop around the operation.
#include <inttypes.h>

#include "compiler/import/stablehlo/importer.h"

static bool is_library(const char *file) {
  static const char *const MARKS[] = {"site-packages/", "dist-packages/", "jax/_src/",
                                      "/lib/python3", "<frozen "};
  for (int i = 0; i < COUNT_OF(MARKS); ++i) {
    if (strstr(file, MARKS[i]) != NULL) return true;
  }
  return false;
}

static const char *line_of(Arena *arena, const MlirLocation *frame) {
  const char *slash = strrchr(frame->file, '/');
  return arena_printf(arena, "%s:%" PRId64, slash != NULL ? slash + 1 : frame->file, frame->line);
}

// JAX wraps some names in that of their primitive, with a colon.
static const char *own_name(const MlirLocation *location) {
  const char *name = mlir_location_name(location);
  if (name == NULL || *name == '\0' || name[strlen(name) - 1] != ':') return name;
  for (const MlirLocation *node = location; node != NULL; node = node->inner) {
    if (node->name == NULL) continue;
    return mlir_location_name(node->inner) != NULL ? mlir_location_name(node->inner) : name;
  }
  return name;
}

// Older releases of JAX write the whole path in a callee too.
static const char *full_name(Arena *arena, const char *calls, const char *name) {
  if (calls == NULL || name == NULL) return name != NULL ? name : calls;
  const size_t outermost = strcspn(calls, "/");
  const bool is_whole = strncmp(name, calls, outermost) == 0 && name[outermost] == '/';
  return is_whole ? name : arena_printf(arena, "%s/%s", calls, name);
}

// Such as "jit(f)/mul at model.py:12", or else the line of the text.
const HloSource *shlo_enter_source(ShloImporter *m, const MlirOp *op) {
  Arena *arena = m->module->arena, *scratch = m->scanner->arena;
  const MlirFrames frames = mlir_location_frames(scratch, op->location);
  int own = 0;
  while (own < frames.count && is_library(frames.at[own]->file)) own++;
  if (own < frames.count) m->origin.users_line = line_of(scratch, frames.at[own]);
  const char *place = m->origin.users_line;
  if (place == NULL) {
    place = frames.count > 0
                ? line_of(scratch, frames.at[0])
                : arena_printf(scratch, "%s %d", m->source->text ? "line" : "operation", op->line);
  }
  const char *name = full_name(scratch, m->origin.calls, own_name(op->location));
  if (shlo_callee_name(op) != NULL) m->origin.calls = name;
  const HloSource source = {
      name != NULL ? arena_printf(arena, "%s at %s", name, place) : arena_strdup(arena, place),
      arena_strdup(arena, op->name)};
  return arena_copy(arena, &source, sizeof source);
}
