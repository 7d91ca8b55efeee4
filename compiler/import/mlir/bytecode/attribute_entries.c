// Decodes attributes to the same values as their text gives.
#include <stdlib.h>
#include <string.h>

#include "compiler/import/mlir/attribute_text.h"
#include "compiler/import/mlir/bytecode/entries.h"
#include "compiler/support/integer.h"

static const char UNKNOWN_FORM[] = "kiln does not read a value of this form";

typedef struct Reader {
  BytecodeFile *file;
  Cursor at;
  const char *const *words;  // An enumeration's cases, or a structure's fields, and then null.
} Reader;

static MlirAttribute next_attribute(Reader *r) {
  return bytecode_attribute(r->file, &r->at, bytecode_number(&r->at));
}

static const char *next_spelling(Reader *r) {
  return bytecode_spelling(r->file, &r->at, bytecode_number(&r->at));
}

static MlirAttribute real(double value) {
  return (MlirAttribute){.kind = MLIR_FLOAT, .real = value};
}

static MlirAttribute unread(Reader *r, const char *why) {
  cursor_bytes(&r->at, r->at.rest.size);
  return mlir_unread(why);
}

static MlirAttribute read_flag(Reader *r) {
  (void)r;
  return mlir_integer(true);
}

static MlirAttribute read_boolean(Reader *r) { return mlir_integer(bytecode_number(&r->at) != 0); }

static MlirAttribute read_string(Reader *r) {
  return mlir_string(bytecode_string(r->file, &r->at));
}

static MlirAttribute read_type(Reader *r) { return mlir_string(next_spelling(r)); }

static MlirAttribute read_case_number(Reader *r) {
  return mlir_integer((int64_t)bytecode_number(&r->at));
}

static MlirAttribute read_case(Reader *r) {
  const uint64_t number = bytecode_number(&r->at);
  for (uint64_t i = 0; r->words[i] != NULL; ++i) {
    if (i == number) return mlir_string(r->words[i]);
  }
  return unread(r, "kiln does not know this case");
}

static MlirAttribute read_list(Reader *r) {
  MlirAttribute list = {.kind = MLIR_LIST};
  for (int left = bytecode_count(&r->at); left > 0; --left)
    mlir_append(r->file->arena, &list, next_attribute(r));
  return list;
}

static MlirAttribute read_dictionary(Reader *r) {
  MlirAttribute dictionary = {0};
  for (int left = bytecode_count(&r->at); left > 0; --left) {
    const MlirAttribute name = next_attribute(r), value = next_attribute(r);
    r->at.failed |= name.kind != MLIR_STRING;
    if (!r->at.failed) mlir_add_entry(r->file->arena, &dictionary, name.string, value);
  }
  mlir_require_distinct_names(r->file->scanner, r->at.rest.data, &dictionary);
  return dictionary;
}

// Of a type that number_from takes, or else 0.
static int width_of(const char *type) {
  if (strcmp(type, "index") == 0) return 64;
  if (strcmp(type, "f32") != 0 && strcmp(type, "f64") != 0 && !strchr("sui", *type)) return 0;
  char *end = NULL;
  const long width = strtol(type + strspn(type, "suif"), &end, 10);
  return *end == '\0' && width > 0 && width <= 64 ? (int)width : 0;
}

static MlirAttribute number_from(const char *type, uint64_t bits) {
  const int width = width_of(type);
  if (*type == 'f') {
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return real(width == 32 ? narrow : wide);
  }
  const uint64_t sign = *type == 'u' || width == 1 ? 0 : (uint64_t)1 << (width - 1);
  return mlir_integer((int64_t)(((bits & UINT64_MAX >> (64 - width)) ^ sign) - sign));
}

static MlirAttribute read_number(Reader *r) {
  const char *type = next_spelling(r);
  if (width_of(type) == 0) return unread(r, UNKNOWN_FORM);
  return number_from(type, bytecode_bits(&r->at, width_of(type)));
}

static MlirAttribute read_array(Reader *r) {
  const char *type = next_spelling(r);
  if (width_of(type) == 0) return unread(r, UNKNOWN_FORM);
  const int count = bytecode_count(&r->at), size = (width_of(type) + 7) / 8;
  Cursor elements = {.rest = bytecode_blob(&r->at)};
  r->at.failed |= elements.rest.size != (size_t)count * (size_t)size;
  MlirAttribute list = {.kind = MLIR_LIST};
  for (int i = 0; i < count && !r->at.failed; ++i)
    mlir_append(r->file->arena, &list, number_from(type, cursor_little_endian(&elements, size)));
  return list;
}

// Booleans are packed into bits, and one byte of all zeros or all ones stands for any number.
static HloLiteral *booleans_from(Bytes bytes, Dims dims) {
  const uint8_t *at = (const uint8_t *)bytes.data;
  const int64_t count = dims_product(dims), size = (int64_t)bytes.size;
  const bool is_splat = size == 1 && (count == 1 || *at == 0 || *at == UINT8_MAX);
  if (!is_splat && size != count && size != ceil_div(count, 8)) return NULL;
  HloLiteral *literal = hlo_literal_new(HLO_PRED, is_splat ? NO_DIMS : dims);
  for (int64_t i = 0; i < (is_splat ? 1 : count); ++i)
    hlo_literal_set_int(literal, i, size == count ? at[i] != 0 : at[i / 8] >> i % 8 & 1);
  return literal;
}

// Null if there are too few bytes or too many.
static HloLiteral *elements_from(Bytes bytes, const HloShape *shape) {
  if (dims_product(shape->dims) == 0) return hlo_literal_new(shape->type, shape->dims);
  if (shape->type == HLO_PRED) return booleans_from(bytes, shape->dims);
  const bool is_splat = bytes.size == (size_t)hlo_type_bytes(shape->type);
  if (!is_splat && (int64_t)bytes.size != hlo_array_bytes(shape)) return NULL;
  HloLiteral *literal = hlo_literal_new(shape->type, is_splat ? NO_DIMS : shape->dims);
  memcpy(literal->data, bytes.data, bytes.size);
  return literal;
}

static MlirAttribute read_tensor(Reader *r) {
  const char *fault = NULL;
  const MlirType *type = bytecode_type(r->file, &r->at, bytecode_number(&r->at), &fault);
  if (type == NULL) return unread(r, fault);
  if (type->shape.type == HLO_TUPLE || !mlir_is_static(&type->shape))
    return unread(r, "a constant must be a tensor, with a number for every dimension");
  const HloShape codes = hlo_array_shape(HLO_U8, type->shape.dims);
  HloLiteral *literal =
      elements_from(bytecode_blob(&r->at), type->small_float ? &codes : &type->shape);
  if (type->small_float != NULL) literal = mlir_decode_small_floats(type->small_float, literal);
  if (literal == NULL) return unread(r, "the constant's size does not fit its type");
  return (MlirAttribute){
      .kind = MLIR_TENSOR,
      .tensor = {hlo_literal_release_with(r->file->arena, literal), &type->shape}};
}

static MlirAttribute read_resource(Reader *r) {
  return unread(r, "the constant's values were elided, or moved to a resource: keep them in it");
}

// A field's first letter is its form: an integer, a list of them, a double, a type or an attribute.
static MlirAttribute read_field(Reader *r, char form) {
  if (form == 'i') return mlir_integer(bytecode_signed(&r->at));
  if (form == 'd') return real(bytecode_double(&r->at));
  if (form == 't') return read_type(r);
  if (form == 'a') return next_attribute(r);
  MlirAttribute list = {.kind = MLIR_LIST};
  for (int left = bytecode_count(&r->at); left > 0; --left)
    mlir_append(r->file->arena, &list, mlir_integer(bytecode_signed(&r->at)));
  return list;
}

// StableHLO's own structures have gained fields over time, so a misfit may be no damage.
static MlirAttribute read_structure(Reader *r) {
  MlirAttribute structure = {0};
  for (const char *const *field = r->words; *field != NULL; ++field)
    mlir_add_entry(r->file->arena, &structure, *field + 2, read_field(r, **field));
  if (!r->at.failed && r->at.rest.size == 0) return structure;
  r->at.failed = false;
  return unread(r, "kiln does not know this layout of its fields: write a portable artifact");
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { ABSENT = -1 };

// Each form's code in the builtin dialect, in StableHLO and in VHLO.
static const struct {
  int codes[3];
  MlirAttribute (*read)(Reader *r);
  const char *const *words;
} FORMS[] = {
    {{0, ABSENT, 1}, read_list, NULL},
    {{1, ABSENT, 6}, read_dictionary, NULL},
    {{2, ABSENT, 14}, read_string, NULL},
    {{4, ABSENT, ABSENT}, next_attribute, NULL},  // A symbol.
    {{6, ABSENT, 17}, read_type, NULL},
    {{7, ABSENT, ABSENT}, read_flag, NULL},
    {{8, ABSENT, 9}, read_number, NULL},
    {{9, ABSENT, 8}, read_number, NULL},
    {{16, ABSENT, ABSENT}, read_resource, NULL},
    {{17, ABSENT, ABSENT}, read_array, NULL},
    {{18, ABSENT, 15}, read_tensor, NULL},
    {{ABSENT, ABSENT, 2}, read_boolean, NULL},
    {{ABSENT, ABSENT, 5}, read_case_number, NULL},  // The version of a custom call's interface.
    {{ABSENT, 2, 3}, read_case, WORDS("EQ", "NE", "GE", "GT", "LE", "LT")},
    {{ABSENT, 3, 4}, read_case, WORDS("NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED")},
    {{ABSENT, 6, 7}, read_case, WORDS("FFT", "IFFT", "RFFT", "IRFFT")},
    {{ABSENT, 8, 11}, read_case, WORDS("DEFAULT", "HIGH", "HIGHEST")},
    {{ABSENT, 9, 12}, read_case, WORDS("DEFAULT", "THREE_FRY", "PHILOX")},
    {{ABSENT, 10, 13}, read_case, WORDS("INVALID", "UNIFORM", "NORMAL")},
    {{ABSENT, 12, 16},
     read_case,
     WORDS("TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT")},
    {{ABSENT, 16, 19}, read_case, WORDS("DEFAULT", "HIGHEST", "TOLERANCE")},
    {{ABSENT, 4, ABSENT},
     read_structure,
     WORDS("i input_batch_dimension", "i input_feature_dimension", "l input_spatial_dimensions",
           "i kernel_input_feature_dimension", "i kernel_output_feature_dimension",
           "l kernel_spatial_dimensions", "i output_batch_dimension", "i output_feature_dimension",
           "l output_spatial_dimensions")},
    {{ABSENT, 5, ABSENT},
     read_structure,
     WORDS("l lhs_batching_dimensions", "l rhs_batching_dimensions", "l lhs_contracting_dimensions",
           "l rhs_contracting_dimensions")},
    {{ABSENT, 7, ABSENT},
     read_structure,
     WORDS("l offset_dims", "l collapsed_slice_dims", "l operand_batching_dims",
           "l start_indices_batching_dims", "l start_index_map", "i index_vector_dim")},
    {{ABSENT, 11, ABSENT},
     read_structure,
     WORDS("l update_window_dims", "l inserted_window_dims", "l input_batching_dims",
           "l scatter_indices_batching_dims", "l scatter_dims_to_operand_dims",
           "i index_vector_dim")},
    {{ABSENT, 14, 10},
     read_structure,
     WORDS("l output_tuple_indices", "i operand_index", "l operand_tuple_indices")},
    {{ABSENT, 15, ABSENT},
     read_structure,
     WORDS("t lhs_precision_type", "t rhs_precision_type", "t accumulation_type",
           "i lhs_component_count", "i rhs_component_count", "i num_primitive_operations",
           "i allow_imprecise_accumulation")},
    {{ABSENT, 17, 20}, read_structure, WORDS("d atol", "d rtol", "i ulps", "a mode")},
};

static MlirAttribute decode_text(const BytecodeFile *file, const char *text) {
  Scanner s = {.arena = file->arena, .next = text};
  const MlirAttribute value = mlir_parse_attribute(&s, &(Map){.arena = file->arena});
  return s.error == NULL ? value : mlir_unread(s.error);
}

static MlirAttribute decode(BytecodeFile *file, const BytecodeEntry *entry) {
  static const char *const DIALECTS[] = {"builtin", "stablehlo", "vhlo"};
  if (entry->is_text) return decode_text(file, entry->bytes.data);
  Reader r = {.file = file, .at.rest = entry->bytes};
  const uint64_t code = bytecode_number(&r.at);
  for (int dialect = 0; dialect < COUNT_OF(DIALECTS); ++dialect) {
    if (strcmp(DIALECTS[dialect], entry->dialect) != 0) continue;
    for (int i = 0; i < COUNT_OF(FORMS); ++i) {
      if (FORMS[i].codes[dialect] == ABSENT || (uint64_t)FORMS[i].codes[dialect] != code) continue;
      r.words = FORMS[i].words;
      const MlirAttribute value = FORMS[i].read(&r);
      bytecode_check_end(file, &r.at, "an attribute");
      return value;
    }
  }
  return mlir_unread(UNKNOWN_FORM);
}

MlirAttribute bytecode_attribute(BytecodeFile *file, Cursor *c, uint64_t index) {
  if (file->depth > MAX_NESTING)
    scan_fail(file->scanner, c->rest.data, "attributes are nested too deeply");
  if (!bytecode_in_range(c, index, file->attributes.count) || file->scanner->error != NULL)
    return mlir_unread("it is damaged");
  BytecodeEntry *entry = &file->attributes.at[index];
  if (entry->attribute != NULL) return *entry->attribute;
  file->depth++;
  const MlirAttribute value = decode(file, entry);
  file->depth--;
  entry->attribute = arena_copy(file->arena, &value, sizeof value);
  return value;
}
