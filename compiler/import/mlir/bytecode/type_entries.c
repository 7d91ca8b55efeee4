// A type is spelled as in text, and then parsed. So both forms take and refuse the same types.
#include <inttypes.h>
#include <string.h>

#include "compiler/import/mlir/bytecode/entries.h"
#include "compiler/support/text.h"

// Tuples of tuples could otherwise double in size at each level.
enum { LONGEST_TUPLE_SPELLING = 1 << 20 };

typedef enum Form {
  UNKNOWN,
  WORD,
  INTEGER,
  COMPLEX,
  TENSOR,
  ENCODED_TENSOR,
  UNRANKED_TENSOR,
  TUPLE,
  QUANTISED,
  QUANTISED_PER_AXIS,
} Form;

typedef struct Encoding {
  const char *dialect;
  uint64_t code;
  Form form;
  const char *word;
} Encoding;

static Encoding encoding_of(const char *dialect, uint64_t code) {
  static const Encoding ENCODINGS[] = {
      {"builtin", 0, INTEGER, NULL},
      {"builtin", 1, WORD, "index"},
      {"builtin", 3, WORD, "bf16"},
      {"builtin", 4, WORD, "f16"},
      {"builtin", 5, WORD, "f32"},
      {"builtin", 6, WORD, "f64"},
      {"builtin", 9, COMPLEX, NULL},
      {"builtin", 12, WORD, "none"},
      {"builtin", 13, TENSOR, NULL},
      {"builtin", 14, ENCODED_TENSOR, NULL},
      {"builtin", 15, TUPLE, NULL},
      {"builtin", 18, UNRANKED_TENSOR, NULL},
      {"builtin", 22, WORD, "f8E5M2"},
      {"builtin", 23, WORD, "f8E4M3"},
      {"builtin", 24, WORD, "f8E4M3FN"},
      {"builtin", 25, WORD, "f8E5M2FNUZ"},
      {"builtin", 26, WORD, "f8E4M3FNUZ"},
      {"builtin", 27, WORD, "f8E4M3B11FNUZ"},
      {"builtin", 28, WORD, "f8E3M4"},
      {"builtin", 29, WORD, "f4E2M1FN"},
      {"builtin", 30, WORD, "f6E2M3FN"},
      {"builtin", 31, WORD, "f6E3M2FN"},
      {"builtin", 32, WORD, "f8E8M0FNU"},
      {"quant", 4, QUANTISED, NULL},
      {"quant", 5, QUANTISED_PER_AXIS, NULL},
      {"stablehlo", 0, WORD, "!stablehlo.token"},
      {"vhlo", 0, WORD, "i1"},
      {"vhlo", 1, COMPLEX, NULL},
      {"vhlo", 2, WORD, "bf16"},
      {"vhlo", 3, WORD, "f16"},
      {"vhlo", 4, WORD, "f32"},
      {"vhlo", 5, WORD, "f64"},
      {"vhlo", 6, WORD, "f8E4M3FN"},
      {"vhlo", 7, WORD, "f8E5M2"},
      {"vhlo", 9, WORD, "index"},
      {"vhlo", 10, WORD, "i4"},
      {"vhlo", 11, WORD, "i8"},
      {"vhlo", 12, WORD, "i16"},
      {"vhlo", 13, WORD, "i32"},
      {"vhlo", 14, WORD, "i64"},
      {"vhlo", 15, WORD, "ui4"},
      {"vhlo", 16, WORD, "ui8"},
      {"vhlo", 17, WORD, "ui16"},
      {"vhlo", 18, WORD, "ui32"},
      {"vhlo", 19, WORD, "ui64"},
      {"vhlo", 20, TENSOR, NULL},
      {"vhlo", 21, ENCODED_TENSOR, NULL},
      {"vhlo", 22, WORD, "!stablehlo.token"},
      {"vhlo", 23, TUPLE, NULL},
      {"vhlo", 24, QUANTISED, NULL},
      {"vhlo", 25, UNRANKED_TENSOR, NULL},
      {"vhlo", 27, WORD, "f8E4M3FNUZ"},
      {"vhlo", 28, WORD, "f8E5M2FNUZ"},
      {"vhlo", 29, WORD, "f8E4M3B11FNUZ"},
      {"vhlo", 30, QUANTISED_PER_AXIS, NULL},
      {"vhlo", 31, WORD, "i2"},
      {"vhlo", 32, WORD, "ui2"},
      {"vhlo", 33, WORD, "none"},
      {"vhlo", 35, WORD, "f8E4M3"},
      {"vhlo", 36, WORD, "f8E3M4"},
      {"vhlo", 37, WORD, "f4E2M1FN"},
      {"vhlo", 38, WORD, "f6E2M3FN"},
      {"vhlo", 39, WORD, "f6E3M2FN"},
      {"vhlo", 40, WORD, "f8E8M0FNU"},
  };
  for (int i = 0; i < COUNT_OF(ENCODINGS); ++i) {
    if (ENCODINGS[i].code == code && strcmp(ENCODINGS[i].dialect, dialect) == 0)
      return ENCODINGS[i];
  }
  return (Encoding){.form = UNKNOWN};
}

static const char *next_spelling(BytecodeFile *file, Cursor *c) {
  return bytecode_spelling(file, c, bytecode_number(c));
}

static void spell_tensor(BytecodeFile *file, Cursor *c, bool has_encoding, Text *text) {
  if (has_encoding) bytecode_number(c);
  text_append(text, "tensor<");
  for (int left = bytecode_count(c); left > 0; --left) {
    const int64_t size = bytecode_signed(c);
    if (size == INT64_MIN) {
      text_append(text, "?x");
    } else {
      c->failed |= size < 0;
      text_printf(text, "%" PRId64 "x", size);
    }
  }
  const char *element = next_spelling(file, c);
  c->failed |= strncmp(element, "tensor<", strlen("tensor<")) == 0;
  text_printf(text, "%s%s>", element, has_encoding ? ", #encoding" : "");
}

static void spell_tuple(BytecodeFile *file, Cursor *c, Text *text) {
  text_append(text, "tuple<");
  for (int i = 0, count = bytecode_count(c); i < count && !c->failed; ++i) {
    text_printf(text, "%s%s", i > 0 ? ", " : "", next_spelling(file, c));
    if (text->length <= LONGEST_TUPLE_SPELLING) continue;
    scan_fail(file->scanner, c->rest.data, "a tuple has too many elements");
    c->failed = true;
  }
  text_append(text, ">");
}

static void spell_slices(Cursor *c, Text *text) {
  const int count = bytecode_count(c);
  Cursor scales = *c;
  for (int i = 0; i < count; ++i) bytecode_double(c);
  c->failed |= bytecode_count(c) != count;
  for (int i = 0; i < count && !c->failed; ++i) {
    text_printf(text, "%s%.17g:%" PRId64, i > 0 ? ", " : "", bytecode_double(&scales),
                bytecode_signed(c));
  }
}

static void spell_quantised(BytecodeFile *file, Cursor *c, bool is_per_axis, Text *text) {
  const bool is_signed = bytecode_number(c) & 1;
  const char *stored = next_spelling(file, c), *expressed = next_spelling(file, c);
  const uint64_t axis = is_per_axis ? bytecode_number(c) : 0;
  const double scale = is_per_axis ? 0 : bytecode_double(c);
  const int64_t zero_point = is_per_axis ? 0 : bytecode_signed(c);
  const int64_t least = bytecode_signed(c), greatest = bytecode_signed(c);
  text_printf(text, "!quant.uniform<%s%.8s<%" PRId64 ":%" PRId64 ">:%.32s", is_signed ? "i" : "u",
              stored + strspn(stored, "sui"), least, greatest, expressed);
  if (!is_per_axis) {
    text_printf(text, ", %.17g:%" PRId64 ">", scale, zero_point);
    return;
  }
  text_printf(text, ":%" PRIu64 ", {", axis);
  spell_slices(c, text);
  text_append(text, "}>");
}

static const char *spell(BytecodeFile *file, const BytecodeEntry *entry) {
  static const char *const SIGNEDNESS[] = {"i", "si", "ui", "?"};
  Cursor c = {.rest = entry->bytes};
  Text text = {.arena = file->arena};
  const uint64_t code = bytecode_number(&c);
  const Encoding encoding = encoding_of(entry->dialect, code);
  switch (encoding.form) {
    case UNKNOWN:
      return arena_printf(file->arena, "%.32s.type_%" PRIu64, entry->dialect, code);
    case WORD:
      text_append(&text, encoding.word);
      break;
    case INTEGER: {
      const uint64_t number = bytecode_number(&c);
      text_printf(&text, "%s%" PRIu64, SIGNEDNESS[number & 3], number >> 2);
      break;
    }
    case COMPLEX:
      text_printf(&text, "complex<%.32s>", next_spelling(file, &c));
      break;
    case TENSOR:
    case ENCODED_TENSOR:
      spell_tensor(file, &c, encoding.form == ENCODED_TENSOR, &text);
      break;
    case UNRANKED_TENSOR:
      text_printf(&text, "tensor<*x%.32s>", next_spelling(file, &c));
      break;
    case TUPLE:
      spell_tuple(file, &c, &text);
      break;
    case QUANTISED:
    case QUANTISED_PER_AXIS:
      spell_quantised(file, &c, encoding.form == QUANTISED_PER_AXIS, &text);
      break;
  }
  return bytecode_check_end(file, &c, "a type") ? text_string(&text) : "";
}

const char *bytecode_spelling(BytecodeFile *file, Cursor *c, uint64_t index) {
  if (file->depth > MAX_NESTING)
    scan_fail(file->scanner, c->rest.data, "types are nested too deeply");
  if (!bytecode_in_range(c, index, file->types.count) || file->scanner->error != NULL) return "";
  BytecodeEntry *entry = &file->types.at[index];
  if (entry->is_text) return entry->bytes.data;
  file->depth++;
  if (entry->spelling == NULL) entry->spelling = spell(file, entry);
  file->depth--;
  return entry->spelling;
}

const MlirType *bytecode_type(BytecodeFile *file, Cursor *c, uint64_t index, const char **fault) {
  Scanner s = {.arena = file->arena, .next = bytecode_spelling(file, c, index)};
  *fault = "its type is damaged";
  if (c->failed || file->scanner->error != NULL) return NULL;
  BytecodeEntry *entry = &file->types.at[index];
  if (entry->type != NULL) return entry->type;
  const MlirType type = mlir_parse_type(&s);
  *fault = s.error;
  if (s.error == NULL) entry->type = arena_copy(file->arena, &type, sizeof type);
  return entry->type;
}
