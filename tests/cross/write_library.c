// Usage: write_library GRAPH TRIPLE RUNTIME_ARCHIVE OUT
// Writes the shared library that a kiln which was built for that triple would.
#include <stdio.h>

#include "compiler/artifacts/shared_library.h"
#include "compiler/compile.h"

static bool write_library(char **words, Diagnostics *diagnostics) {
  const CompileOptions options = {.model.graph = words[0], .target_triple = words[1]};
  const Target *target = target_create(diagnostics->arena, words[1], NULL, NULL, diagnostics);
  Artifacts artifacts;
  if (!target || !compile(diagnostics->arena, &options, &artifacts, diagnostics)) return false;
  LibraryContents contents = {
      &artifacts.program, "entry", object_bytes(artifacts.function_object), {0}};
  OutputFile file = {.path = words[3]};
  const bool ok = file_read(words[2], &contents.runtime, diagnostics) &&
                  shared_library_write(target, &contents, &file.contents, diagnostics) &&
                  file_write_all(&file, 1, diagnostics);
  file_free(&contents.runtime);
  return ok;
}

int main(int argc, char **argv) {
  Diagnostics diagnostics = {.arena = arena_create()};
  const bool ok = argc == 5 && write_library(argv + 1, &diagnostics);
  for (int i = 0; i < diagnostics.errors.count; i++)
    fprintf(stderr, "%s\n", diagnostics.errors.at[i]);
  arena_destroy(diagnostics.arena);
  return ok ? 0 : 1;
}
