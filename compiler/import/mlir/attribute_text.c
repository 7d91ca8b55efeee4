#include "compiler/import/mlir/attribute_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/hlo/text/syntax.h"
#include "compiler/import/mlir/dense.h"
#include "compiler/import/mlir/tokens.h"
#include "compiler/import/mlir/types.h"

static const char UNKNOWN_NOTATION[] = "kiln does not read a value of this form";

typedef struct Reader {
  Scanner *s;
  const Map *aliases;
  int depth;
} Reader;

static MlirAttribute parse_typed(Reader r);

static Reader deeper(Reader r) {
  if (++r.depth > MAX_NESTING) scan_fail(r.s, r.s->next, "attributes are nested too deeply");
  return r;
}

void mlir_require_distinct_names(Scanner *s, const char *place, const MlirAttribute *dictionary) {
  const char *name = s->error == NULL ? mlir_repeated_name(s->arena, dictionary) : NULL;
  if (name != NULL) scan_fail(s, place, "the attribute %s is given twice", name);
}

// A name with no value is a flag.
static void parse_entries(Reader r, const char *close, MlirAttribute *dictionary) {
  Scanner *s = r.s;
  const char *place = s->next;
  for (int64_t i = 0; scan_item(s, i, close); ++i) {
    const char *name = *scan_peek(s) == '"' ? mlir_read_string(s) : scan_name(s);
    mlir_add_entry(s->arena, dictionary, name,
                   scan_accept(s, "=") ? parse_typed(deeper(r)) : mlir_integer(true));
  }
  mlir_require_distinct_names(s, place, dictionary);
}

static MlirAttribute parse_dictionary(Reader r, const char *close) {
  MlirAttribute dictionary = {0};
  parse_entries(r, close, &dictionary);
  return dictionary;
}

static MlirAttribute parse_list(Reader r, const char *close) {
  MlirAttribute list = {.kind = MLIR_LIST};
  while (scan_item(r.s, list.items.count, close))
    mlir_append(r.s->arena, &list, parse_typed(deeper(r)));
  return list;
}

// After "array<": i64: 1, 2>
static MlirAttribute parse_array(Reader r) {
  scan_name(r.s);
  scan_accept(r.s, ":");
  return parse_list(r, ">");
}

// In hexadecimal, a float is its bits.
static MlirAttribute parse_hexadecimal(Scanner *s) {
  char *end = NULL;
  const uint64_t bits = strtoull(s->next, &end, 16);
  s->next = end;
  if (mlir_are_next(*s, ":", "f32")) {
    float value = 0;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return (MlirAttribute){.kind = MLIR_FLOAT, .real = value};
  }
  if (!mlir_are_next(*s, ":", "f64")) return mlir_integer((int64_t)bits);
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return (MlirAttribute){.kind = MLIR_FLOAT, .real = value};
}

static MlirAttribute parse_number(Scanner *s) {
  const char *start = s->next;
  if (strncmp(start, "0x", 2) == 0) return parse_hexadecimal(s);
  const char after_digits = start[1 + strspn(start + 1, "0123456789")];
  if (after_digits != '.' && after_digits != 'e') return mlir_integer(scan_integer(s));
  return (MlirAttribute){.kind = MLIR_FLOAT, .real = scan_float(s, true)};
}

// The type comes after the elements, which cannot be read without it. It is left for the caller.
static MlirAttribute parse_tensor(Scanner *s) {
  Scanner elements = *s;
  mlir_skip_term(s);
  Scanner type = *s;
  scan_expect(&type, ":");
  const MlirType declared = mlir_parse_type(&type);
  const HloShape shape = declared.shape;
  if (type.error != NULL) return mlir_unread(type.error);
  if (!mlir_is_static(&shape)) return mlir_unread("a constant needs a number for every dimension");
  HloLiteral *literal = mlir_read_dense(&elements, &declared);
  if (literal == NULL) return mlir_unread(elements.error);
  return (MlirAttribute){.kind = MLIR_TENSOR,
                         .tensor = {hlo_literal_release_with(s->arena, literal),
                                    arena_copy(s->arena, &shape, sizeof shape)}};
}

// [b, 0, 1, f]. The fields are those of the first label that is no digit, the second, and the rest.
static void parse_layout(Scanner *s, bool is_kernel, const char *const fields[3],
                         MlirAttribute *structure) {
  char labels[HLO_MAX_RANK + 1] = {0};
  int rank = 0;
  scan_expect(s, "[");
  for (; scan_item(s, rank, "]") && rank < HLO_MAX_RANK; ++rank) {
    const char *label = scan_name(s);
    labels[rank] = (char)(strlen(label) == 1 ? *label : '?');
  }
  if (rank < 2) scan_expected(s, "dimension labels");
  MlirAttribute spatial = {.kind = MLIR_LIST};
  for (int i = 0, letters = 0; i < rank && s->error == NULL; ++i) {
    const char role = labels_by_role(rank, is_kernel).at[i];
    const char *label = strchr(labels, role);
    if (label == NULL) {
      scan_fail(s, s->next, "the labels lack '%c'", role);
    } else if (i == (is_kernel ? rank - 2 : 0) || i == rank - 1) {
      mlir_add_entry(s->arena, structure, fields[letters++], mlir_integer(label - labels));
    } else {
      mlir_append(s->arena, &spatial, mlir_integer(label - labels));
    }
  }
  mlir_add_entry(s->arena, structure, fields[2], spatial);
}

MlirAttribute mlir_parse_convolution_dimensions(Scanner *s) {
  static const char *const FIELDS[3][3] = {
      {"input_batch_dimension", "input_feature_dimension", "input_spatial_dimensions"},
      {"kernel_input_feature_dimension", "kernel_output_feature_dimension",
       "kernel_spatial_dimensions"},
      {"output_batch_dimension", "output_feature_dimension", "output_spatial_dimensions"}};
  MlirAttribute structure = {0};
  parse_layout(s, false, FIELDS[0], &structure);
  scan_expect(s, "x");
  parse_layout(s, true, FIELDS[1], &structure);
  scan_expect(s, "->");
  parse_layout(s, false, FIELDS[2], &structure);
  return structure;
}

static bool is_entry_next(Scanner s) { return *scan_name(&s) != '\0' && scan_accept(&s, "="); }

// After "<": a structure's entries, or an enumeration's case with or without its name.
static MlirAttribute parse_angled(Reader r) {
  if (*scan_peek(r.s) == '>' || is_entry_next(*r.s)) return parse_dictionary(r, ">");
  const char *word = scan_name(r.s);
  if (*scan_peek(r.s) != '>') word = scan_name(r.s);
  scan_expect(r.s, ">");
  return mlir_string(word);
}

// After "#".
static MlirAttribute parse_dialects_own(Reader r) {
  Scanner *s = r.s;
  const char *name = scan_name(s);
  if (*s->next != '<') {
    const MlirAttribute *aliased = map_get_string(r.aliases, name);
    return aliased != NULL ? *aliased
                           : mlir_unread(arena_printf(s->arena, "#%s is not defined", name));
  }
  scan_expect(s, "<");
  if (strcmp(name, "stablehlo.conv") != 0 || scan_accept_keyword(s, "raw")) return parse_angled(r);
  const MlirAttribute dimensions = mlir_parse_convolution_dimensions(s);
  scan_expect(s, ">");
  return dimensions;
}

static MlirAttribute parse_word(Scanner *s) {
  if (scan_accept_keyword(s, "true")) return mlir_integer(true);
  if (scan_accept_keyword(s, "false")) return mlir_integer(false);
  return mlir_string(scan_name(s));
}

static MlirAttribute parse_known_term(Reader r) {
  Scanner *s = r.s;
  const char next = *scan_peek(s);
  if (next == '"' || next == '@') return mlir_string(mlir_read_symbol(s));
  if (next == '-' || isdigit((unsigned char)next)) return parse_number(s);
  if (scan_accept(s, "[")) return parse_list(r, "]");
  if (scan_accept(s, "{")) return parse_dictionary(r, "}");
  if (scan_accept(s, "<")) return parse_angled(r);
  if (scan_accept(s, "#")) return parse_dialects_own(r);
  if (scan_accept(s, "array<")) return parse_array(r);
  if (mlir_is_dense_next(*s)) return parse_tensor(s);
  const MlirAttribute word = parse_word(s);
  if (*s->next == '<' || *s->next == '(') scan_fail(s, s->next, UNKNOWN_NOTATION);
  return word;
}

static MlirAttribute parse_term(Reader r) {
  Scanner *s = r.s, attempt = *s;
  r.s = &attempt;
  const MlirAttribute value = parse_known_term(r);
  if (attempt.error == NULL) {
    *s = attempt;
    return value;
  }
  mlir_skip_term(s);
  return mlir_unread(attempt.error);
}

static MlirAttribute parse_bare(Reader r) {
  Scanner *s = r.s;
  MlirAttribute value = parse_term(r);
  if (value.kind == MLIR_LIST && mlir_are_next(*s, "x", "[")) {
    MlirAttribute pair = {.kind = MLIR_LIST};
    mlir_append(s->arena, &pair, value);
    scan_expect(s, "x");
    mlir_append(s->arena, &pair, parse_term(r));
    value = pair;
  }
  if (!scan_accept(s, "->")) return value;
  mlir_skip_term(s);
  return mlir_unread(UNKNOWN_NOTATION);
}

static MlirAttribute parse_typed(Reader r) {
  const MlirAttribute value = parse_bare(r);
  if (scan_accept(r.s, ":")) mlir_skip_value(r.s);
  return value;
}

MlirAttribute mlir_parse_attribute(Scanner *s, const Map *aliases) {
  return parse_typed((Reader){.s = s, .aliases = aliases});
}

MlirAttribute mlir_parse_bare_attribute(Scanner *s, const Map *aliases) {
  return parse_bare((Reader){.s = s, .aliases = aliases});
}

void mlir_parse_entries(Scanner *s, const Map *aliases, MlirAttribute *dictionary) {
  if (scan_expect(s, "{")) parse_entries((Reader){.s = s, .aliases = aliases}, "}", dictionary);
}
