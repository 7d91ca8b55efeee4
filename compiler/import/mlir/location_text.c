#include "compiler/import/mlir/location_text.h"

#include "compiler/import/mlir/tokens.h"

MlirLocation *mlir_location_alias(Map *aliases, const char *name) {
  MlirLocation *alias = map_get_string(aliases, name);
  if (alias != NULL) return alias;
  alias = ARENA_NEW(aliases->arena, MlirLocation);
  map_put_string(aliases, name, alias);
  return alias;
}

// After the file and its colon: 7:1, 7:1 to :9, or 7:1 to 8:9
static void parse_position(Scanner *s, MlirLocation *location) {
  location->line = scan_integer(s);
  if (scan_accept(s, ":")) scan_integer(s);
  if (!scan_accept_keyword(s, "to")) return;
  if (*scan_peek(s) != ':') scan_integer(s);
  if (scan_accept(s, ":")) scan_integer(s);
}

static const MlirLocation *parse_node(Scanner *s, Map *aliases, int depth) {
  if (depth > MAX_NESTING) scan_fail(s, s->next, "locations are nested too deeply");
  if (scan_accept(s, "#")) return mlir_location_alias(aliases, scan_name(s));
  MlirLocation *location = ARENA_NEW(s->arena, MlirLocation);
  if (*scan_peek(s) == '"') {
    const char *string = mlir_read_string(s);
    const bool is_file = scan_accept(s, ":");
    *(is_file ? &location->file : &location->name) = string;
    if (is_file) {
      parse_position(s, location);
    } else if (scan_accept(s, "(")) {
      location->inner = parse_node(s, aliases, depth + 1);
      scan_expect(s, ")");
    }
  } else if (scan_accept(s, "callsite(")) {
    location->inner = parse_node(s, aliases, depth + 1);
    scan_expect(s, "at");
    location->outer = parse_node(s, aliases, depth + 1);
    scan_expect(s, ")");
  } else if (scan_accept(s, "fused")) {
    if (*scan_peek(s) == '<') mlir_skip_term(s);
    scan_expect(s, "[");
    MlirLocation *rest = location;
    for (int64_t i = 0; scan_item(s, i, "]"); ++i) {
      MlirLocation *next = ARENA_NEW(s->arena, MlirLocation);
      *rest = (MlirLocation){.inner = parse_node(s, aliases, depth + 1), .outer = next};
      rest = next;
    }
  } else {
    scan_expect(s, "unknown");
  }
  return location;
}

const MlirLocation *mlir_parse_location(Scanner *s, Map *aliases) {
  Scanner inside = *s;
  if (!scan_accept(&inside, "loc(")) return NULL;
  mlir_skip_value(s);
  return parse_node(&inside, aliases, 0);
}
