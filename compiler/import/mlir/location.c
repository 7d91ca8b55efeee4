#include "compiler/import/mlir/location.h"

#include <string.h>

#include "compiler/import/mlir/tokens.h"

enum { MOST_LINKS = 32 };

// Names, call sites and aliases each wrap another location, and the first of those leads to a file.
MlirLocation mlir_read_location(Arena *arena, const Map *aliases, const char *text) {
  MlirLocation location = {0};
  Scanner s = {.arena = arena, .next = text};
  for (int link = 0; link < MOST_LINKS && s.next != NULL; ++link) {
    if (scan_accept(&s, "#")) {
      s.next = map_get_string(aliases, scan_name(&s));
    } else if (*scan_peek(&s) == '"') {
      const char *string = mlir_read_string(&s);
      if (scan_accept(&s, ":")) {
        location.file = strrchr(string, '/') != NULL ? strrchr(string, '/') + 1 : string;
        location.line = scan_integer(&s);
        break;
      }
      if (location.name == NULL) location.name = string;
      if (!scan_accept(&s, "(")) break;
    } else if (!scan_accept(&s, "callsite(") && !scan_accept(&s, "fused[")) {
      break;
    }
  }
  return location;
}
