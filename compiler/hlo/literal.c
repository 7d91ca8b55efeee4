#include "compiler/hlo/literal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/support/mapped_file.h"

static HloLiteral *allocate(HloShape shape) {
  HloLiteral *literal = checked_allocation(malloc(sizeof *literal));
  *literal = (HloLiteral){.shape = shape, .references = 1};
  return literal;
}

HloLiteral *hlo_literal_new(HloType type, Dims dims) {
  HloLiteral *literal = allocate(hlo_array_shape(type, dims));
  const int64_t bytes = hlo_array_bytes(&literal->shape);
  literal->data = checked_allocation(calloc(bytes > 0 ? bytes : 1, 1));
  return literal;
}

HloLiteral *hlo_literal_from(HloType type, Dims dims, const void *data) {
  HloLiteral *literal = hlo_literal_new(type, dims);
  const int64_t bytes = hlo_array_bytes(&literal->shape);
  if (bytes > 0) memcpy(literal->data, data, bytes);
  return literal;
}

static bool is_aligned(HloType type, const void *data) {
  return (uintptr_t)data % (uintptr_t)hlo_type_bytes(hlo_type_component(type)) == 0;
}

HloLiteral *hlo_literal_from_input(HloType type, Dims dims, const void *data) {
  if (!is_in_mapped_file(data)) return hlo_literal_from(type, dims, data);
  if (!hlo_type_is(type, HLO_KIND_FLOAT) && !is_aligned(type, data)) {
    HloLiteral *copy = hlo_literal_from(type, dims, data);
    mapped_file_evict(data, (size_t)hlo_array_bytes(&copy->shape));
    return copy;
  }
  HloLiteral *literal = allocate(hlo_array_shape(type, dims));
  literal->data = (void *)data;
  literal->is_mapped = true;
  return literal;
}

void hlo_literal_align(HloLiteral *literal) {
  if (literal->data == NULL || is_aligned(literal->shape.type, literal->data)) return;
  HloLiteral *owner = literal->owner != NULL ? literal->owner : literal;
  if (owner->is_mapped) {
    const size_t bytes = (size_t)hlo_array_bytes(&owner->shape);
    const void *mapped = owner->data;
    owner->data = memcpy(checked_allocation(malloc(bytes)), mapped, bytes);
    owner->is_mapped = false;
    mapped_file_evict(mapped, bytes);
  }
  literal->data = owner->data;
}

HloLiteral *hlo_literal_view(HloLiteral *literal, Dims dims) {
  HloLiteral *view = allocate(hlo_array_shape(literal->shape.type, dims));
  view->data = literal->data;
  view->owner = hlo_literal_retain(literal->owner != NULL ? literal->owner : literal);
  return view;
}

HloLiteral *hlo_literal_tuple(HloLiteral *const *elements, int count) {
  HloShape *shapes = checked_allocation(calloc(count + 1, sizeof *shapes));
  HloLiteral *tuple =
      allocate((HloShape){.type = HLO_TUPLE, .element_count = count, .elements = shapes});
  tuple->elements = checked_allocation(calloc(count + 1, sizeof(HloLiteral *)));
  for (int i = 0; i < count; ++i) {
    tuple->elements[i] = elements[i];
    shapes[i] = elements[i]->shape;
  }
  return tuple;
}

HloLiteral *hlo_literal_retain(HloLiteral *literal) {
  literal->references++;
  return literal;
}

void hlo_literal_release(HloLiteral *literal) {
  if (literal == NULL || --literal->references > 0) return;
  for (int i = 0; i < literal->shape.element_count; ++i) hlo_literal_release(literal->elements[i]);
  if (literal->is_mapped) {
    mapped_file_evict(literal->data, (size_t)hlo_array_bytes(&literal->shape));
  } else if (literal->owner == NULL) {
    free(literal->data);
  }
  hlo_literal_release(literal->owner);
  free((void *)literal->elements);
  free((void *)literal->shape.elements);
  free(literal);
}

static void release_deferred(void *literal) { hlo_literal_release(literal); }

HloLiteral *hlo_literal_release_with(Arena *arena, HloLiteral *literal) {
  arena_defer(arena, release_deferred, literal);
  return literal;
}

#define ELEMENT(Type) \
  (((struct __attribute__((packed, may_alias)) { Type value; } *)literal->data)[position].value)

// Returns the bits of the nearest value of an integer type.
static int64_t saturate(double value, HloType type) {
  const bool is_signed = hlo_type_is(type, HLO_KIND_SIGNED);
  const int bits = 8 * hlo_type_bytes(type) - is_signed;
  const uint64_t highest = UINT64_MAX >> (64 - bits);
  if (isnan(value)) return 0;
  if (value >= ldexp(1, bits)) return (int64_t)highest;
  if (!is_signed) return value <= 0 ? 0 : (int64_t)(uint64_t)value;
  return value <= -ldexp(1, bits) ? -(int64_t)highest - 1 : (int64_t)value;
}

double hlo_literal_get_double(const HloLiteral *literal, int64_t position) {
  switch (literal->shape.type) {
    case HLO_F16:
      return f16_to_float(ELEMENT(uint16_t));
    case HLO_BF16:
      return bf16_to_float(ELEMENT(uint16_t));
    case HLO_F32:
      return ELEMENT(float);
    case HLO_F64:
      return ELEMENT(double);
    case HLO_C64:
      return ((float *)literal->data)[2 * position];
    case HLO_C128:
      return ((double *)literal->data)[2 * position];
    case HLO_U64:
      return (double)ELEMENT(uint64_t);
    case HLO_TUPLE:
      return 0;
    default:
      return (double)hlo_literal_get_int(literal, position);
  }
}

int64_t hlo_literal_get_int(const HloLiteral *literal, int64_t position) {
  switch (literal->shape.type) {
    case HLO_PRED:
      return ELEMENT(uint8_t) != 0;
    case HLO_S8:
      return ELEMENT(int8_t);
    case HLO_S16:
      return ELEMENT(int16_t);
    case HLO_S32:
      return ELEMENT(int32_t);
    case HLO_U8:
      return ELEMENT(uint8_t);
    case HLO_U16:
      return ELEMENT(uint16_t);
    case HLO_U32:
      return ELEMENT(uint32_t);
    case HLO_S64:
    case HLO_U64:
      return ELEMENT(int64_t);
    default:
      return saturate(hlo_literal_get_double(literal, position), HLO_S64);
  }
}

void hlo_literal_set_double(HloLiteral *literal, int64_t position, double value) {
  switch (literal->shape.type) {
    case HLO_PRED:
      ELEMENT(uint8_t) = value != 0;
      break;
    case HLO_F16:
      ELEMENT(uint16_t) = f16_from_float((float)value);
      break;
    case HLO_BF16:
      ELEMENT(uint16_t) = bf16_from_float((float)value);
      break;
    case HLO_F32:
      ELEMENT(float) = (float)value;
      break;
    case HLO_F64:
      ELEMENT(double) = value;
      break;
    case HLO_C64:
      ELEMENT(float _Complex) = (float)value;
      break;
    case HLO_C128:
      ELEMENT(double _Complex) = value;
      break;
    case HLO_TUPLE:
      break;
    default:
      hlo_literal_set_int(literal, position, saturate(value, literal->shape.type));
  }
}

void hlo_literal_set_int(HloLiteral *literal, int64_t position, int64_t value) {
  switch (literal->shape.type) {
    case HLO_S8:
    case HLO_U8:
      ELEMENT(uint8_t) = (uint8_t)value;
      break;
    case HLO_S16:
    case HLO_U16:
      ELEMENT(uint16_t) = (uint16_t)value;
      break;
    case HLO_S32:
    case HLO_U32:
      ELEMENT(uint32_t) = (uint32_t)value;
      break;
    case HLO_S64:
    case HLO_U64:
      ELEMENT(int64_t) = value;
      break;
    case HLO_F64:
    case HLO_C128:
      hlo_literal_set_double(literal, position, (double)value);
      break;
    default:
      hlo_literal_set_double(literal, position, (float)value);  // Rounds only once.
  }
}

bool hlo_literal_equal(const HloLiteral *a, const HloLiteral *b) {
  if (!hlo_shape_equal(&a->shape, &b->shape)) return false;
  for (int i = 0; i < a->shape.element_count; ++i) {
    if (!hlo_literal_equal(a->elements[i], b->elements[i])) return false;
  }
  return a->data == b->data || memcmp(a->data, b->data, hlo_array_bytes(&a->shape)) == 0;
}

bool hlo_literal_is_uniform(const HloLiteral *literal) {
  const int64_t bytes = hlo_array_bytes(&literal->shape);
  const int step = hlo_type_bytes(literal->shape.type);
  return bytes > 0 && memcmp(literal->data, (const char *)literal->data + step, bytes - step) == 0;
}
