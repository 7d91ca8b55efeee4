// Operations that move elements to places known at compile time. All are strided copies.
#include <string.h>

#include "compiler/hlo/evaluator_internal.h"
#include "compiler/support/integer.h"

void copy_element(HloLiteral *to, int64_t to_position, const HloLiteral *from,
                  int64_t from_position) {
  int64_t bytes = hlo_type_bytes(to->shape.type);
  memcpy((char *)to->data + to_position * bytes, (const char *)from->data + from_position * bytes,
         (size_t)bytes);
}

HloLiteral *literal_element(const HloLiteral *x, int64_t position) {
  HloLiteral *element = hlo_literal_new(x->shape.type, NO_DIMS);
  copy_element(element, 0, x, position);
  return element;
}

StridedView whole_view(HloLiteral *array) {
  return (StridedView){array, 0, dims_strides(array->shape.dims)};
}

int64_t view_position(const StridedView *view, const Dims *index) {
  int64_t position = view->start;
  for (int d = 0; d < index->count; d++) position += index->at[d] * view->strides.at[d];
  return position;
}

// One dimension of a copy. Steps are in bytes.
typedef struct CopyAxis {
  int64_t size, to_step, from_step;
} CopyAxis;

static void copy_row(char *to, const char *from, CopyAxis axis, int64_t bytes) {
  if (axis.to_step == bytes && axis.from_step == bytes) {
    memcpy(to, from, (size_t)(axis.size * bytes));
    return;
  }
  for (int64_t i = 0; i < axis.size; i++, to += axis.to_step, from += axis.from_step) {
    // A constant size makes the commonest copy one instruction.
    if (bytes == sizeof(float)) {
      memcpy(to, from, sizeof(float));
    } else {
      memcpy(to, from, (size_t)bytes);
    }
  }
}

// A transposition goes in strips, so that the lines it reads stay in cache for the next row.
static void copy_plane(char *to, const char *from, CopyAxis rows, CopyAxis columns, int64_t bytes) {
  enum { STRIP = 32 };
  int64_t width = llabs(columns.from_step) > bytes ? STRIP : columns.size;
  for (int64_t column = 0; column < columns.size; column += width) {
    CopyAxis strip = columns;
    strip.size = min_int(width, columns.size - column);
    for (int64_t row = 0; row < rows.size; row++) {
      copy_row(to + row * rows.to_step + column * columns.to_step,
               from + row * rows.from_step + column * columns.from_step, strip, bytes);
    }
  }
}

// Takes out of `sizes` the dimension that reads the nearest elements, as the axis of a copy.
static CopyAxis take_axis(const StridedView *to, const StridedView *from, Dims *sizes,
                          const Dims *nearness, int64_t bytes) {
  int best = -1;
  for (int d = 0; d < sizes->count; d++) {
    if (sizes->at[d] == 1) continue;
    if (best < 0 || llabs(nearness->at[d]) <= llabs(nearness->at[best])) best = d;
  }
  if (best < 0) return (CopyAxis){1, bytes, bytes};
  CopyAxis axis = {sizes->at[best], to->strides.at[best] * bytes, from->strides.at[best] * bytes};
  sizes->at[best] = 1;
  return axis;
}

void copy_strided(StridedView to, StridedView from, Dims sizes) {
  if (dims_product(sizes) == 0) return;
  int64_t bytes = hlo_type_bytes(to.array->shape.type);
  CopyAxis columns = take_axis(&to, &from, &sizes, &to.strides, bytes);
  const Dims *row_nearness = llabs(columns.from_step) > bytes ? &from.strides : &to.strides;
  CopyAxis rows = take_axis(&to, &from, &sizes, row_nearness, bytes);
  Dims index = dims_filled(sizes.count, 0);
  do {
    copy_plane((char *)to.array->data + view_position(&to, &index) * bytes,
               (const char *)from.array->data + view_position(&from, &index) * bytes, rows, columns,
               bytes);
  } while (dims_next_index(&index, &sizes));
}

static HloLiteral *materialise(StridedView view, Dims sizes) {
  HloLiteral *result = hlo_literal_new(view.array->shape.type, sizes);
  copy_strided(whole_view(result), view, sizes);
  return result;
}

HloLiteral *literal_transpose(HloLiteral *x, Dims permutation) {
  if (dims_equal(permutation, dims_range(0, permutation.count))) return hlo_literal_retain(x);
  StridedView view = whole_view(x);
  view.strides = dims_select(view.strides, permutation);
  return materialise(view, dims_select(x->shape.dims, permutation));
}

HloLiteral *evaluate_broadcast(const Hlo *broadcast, HloLiteral *const *operands) {
  StridedView view = {operands[0], 0, dims_filled(hlo_rank(broadcast), 0)};
  Dims strides = dims_strides(operands[0]->shape.dims);
  for (int d = 0; d < strides.count; d++) {
    view.strides.at[broadcast->dimensions.at[d]] = strides.at[d];
  }
  return materialise(view, hlo_dims(broadcast));
}

HloLiteral *evaluate_reverse(const Hlo *reverse, HloLiteral *const *operands) {
  StridedView view = whole_view(operands[0]);
  for (int i = 0; i < reverse->dimensions.count; i++) {
    int64_t d = reverse->dimensions.at[i];
    view.start += (hlo_dim(reverse, d) - 1) * view.strides.at[d];
    view.strides.at[d] *= -1;
  }
  return materialise(view, hlo_dims(reverse));
}

HloLiteral *evaluate_slice(const Hlo *instruction, HloLiteral *const *operands) {
  const HloSlice *slice = instruction->attributes.slice;
  StridedView view = whole_view(operands[0]);
  view.start = view_position(&view, &slice->starts);
  for (int d = 0; d < view.strides.count; d++) {
    if (hlo_dim(instruction, d) > 1) view.strides.at[d] *= slice->strides.at[d];
  }
  return materialise(view, hlo_dims(instruction));
}

HloLiteral *evaluate_concatenate(const Hlo *concatenate, HloLiteral *const *operands) {
  HloLiteral *result = literal_of_shape(&concatenate->shape);
  int64_t dimension = concatenate->dimensions.at[0];
  StridedView to = whole_view(result);
  for (int i = 0; i < concatenate->operand_count; i++) {
    copy_strided(to, whole_view(operands[i]), operands[i]->shape.dims);
    to.start += operands[i]->shape.dims.at[dimension] * to.strides.at[dimension];
  }
  return result;
}

HloLiteral *evaluate_pad(const Hlo *pad, HloLiteral *const *operands) {
  const HloPadding *padding = pad->attributes.padding;
  StridedView value = {operands[1], 0, dims_filled(hlo_rank(pad), 0)};
  HloLiteral *result = materialise(value, hlo_dims(pad));
  StridedView to = whole_view(result), from = whole_view(operands[0]);
  Dims sizes = operands[0]->shape.dims;
  for (int d = 0; d < sizes.count; d++) {
    // Element i lands at low + i * step. Negative padding cuts off those that land outside.
    int64_t low = padding->low.at[d], step = padding->interior.at[d] + 1;
    int64_t begin = max_int(0, ceil_div(-low, step));
    int64_t end = min_int(sizes.at[d], ceil_div(hlo_dim(pad, d) - low, step));
    if (end <= begin) return result;
    sizes.at[d] = end - begin;
    from.start += begin * from.strides.at[d];
    to.start += (low + begin * step) * to.strides.at[d];
    to.strides.at[d] *= step;
  }
  copy_strided(to, from, sizes);
  return result;
}
