// StableHLO gives each operation a syntax of its own, but all are made of the same pieces. So one
// loop reads whichever piece is next, until the colon before the types.
#include "compiler/import/mlir/parser.h"

#include <ctype.h>
#include <string.h>

#include "compiler/import/mlir/attribute_text.h"
#include "compiler/import/mlir/location_text.h"
#include "compiler/import/mlir/own_syntax.h"
#include "compiler/import/mlir/tokens.h"
#include "compiler/import/mlir/types.h"

typedef struct Parser {
  Scanner *scanner;
  Arena *arena;
  MlirModule module;
  Map values;     // By name, an MlirValues: "%0:2" names two.
  Map captures;   // By region and value.
  Map aliases;    // By name, an MlirAttribute.
  Map locations;  // By name, an MlirLocation.
  MlirRegion *region;
  int depth;
  const char *counted_to;
  int line;
} Parser;

// A name that gets its values when their types are known.
typedef struct Name {
  const char *text;
  int64_t count;
} Name;

typedef VECTOR(Name) Names;
typedef VECTOR(MlirType) Types;

static MlirOp *parse_op(Parser *p);

static int line_of(Parser *p, const char *place) {
  if (p->scanner->error != NULL) return p->line;
  while ((p->counted_to = memchr(p->counted_to, '\n', (size_t)(place - p->counted_to))) != NULL) {
    p->counted_to++;
    p->line++;
  }
  p->counted_to = place;
  return p->line;
}

static void parse_entries(Parser *p, MlirAttribute *dictionary) {
  mlir_parse_entries(p->scanner, &p->aliases, dictionary);
}

static void define(Parser *p, const char *name, MlirValue *const *values, int count) {
  MlirValues *list = ARENA_NEW(p->arena, MlirValues);
  for (int i = 0; i < count; ++i) VECTOR_PUSH(p->arena, list, values[i]);
  map_put_string(&p->values, name, list);
}

static void parse_operand(Parser *p, MlirOp *op) {
  Scanner *s = p->scanner;
  const char *place = scan_peek(s);
  const char *name = scan_name(s);
  const int64_t index = scan_accept(s, "#") ? scan_integer(s) : 0;
  const MlirValues *values = map_get_string(&p->values, name);
  if (values == NULL || index < 0 || index >= values->count ||
      values->at[index]->region->is_closed) {
    scan_fail(s, place, "no value named %%%s comes before this", name);
    return;
  }
  mlir_capture(&p->captures, p->region, values->at[index]);
  VECTOR_PUSH(p->arena, &op->operands, values->at[index]);
}

static void open_region(Parser *p, MlirOp *op) {
  if (++p->depth > MAX_NESTING)
    scan_fail(p->scanner, p->scanner->next, "regions are nested too deeply");
  p->region = arena_copy(p->arena, &(MlirRegion){.parent = p->region}, sizeof(MlirRegion));
  VECTOR_PUSH(p->arena, &op->regions, p->region);
}

static void close_region(Parser *p) {
  p->region->is_closed = true;
  p->region = p->region->parent;
  p->depth--;
}

static MlirValue *add_argument(Parser *p, const char *name, MlirType type) {
  MlirValue *argument = mlir_new_value(p->arena, type, p->region);
  define(p, name, &argument, 1);
  VECTOR_PUSH(p->arena, &p->region->arguments, argument);
  return argument;
}

static void parse_arguments(Parser *p) {
  Scanner *s = p->scanner;
  scan_expect(s, "(");
  for (int64_t i = 0; scan_item(s, i, ")"); ++i) {
    const char *name = scan_name(s);
    scan_expect(s, ":");
    MlirValue *argument = add_argument(p, name, mlir_parse_type(s));
    if (*scan_peek(s) == '{') parse_entries(p, &argument->attributes);
    argument->location = mlir_parse_location(s, &p->locations);
  }
}

// Reads the open region's operations, and closes it.
static void parse_body(Parser *p) {
  Scanner *s = p->scanner;
  scan_expect(s, "{");
  if (scan_accept(s, "^")) {
    scan_name(s);
    if (*scan_peek(s) == '(') parse_arguments(p);
    scan_expect(s, ":");
  }
  while (s->error == NULL && !scan_accept(s, "}")) {
    MlirOp *op = parse_op(p);
    VECTOR_PUSH(p->arena, &p->region->ops, op);
  }
  close_region(p);
}

static Types parse_types(Scanner *s) {
  Types types = {0};
  const bool has_brackets = scan_accept(s, "(");
  if (has_brackets && scan_accept(s, ")")) return types;
  do {
    VECTOR_PUSH(s->arena, &types, mlir_parse_type(s));
  } while (scan_accept(s, ","));
  if (has_brackets) scan_expect(s, ")");
  return types;
}

// Without an arrow, the results' types end the list.
static Types parse_signature(Scanner *s) {
  const Types types = parse_types(s);
  return scan_accept(s, "->") ? parse_types(s) : types;
}

static bool are_arguments_next(Scanner s) {
  return scan_accept(&s, "(") && *scan_peek(&s) == '%' && *scan_name(&s) != '\0' &&
         scan_accept(&s, ":");
}

// Takes "keyword =" or "applies", and returns the word. Otherwise null.
static const char *accept_keyword(Scanner *s) {
  Scanner ahead = *s;
  const char *word = scan_name(&ahead);
  if (!scan_accept(&ahead, "=") && strcmp(word, "applies") != 0) return NULL;
  *s = ahead;
  return word;
}

static void parse_value(Parser *p, MlirOp *op, int *positional_count) {
  Scanner *s = p->scanner;
  const char *keyword = accept_keyword(s);
  if (keyword != NULL) {
    mlir_parse_keyword_value(s, &p->aliases, op, keyword);
  } else if (scan_accept_keyword(s, "init")) {
    scan_expect(s, ":");
  } else {
    mlir_parse_positional_value(s, &p->aliases, op, (*positional_count)++);
  }
}

static void parse_piece(Parser *p, MlirOp *op, int *positional_count) {
  Scanner *s = p->scanner;
  const char *next = scan_peek(s);
  if (mlir_are_next(*s, "(", "{")) {
    scan_expect(s, "(");
    for (int64_t i = 0; scan_item(s, i, ")"); ++i) {
      open_region(p, op);
      parse_body(p);
    }
  } else if (are_arguments_next(*s)) {
    open_region(p, op);
    parse_arguments(p);
    parse_body(p);
  } else if (mlir_are_next(*s, "<", "{")) {
    scan_expect(s, "<");
    parse_entries(p, &op->attributes);
    scan_expect(s, ">");
  } else if (*next == '{') {
    parse_entries(p, &op->attributes);
  } else if (*next == '%') {
    parse_operand(p, op);
  } else if (!scan_accept(s, "(") && !scan_accept(s, ")") && !scan_accept(s, ",")) {
    parse_value(p, op, positional_count);
  }
}

static Types parse_pieces(Parser *p, MlirOp *op) {
  Scanner *s = p->scanner;
  int positional_count = 0;
  while (s->error == NULL && *scan_peek(s) != '}' && !mlir_are_next(*s, "loc", "(")) {
    if (scan_accept(s, ":")) return parse_signature(s);
    parse_piece(p, op, &positional_count);
  }
  return (Types){0};
}

// From a0, b0, a1, b1, ... to a0, a1, ..., b0, b1, ...
static void separate_pairs(Parser *p, MlirValues *values) {
  MlirValues separated = {0};
  for (int first = 0; first < 2; ++first) {
    for (int i = first; i < values->count; i += 2) VECTOR_PUSH(p->arena, &separated, values->at[i]);
  }
  *values = separated;
}

static Types parse_reduce(Parser *p, MlirOp *op) {
  const Types types = parse_pieces(p, op);
  separate_pairs(p, &op->operands);
  if (!scan_accept_keyword(p->scanner, "reducer")) return types;
  open_region(p, op);
  while (*scan_peek(p->scanner) == '(') parse_arguments(p);
  separate_pairs(p, &p->region->arguments);
  parse_body(p);
  return types;
}

static Types parse_while(Parser *p, MlirOp *op) {
  Scanner *s = p->scanner;
  StringVector names = {0};
  scan_expect(s, "(");
  while (scan_item(s, names.count, ")")) {
    VECTOR_PUSH(p->arena, &names, scan_name(s));
    scan_expect(s, "=");
    parse_operand(p, op);
  }
  const Types types = scan_accept(s, ":") ? parse_types(s) : (Types){0};
  if (types.count != names.count) scan_fail(s, op->place, "each of the loop's values needs a type");
  if (scan_accept_keyword(s, "attributes")) parse_entries(p, &op->attributes);
  for (int k = 0; k < 2 && scan_expect(s, k == 0 ? "cond" : "do"); ++k) {
    open_region(p, op);
    for (int i = 0; i < types.count; ++i) add_argument(p, names.at[i], types.at[i]);
    parse_body(p);
  }
  return types;
}

static void parse_function(Parser *p, MlirOp *op) {
  Scanner *s = p->scanner;
  if (isalpha((unsigned char)*scan_peek(s)))
    mlir_add_entry(p->arena, &op->attributes, "sym_visibility", mlir_string(scan_name(s)));
  mlir_add_entry(p->arena, &op->attributes, "sym_name", mlir_string(mlir_read_symbol(s)));
  open_region(p, op);
  parse_arguments(p);
  if (scan_accept(s, "->")) {
    if (!scan_accept(s, "(")) {
      mlir_parse_type(s);
    } else {
      while (scan_item(s, op->result_attributes.count, ")")) {
        MlirAttribute attributes = {0};
        mlir_parse_type(s);
        if (*scan_peek(s) == '{') parse_entries(p, &attributes);
        VECTOR_PUSH(p->arena, &op->result_attributes, attributes);
      }
    }
  }
  if (scan_accept_keyword(s, "attributes")) parse_entries(p, &op->attributes);
  parse_body(p);
}

static void parse_module(Parser *p, MlirOp *op) {
  Scanner *s = p->scanner;
  if (*scan_peek(s) == '@') mlir_read_symbol(s);
  if (scan_accept_keyword(s, "attributes")) parse_entries(p, &op->attributes);
  open_region(p, op);
  parse_body(p);
}

static void skip_mesh(Scanner *s) {
  mlir_read_symbol(s);
  scan_expect(s, "=");
  mlir_skip_value(s);
  if (*scan_peek(s) == '{') mlir_skip_value(s);
}

static Types parse_own_syntax(Parser *p, MlirOp *op) {
  if (strcmp(op->name, "stablehlo.while") == 0) return parse_while(p, op);
  if (strcmp(op->name, "stablehlo.reduce") == 0) return parse_reduce(p, op);
  if (strcmp(op->name, "func.func") == 0) {
    parse_function(p, op);
  } else if (strcmp(op->name, "builtin.module") == 0) {
    parse_module(p, op);
  } else if (strcmp(op->name, "sdy.mesh") == 0) {
    skip_mesh(p->scanner);
  } else {
    return parse_pieces(p, op);
  }
  return (Types){0};
}

static Names parse_result_names(Scanner *s) {
  Names names = {0};
  while (*scan_peek(s) == '%' || names.count > 0) {
    Name name = {.text = scan_name(s)};
    name.count = scan_accept(s, ":") ? scan_integer(s) : 1;
    if (name.count < 1 || name.count > INT32_MAX)
      scan_fail(s, s->next, "this count is out of range");
    VECTOR_PUSH(s->arena, &names, name);
    if (!scan_accept(s, ",")) break;
  }
  if (names.count > 0) scan_expect(s, "=");
  return names;
}

static void define_results(Parser *p, MlirOp *op, Names names, Types types) {
  if (p->scanner->error != NULL) return;
  int64_t count = 0;
  for (int i = 0; i < names.count; ++i) count += names.at[i].count;
  if (count > types.count) {
    scan_fail(p->scanner, op->place, "each result needs a type");
    return;
  }
  for (int64_t i = types.count - count; i < types.count; ++i) {
    VECTOR_PUSH(p->arena, &op->results, mlir_new_value(p->arena, types.at[i], p->region));
  }
  for (int i = 0, first = 0; i < names.count; first += (int)names.at[i++].count) {
    define(p, names.at[i].text, op->results.at + first, (int)names.at[i].count);
  }
}

static const char *with_dialect(Arena *arena, const char *name) {
  if (strchr(name, '.') != NULL) return name;
  return arena_printf(arena, "%s.%s", strcmp(name, "module") == 0 ? "builtin" : "func", name);
}

static MlirOp *add_implied_op(Parser *p, const MlirOp *owner, const char *name,
                              MlirValues operands) {
  const MlirOp op = {.name = name,
                     .place = owner->place,
                     .line = owner->line,
                     .location = owner->location,
                     .operands = operands};
  MlirOp *added = arena_copy(p->arena, &op, sizeof op);
  VECTOR_PUSH(p->arena, &p->region->ops, added);
  return added;
}

// "applies stablehlo.add" stands for a region of that one operation, in the initial value's type.
static void add_applied_region(Parser *p, MlirOp *op) {
  const char *name = mlir_find_string(&op->attributes, "applies");
  if (name == NULL || op->regions.count > 0 || op->operands.count != 2) return;
  const MlirValue *initial = op->operands.at[1];
  const MlirType type = {.shape = initial->shape,
                         .quantisation = initial->quantisation,
                         .narrow_bits = initial->narrow_bits,
                         .small_float = initial->small_float};
  open_region(p, op);
  for (int i = 0; i < 2; ++i)
    VECTOR_PUSH(p->arena, &p->region->arguments, mlir_new_value(p->arena, type, p->region));
  MlirOp *applied = add_implied_op(p, op, name, p->region->arguments);
  VECTOR_PUSH(p->arena, &applied->results, mlir_new_value(p->arena, type, p->region));
  add_implied_op(p, op, "stablehlo.return", applied->results);
  close_region(p);
}

static MlirOp *parse_op(Parser *p) {
  Scanner *s = p->scanner;
  MlirOp *op = ARENA_NEW(p->arena, MlirOp);
  op->place = scan_peek(s);
  op->line = line_of(p, op->place);
  const Names names = parse_result_names(s);
  const bool is_generic = *scan_peek(s) == '"';
  op->name = with_dialect(p->arena, is_generic ? mlir_read_string(s) : scan_name(s));
  const Types types = is_generic ? parse_pieces(p, op) : parse_own_syntax(p, op);
  op->location = mlir_parse_location(s, &p->locations);
  mlir_require_distinct_names(s, op->place, &op->attributes);
  add_applied_region(p, op);
  define_results(p, op, names, types);
  return op;
}

// After "#": name = value
static void parse_alias(Parser *p) {
  Scanner *s = p->scanner;
  const char *name = scan_name(s);
  scan_expect(s, "=");
  const MlirLocation *location = mlir_parse_location(s, &p->locations);
  if (location != NULL) {
    mlir_location_alias(&p->locations, name)->inner = location;
    return;
  }
  const MlirAttribute value = mlir_parse_attribute(s, &p->aliases);
  map_put_string(&p->aliases, name, arena_copy(p->arena, &value, sizeof value));
}

MlirModule mlir_parse(Scanner *s) {
  Parser p = {.scanner = s,
              .arena = s->arena,
              .module.text = s->next,
              .locations.arena = s->arena,
              .values.arena = s->arena,
              .aliases.arena = s->arena,
              .captures.arena = s->arena,
              .region = ARENA_NEW(s->arena, MlirRegion),
              .counted_to = s->next,
              .line = 1};
  // A section of resources may follow. Only constants that are refused refer to it.
  while (*scan_peek(s) != '\0' && !scan_accept(s, "{-#")) {
    if (scan_accept(s, "#")) {
      parse_alias(&p);
      continue;
    }
    MlirOp *op = parse_op(&p);
    if (s->error == NULL) mlir_add_to_module(s, &p.module, op);
  }
  return p.module;
}
