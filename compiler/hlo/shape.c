#include "compiler/hlo/shape.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/hlo/saturating.h"
#include "compiler/support/integer.h"

void dims_push(Dims *dims, int64_t value) {
  if (dims->count == HLO_MAX_RANK) {
    dims->overflowed = true;
  } else {
    dims->at[dims->count++] = value;
  }
}

Dims dims_filled(int count, int64_t value) {
  Dims result = NO_DIMS;
  for (int i = 0; i < count && !result.overflowed; ++i) dims_push(&result, value);
  return result;
}

Dims dims_range(int begin, int end) {
  Dims result = NO_DIMS;
  for (int i = begin; i < end && !result.overflowed; ++i) dims_push(&result, i);
  return result;
}

Dims dims_concat(Dims a, Dims b) {
  for (int i = 0; i < b.count; ++i) dims_push(&a, b.at[i]);
  a.overflowed |= b.overflowed;
  return a;
}

Dims dims_slice(Dims dims, int begin, int end) {
  Dims result = {.overflowed = dims.overflowed};
  for (int64_t i = max_int(begin, 0); i < min_int(end, dims.count); ++i) {
    dims_push(&result, dims.at[i]);
  }
  return result;
}

Dims dims_insert(Dims dims, int position, int64_t value) {
  Dims front = dims_slice(dims, 0, position);
  dims_push(&front, value);
  return dims_concat(front, dims_slice(dims, position, dims.count));
}

Dims dims_erase(Dims dims, int position) {
  return dims_concat(dims_slice(dims, 0, position), dims_slice(dims, position + 1, dims.count));
}

// A position that does not exist selects 1, as in hlo_dim.
Dims dims_select(Dims dims, Dims positions) {
  Dims result = {.overflowed = dims.overflowed || positions.overflowed};
  for (int i = 0; i < positions.count; ++i) {
    const int64_t position = positions.at[i];
    dims_push(&result, position >= 0 && position < dims.count ? dims.at[position] : 1);
  }
  return result;
}

Dims dims_complement(int rank, Dims positions) {
  Dims result = {.overflowed = positions.overflowed};
  for (int i = 0; i < rank && !result.overflowed; ++i) {
    if (dims_find(positions, i) < 0) dims_push(&result, i);
  }
  return result;
}

Dims dims_inverse(Dims permutation) {
  Dims result = permutation;
  for (int i = 0; i < permutation.count; ++i) result.at[i] = dims_find(permutation, i);
  return result;
}

Dims dims_strides(Dims sizes) {
  Dims result = sizes;
  int64_t stride = 1;
  for (int i = sizes.count - 1; i >= 0; --i) {
    result.at[i] = stride;
    stride = saturating_multiply(stride, sizes.at[i]);
  }
  return result;
}

int dims_find(Dims dims, int64_t value) {
  for (int i = 0; i < dims.count; ++i) {
    if (dims.at[i] == value) return i;
  }
  return -1;
}

int64_t dims_product(Dims dims) {
  int64_t product = 1;
  for (int i = 0; i < dims.count; ++i) product = saturating_multiply(product, dims.at[i]);
  return product;
}

bool dims_equal(Dims a, Dims b) {
  return a.count == b.count && a.overflowed == b.overflowed &&
         memcmp(a.at, b.at, sizeof a.at[0] * a.count) == 0;
}

bool dims_next_index(Dims *index, const Dims *sizes) {
  for (int i = sizes->count - 1; i >= 0; --i) {
    if (++index->at[i] < sizes->at[i]) return true;
    index->at[i] = 0;
  }
  return false;
}

static void print_dims(Text *text, const Dims *dims) {
  text_append(text, "[");
  for (int i = 0; i < dims->count; ++i)
    text_printf(text, "%s%" PRId64, i > 0 ? "," : "", dims->at[i]);
  text_append(text, dims->overflowed ? ",...]" : "]");
}

bool dims_are_valid_sizes(Dims dims) {
  int64_t elements = 1;
  for (int i = 0; i < dims.count; i++) {
    if (dims.at[i] < 0 || dims.at[i] > HLO_MAX_ELEMENTS / elements) return false;
    if (dims.at[i] > 0) elements *= dims.at[i];
  }
  return !dims.overflowed;
}

bool dims_parse_sizes(const char *text, Dims *dims) {
  *dims = NO_DIMS;
  while (*text) {
    if (dims->count > 0 && *text++ != ',') return false;
    if (!isdigit((unsigned char)*text)) return false;
    char *end = NULL;
    dims_push(dims, strtoll(text, &end, 10));
    text = end;
  }
  return dims_are_valid_sizes(*dims);
}

const char *dims_string(Arena *arena, Dims dims) {
  Text text = {.arena = arena};
  print_dims(&text, &dims);
  return text_string(&text);
}

HloShape hlo_array_shape(HloType type, Dims dims) { return (HloShape){.type = type, .dims = dims}; }

HloShape hlo_tuple_shape(Arena *arena, const HloShape *elements, int count) {
  return (HloShape){.type = HLO_TUPLE,
                    .element_count = count,
                    .elements = arena_copy(arena, elements, sizeof *elements * count)};
}

bool hlo_shape_equal(const HloShape *a, const HloShape *b) {
  if (a->type != b->type) return false;
  if (a->type != HLO_TUPLE) return dims_equal(a->dims, b->dims);
  if (a->element_count != b->element_count) return false;
  if (a->elements == b->elements) return true;
  for (int i = 0; i < a->element_count; ++i) {
    if (!hlo_shape_equal(&a->elements[i], &b->elements[i])) return false;
  }
  return true;
}

int64_t hlo_array_bytes(const HloShape *shape) {
  return saturating_multiply(dims_product(shape->dims), hlo_type_bytes(shape->type));
}

int64_t hlo_shape_bytes(const HloShape *shape, int pointer_bytes) {
  return shape->type == HLO_TUPLE ? (int64_t)shape->element_count * pointer_bytes
                                  : hlo_array_bytes(shape);
}

void hlo_shape_print(Text *text, const HloShape *shape, bool with_layout) {
  if (shape->type == HLO_TUPLE) {
    text_append(text, "(");
    for (int i = 0; i < shape->element_count; ++i) {
      if (i > 0) text_append(text, ", ");
      hlo_shape_print(text, &shape->elements[i], with_layout);
    }
    text_append(text, ")");
    return;
  }
  text_append(text, hlo_type_name(shape->type));
  print_dims(text, &shape->dims);
  if (!with_layout || shape->dims.count == 0) return;
  text_append(text, "{");
  for (int i = shape->dims.count - 1; i >= 0; --i) text_printf(text, "%d%s", i, i > 0 ? "," : "}");
}

const char *hlo_shape_string(Arena *arena, const HloShape *shape) {
  Text text = {.arena = arena};
  hlo_shape_print(&text, shape, false);
  return text_string(&text);
}

const char *hlo_bounded_shape_string(Arena *arena, const HloShape *shape, Dims varies) {
  if (varies.count == 0) return hlo_shape_string(arena, shape);
  Text text = {.arena = arena};
  text_printf(&text, "%s[", hlo_type_name(shape->type));
  for (int d = 0; d < shape->dims.count; ++d)
    text_printf(&text, "%s%s%" PRId64, d > 0 ? "," : "", varies.at[d] ? ".." : "",
                shape->dims.at[d]);
  text_append(&text, "]");
  return text_string(&text);
}
