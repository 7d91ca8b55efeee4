#include "compiler/import/tensorflow/list.h"
#include "compiler/hlo/formula.h"

#include <inttypes.h>

#include "compiler/import/nn/indexing.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/import/tensorflow/tensor.h"
#include "compiler/support/integer.h"

static bool expect_length(TfOp *op, int64_t length) {
  return tf_check(op, length >= 0 && length <= INT32_MAX, "a list cannot have %" PRId64 " elements",
                  length);
}

TfValue tf_list_create(TfOp *op, HloType element_type, int64_t length) {
  if (!expect_length(op, length)) length = 0;
  return (TfValue){.kind = TF_LIST,
                   .parts[TF_LENGTH] = hlo_scalar_int(op->builder, HLO_S32, length),
                   .list = {.element_type = element_type, .capacity = length, .can_grow = true}};
}

TfValue tf_list_create_empty(TfOp *op, HloType element_type, int64_t capacity) {
  TfValue list = tf_list_create(op, element_type, 0);
  list.list.capacity = max_int(capacity, 0);
  list.list.can_grow = capacity < 0;
  return list;
}

TfValue tf_list_from_rows(TfOp *op, Hlo *rows) {
  tf_check(op, hlo_rank(rows) > 0, "a scalar cannot be taken apart into a list");
  TfValue list = tf_list_create(op, hlo_type(rows), hlo_dim(rows, 0));
  list.parts[TF_BUFFER] = rows;
  if (!sized_dimension(rows, 0)) return list;
  HloBuilder *b = op->builder;
  list.parts[TF_LENGTH] = hlo_convert(b, sized_dimension(rows, 0), HLO_S32);
  list.parts[TF_BUFFER] =
      sized_forget(b, sized_fill_past(b, rows, 0, hlo_scalar_like(b, rows, 0)), 0);
  return list;
}

TfValue tf_list_copy(TfOp *op, const TfValue *value) {
  return tf_expect_kind(op, value, TF_LIST) ? *value : tf_list_create(op, HLO_F32, 0);
}

static Dims row_dims(const Hlo *rows) { return dims_slice(hlo_dims(rows), 1, hlo_rank(rows)); }

void tf_list_declare(TfOp *op, TfValue *list, Dims element_dims) {
  const Dims *earlier = list->list.element_dims;
  if (earlier && earlier->count != element_dims.count) return;
  for (int i = 0; earlier && i < element_dims.count; i++) {
    if (earlier->at[i] >= 0) element_dims.at[i] = earlier->at[i];
  }
  list->list.element_dims = arena_copy(tf_arena(op), &element_dims, sizeof element_dims);
}

// Only an empty list needs this, and then the first dimension does not matter.
void tf_list_declare_trailing(TfOp *op, TfValue *list, Dims trailing_dims) {
  if (list->list.capacity == 0) tf_list_declare(op, list, dims_insert(trailing_dims, 0, 0));
}

static Hlo *allocate(TfOp *op, TfValue *list, Dims element_dims) {
  if (!list->parts[TF_BUFFER]) {
    Dims dims = dims_insert(element_dims, 0, list->list.capacity);
    list->parts[TF_BUFFER] = hlo_full(op->builder, list->list.element_type, dims, 0);
  }
  return tf_use_part(op, list, TF_BUFFER);
}

// Allocates it if need be, and fails if the elements' shape is not known.
static Hlo *buffer_of(TfOp *op, TfValue *list) {
  const Dims *declared = list->list.element_dims;
  tf_check(op, list->parts[TF_BUFFER] || (declared && dims_are_valid_sizes(*declared)),
           "the list is read before anything shows the shape of its elements: give it a full "
           "element_shape");
  return allocate(op, list, declared ? *declared : NO_DIMS);
}

static Hlo *buffer_for(TfOp *op, TfValue *list, HloType type, Dims element_dims) {
  Hlo *buffer = allocate(op, list, element_dims);
  HloShape held = hlo_array_shape(hlo_type(buffer), row_dims(buffer));
  HloShape given = hlo_array_shape(type, element_dims);
  if (!hlo_shape_equal(&held, &given)) {
    hlo_fail(op->builder, "the list holds %s, and all its elements must be alike, but this is %s",
             hlo_shape_string(tf_arena(op), &held), hlo_shape_string(tf_arena(op), &given));
  }
  return buffer;
}

int64_t tf_list_length(TfOp *op, const TfValue *list) {
  return hlo_literal_get_int(tf_require_constant(op, list->parts[TF_LENGTH], "the list's length"),
                             0);
}

// Pads with zeros, or cuts.
static void set_capacity(TfOp *op, TfValue *list, int64_t capacity) {
  HloBuilder *b = op->builder;
  if (list->parts[TF_BUFFER]) {
    Hlo *zero = hlo_scalar(b, list->list.element_type, 0);
    list->parts[TF_BUFFER] = hlo_pad_in_dim(b, tf_use_part(op, list, TF_BUFFER), zero, 0, 0,
                                            capacity - list->list.capacity);
  }
  list->list.capacity = capacity;
}

void tf_list_resize(TfOp *op, TfValue *list, int64_t length) {
  if (!expect_length(op, length)) return;
  // What was popped must not come back.
  set_capacity(op, list, clamp_int(tf_list_length(op, list), 0, list->list.capacity));
  set_capacity(op, list, length);
  list->list.can_grow = true;
  list->parts[TF_LENGTH] = hlo_scalar_int(op->builder, HLO_S32, length);
}

void tf_list_grow_to_hold(TfOp *op, TfValue *list, const Hlo *indices) {
  const HloLiteral *known =
      tf_require_constant(op, indices, "the position written in a list that has no fixed size");
  int64_t length = tf_list_length(op, list), needed = length;
  for (int64_t i = 0; i < dims_product(known->shape.dims); i++) {
    needed = max_int(needed, min_int(hlo_literal_get_int(known, i), INT32_MAX) + 1);
  }
  if (needed > length) tf_list_resize(op, list, needed);
}

static Hlo *scalar_index(TfOp *op, Hlo *index) {
  tf_check(op, hlo_element_count(index) == 1, "the index must be a scalar");
  return hlo_reshape(op->builder, index, NO_DIMS);
}

Hlo *tf_list_get(TfOp *op, TfValue *list, Hlo *index) {
  HloBuilder *b = op->builder;
  Hlo *buffer = buffer_of(op, list);
  const Hlo *repeated = tf_repeated_element(list);
  if (repeated) return hlo_clone(b, repeated, NULL);
  // A loop that never runs may still read from an empty list.
  if (list->list.capacity == 0) return hlo_full(b, hlo_type(buffer), row_dims(buffer), 0);
  Hlo *row = hlo_dynamic_slice_in_dim(b, buffer, 0, scalar_index(op, index), 1);
  return hlo_reshape(b, row, row_dims(buffer));
}

void tf_list_set(TfOp *op, TfValue *list, Hlo *index, Hlo *element, HloOpcode combine) {
  HloBuilder *b = op->builder;
  Hlo *buffer = buffer_for(op, list, hlo_type(element), hlo_dims(element));
  if (list->list.capacity == 0) return;
  if (combine == HLO_ADD) element = hlo_add(b, tf_list_get(op, list, index), element);
  Hlo *row = hlo_reshape(b, element, dims_insert(hlo_dims(element), 0, 1));
  list->parts[TF_BUFFER] = hlo_dynamic_update_in_dim(b, buffer, row, 0, scalar_index(op, index));
}

// Whether the indices are 0, 1, ... up to the list's capacity.
static bool names_every_row(TfOp *op, const TfValue *list, Hlo *indices) {
  if (!tf_check(op, hlo_rank(indices) == 1, "the indices must be a vector")) return false;
  const HloLiteral *known = tf_try_constant(op, indices);
  if (!known || hlo_dim(indices, 0) != list->list.capacity) return false;
  for (int64_t i = 0; i < list->list.capacity; i++) {
    if (hlo_literal_get_int(known, i) != i) return false;
  }
  return true;
}

Hlo *tf_list_gather(TfOp *op, TfValue *list, Hlo *indices) {
  Hlo *buffer = buffer_of(op, list);
  return names_every_row(op, list, indices) ? buffer
                                            : nn_gather(op->builder, buffer, indices, 0, 0);
}

void tf_list_scatter(TfOp *op, TfValue *list, Hlo *indices, Hlo *rows, HloOpcode combine) {
  tf_check(op, hlo_rank(rows) > 0 && hlo_dim(rows, 0) == hlo_element_count(indices),
           "it needs one row for each index");
  Hlo *buffer = buffer_for(op, list, hlo_type(rows), row_dims(rows));
  if (!names_every_row(op, list, indices)) {
    list->parts[TF_BUFFER] = nn_scatter_rows(op->builder, combine, buffer, indices, rows);
  } else {
    list->parts[TF_BUFFER] = combine == HLO_ADD ? hlo_add(op->builder, buffer, rows) : rows;
  }
}

// A loop saves shapes for its gradient by pushing the same one each time. Keeping the buffer as
// that constant repeated lets the gradient's loop know what it pops. Returns whether that was
// possible.
static bool hold_as_repeated(TfOp *op, TfValue *list, Hlo *element) {
  bool is_shape = hlo_type_is(hlo_type(element), HLO_KIND_SIGNED) && hlo_rank(element) <= 1;
  const HloLiteral *known = is_shape ? tf_try_constant(op, element) : NULL;
  if (!known || known->shape.type != list->list.element_type) return false;
  if (list->parts[TF_BUFFER]) {
    const Hlo *repeated = tf_repeated_element(list);
    return repeated && hlo_literal_equal(repeated->attributes.literal, known);
  }
  const HloLiteral *length = tf_try_constant(op, list->parts[TF_LENGTH]);
  if (!length || hlo_literal_get_int(length, 0) != 0) return false;
  Hlo *constant = hlo_constant(op->builder,
                               hlo_literal_from(known->shape.type, known->shape.dims, known->data));
  list->parts[TF_BUFFER] = hlo_broadcast_to(op->builder, constant,
                                            dims_insert(known->shape.dims, 0, list->list.capacity));
  return true;
}

void tf_list_push(TfOp *op, TfValue *list, Hlo *element) {
  HloBuilder *b = op->builder;
  Hlo *length = tf_use_part(op, list, TF_LENGTH);
  if (list->list.can_grow) tf_list_grow_to_hold(op, list, length);
  if (!hold_as_repeated(op, list, element)) tf_list_set(op, list, length, element, NN_REPLACE);
  list->parts[TF_LENGTH] = hlo_add(b, length, hlo_scalar_int(b, HLO_S32, 1));
}

Hlo *tf_list_pop(TfOp *op, TfValue *list) {
  HloBuilder *b = op->builder;
  Hlo *last = hlo_sub(b, tf_use_part(op, list, TF_LENGTH), hlo_scalar_int(b, HLO_S32, 1));
  list->parts[TF_LENGTH] = last;
  return tf_list_get(op, list, last);
}

Hlo *tf_list_stack(TfOp *op, TfValue *list) {
  HloBuilder *b = op->builder;
  if (sized_may_be_computed(b) && !tf_try_constant(op, list->parts[TF_LENGTH])) {
    Hlo *buffer = buffer_of(op, list);
    return sized_cut(b, buffer, 0,
                     sized_length_within(b, tf_use_part(op, list, TF_LENGTH), buffer, 0));
  }
  return hlo_slice_in_dim(op->builder, buffer_of(op, list), 0, 0, tf_list_length(op, list));
}

void tf_list_output_joined(TfOp *op, TfValue *list) {
  HloBuilder *b = op->builder;
  Hlo *rows = tf_list_stack(op, list);
  if (!tf_check(op, hlo_rank(rows) >= 2, "scalars cannot be joined")) return;
  tf_check(op, !rows->sizes, "a list whose length varies cannot be joined");
  Dims joined = row_dims(rows);
  joined.at[0] *= hlo_dim(rows, 0);
  tf_set_output(op, 0, hlo_reshape(b, rows, joined));
  tf_set_output(op, 1, hlo_full(b, HLO_S64, DIMS(hlo_dim(rows, 0)), (double)hlo_dim(rows, 1)));
}

Hlo *tf_split_into_rows(TfOp *op, Hlo *x, const HloLiteral *lengths) {
  int64_t count = dims_product(lengths->shape.dims);
  tf_check(op, hlo_rank(x) > 0, "a scalar cannot be split");
  tf_check(op, count == 0 || hlo_literal_is_uniform(lengths),
           "the lengths differ, but all elements of a list must be alike");
  Dims dims = DIMS(count, count > 0 ? hlo_literal_get_int(lengths, 0) : 0);
  return hlo_reshape(op->builder, x, dims_concat(dims, row_dims(x)));
}
