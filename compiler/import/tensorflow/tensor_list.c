// TensorFlow 2's lists, which are values, and the optionals that gradients of branches use.
#include <string.h>

#include "compiler/import/nn/indexing.h"
#include "compiler/import/tensorflow/list.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/import/tensorflow/registry.h"

static TfValue list_input(TfOp *op, int index) {
  return tf_list_copy(op, tf_input_value(op, index));
}

static void output_list(TfOp *op, TfValue list) {
  tf_set_output_value(op, 0, tf_value(tf_arena(op), list));
}

static HloType element_type(TfOp *op) {
  tf_require_attr(op, "element_dtype");
  return tf_attr_type(op, "element_dtype", HLO_F32);
}

// It is only a hint. A scalar -1 stands for an unknown rank.
static void declare_from_input(TfOp *op, TfValue *list, int index) {
  const HloLiteral *shape = tf_try_constant_input(op, index);
  if (shape && shape->shape.dims.count == 1) tf_list_declare(op, list, tf_dims_input(op, index));
}

static TfValue declared_list_input(TfOp *op, int shape_index) {
  TfValue list = list_input(op, 0);
  declare_from_input(op, &list, shape_index);
  return list;
}

static void lower_create(TfOp *op) {
  bool is_reserved = op->variant;
  HloType type = element_type(op);
  const SizedLength size = tf_length_input(op, 1);
  TfValue list = is_reserved ? tf_list_create(op, type, size.capacity)
                             : tf_list_create_empty(op, type, size.capacity);
  if (is_reserved && size.size)
    list.parts[TF_LENGTH] = hlo_convert(op->builder, size.size, HLO_S32);
  declare_from_input(op, &list, 0);
  output_list(op, list);
}

static void lower_from_tensor(TfOp *op) { output_list(op, tf_list_from_rows(op, tf_input(op, 0))); }

static void lower_split(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  output_list(op, tf_list_from_rows(op, tf_split_into_rows(op, x, tf_constant_input(op, 2))));
}

static void lower_get(TfOp *op) {
  TfValue list = declared_list_input(op, 2);
  tf_set_output(op, 0, tf_list_get(op, &list, tf_index_input(op, 1)));
}

static void lower_set(TfOp *op) {
  TfValue list = list_input(op, 0);
  Hlo *index = tf_index_input(op, 1);
  if (tf_attr_bool(op, "resize_if_index_out_of_bounds", false)) {
    tf_list_grow_to_hold(op, &list, index);
  }
  tf_list_set(op, &list, index, tf_input(op, 2), NN_REPLACE);
  output_list(op, list);
}

static void lower_gather(TfOp *op) {
  TfValue list = declared_list_input(op, 2);
  tf_set_output(op, 0, tf_list_gather(op, &list, tf_index_input(op, 1)));
}

// TensorFlow's lists grow to hold what is scattered. Indices that are data must fit as they are.
static void scatter(TfOp *op, TfValue list, int rows_index, int indices_index) {
  Hlo *rows = tf_input(op, rows_index), *indices = tf_index_input(op, indices_index);
  bool is_static = tf_try_constant(op, indices) && tf_try_constant(op, list.parts[TF_LENGTH]);
  if (is_static || list.list.capacity == 0) tf_list_grow_to_hold(op, &list, indices);
  tf_list_scatter(op, &list, indices, rows, NN_REPLACE);
  output_list(op, list);
}

static void lower_scatter(TfOp *op) {
  int64_t length = op->input_count > 3 ? tf_int_input(op, 3) : -1;
  scatter(op, tf_list_create(op, element_type(op), length == -1 ? 0 : length), 0, 1);
}

static void lower_scatter_into(TfOp *op) { scatter(op, list_input(op, 0), 1, 2); }

static void lower_push(TfOp *op) {
  TfValue list = list_input(op, 0);
  tf_list_push(op, &list, tf_input(op, 1));
  output_list(op, list);
}

static void lower_pop(TfOp *op) {
  TfValue list = declared_list_input(op, 1);
  tf_set_output(op, 1, tf_list_pop(op, &list));
  output_list(op, list);
}

static void lower_stack(TfOp *op) {
  TfValue list = declared_list_input(op, 1);
  int64_t promised = tf_attr_int(op, "num_elements", -1);
  if (promised >= 0 && !tf_try_constant(op, list.parts[TF_LENGTH])) {
    list.parts[TF_LENGTH] = hlo_scalar_int(op->builder, HLO_S32, promised);
  }
  tf_set_output(op, 0, tf_list_stack(op, &list));
}

static void lower_concat(TfOp *op) {
  TfValue list = list_input(op, 0);
  Dims dims;
  if (op->input_count > 1) declare_from_input(op, &list, 1);
  if (tf_attr_shape(op, "element_shape", &dims)) tf_list_declare(op, &list, dims);
  const Dims *declared = list.list.element_dims;
  if (declared) tf_list_declare_trailing(op, &list, dims_slice(*declared, 1, declared->count));
  tf_list_output_joined(op, &list);
}

static void lower_resize(TfOp *op) {
  TfValue list = list_input(op, 0);
  tf_list_resize(op, &list, tf_int_input(op, 1));
  output_list(op, list);
}

static void lower_length(TfOp *op) { tf_set_output(op, 0, list_input(op, 0).parts[TF_LENGTH]); }

static void lower_element_shape(TfOp *op) {
  HloBuilder *b = op->builder;
  TfValue list = list_input(op, 0);
  HloType type = tf_attr_type(op, "shape_type", HLO_S32);
  const Hlo *buffer = list.parts[TF_BUFFER];
  if (buffer) {
    tf_set_output(op, 0,
                  hlo_int_vector(b, type, dims_slice(hlo_dims(buffer), 1, hlo_rank(buffer))));
  } else if (list.list.element_dims) {
    tf_set_output(op, 0, hlo_int_vector(b, type, *list.list.element_dims));
  } else {
    tf_set_output(op, 0, hlo_scalar_int(b, type, -1));
  }
}

static void lower_zeros_like(TfOp *op) {
  TfValue list = list_input(op, 0);
  if (list.parts[TF_BUFFER])
    list.parts[TF_BUFFER] = hlo_like(op->builder, list.parts[TF_BUFFER], 0);
  output_list(op, list);
}

static void lower_add(TfOp *op) {
  TfValue sum = list_input(op, 0);
  for (int i = 1; i < op->input_count; i++) {
    TfValue term = list_input(op, i);
    if (!term.parts[TF_BUFFER]) continue;
    if (sum.parts[TF_BUFFER]) {
      tf_check(op, tf_values_are_alike(&sum, &term), "the lists differ in size");
      Hlo *earlier = tf_use_part(op, &sum, TF_BUFFER);
      term.parts[TF_BUFFER] = hlo_add(op->builder, earlier, tf_use_part(op, &term, TF_BUFFER));
    }
    sum = term;
  }
  output_list(op, sum);
}

const TfLowering *tf_list_overload(const char *type) {
  static const TfLowering overloads[] = {
      {"AddN", lower_add, 0, NULL},
      {"ZerosLike", lower_zeros_like, 0, NULL},
  };
  for (int i = 0; i < COUNT_OF(overloads); i++) {
    if (strcmp(overloads[i].type, type) == 0) return &overloads[i];
  }
  return NULL;
}

// An optional is a list with room for one tensor.
static void lower_optional_none(TfOp *op) {
  TfValue list = tf_list_create(op, HLO_F32, 1);
  list.parts[TF_LENGTH] = hlo_scalar_int(op->builder, HLO_S32, 0);
  output_list(op, list);
}

static void lower_optional_from_value(TfOp *op) {
  tf_check(op, op->input_count == 1, "an optional must hold exactly one tensor");
  Hlo *x = tf_input(op, 0);
  output_list(op,
              tf_list_from_rows(op, hlo_reshape(op->builder, x, dims_insert(hlo_dims(x), 0, 1))));
}

static void lower_optional_get_value(TfOp *op) {
  TfValue list = list_input(op, 0);
  tf_set_output(op, 0, tf_list_get(op, &list, hlo_scalar_int(op->builder, HLO_S32, 0)));
}

static void lower_optional_has_value(TfOp *op) {
  TfValue list = list_input(op, 0);
  tf_set_output(op, 0, hlo_convert(op->builder, tf_use_part(op, &list, TF_LENGTH), HLO_PRED));
}

static const TfLowering lowerings[] = {
    {"EmptyTensorList", lower_create, false, NULL},
    {"OptionalFromValue", lower_optional_from_value, 0, NULL},
    {"OptionalGetValue", lower_optional_get_value, 0, NULL},
    {"OptionalHasValue", lower_optional_has_value, 0, NULL},
    {"OptionalNone", lower_optional_none, 0, NULL},
    {"TensorListConcat", lower_concat, 0, "tensor lengths"},
    {"TensorListConcatV2", lower_concat, 0, "tensor lengths"},
    {"TensorListElementShape", lower_element_shape, 0, NULL},
    {"TensorListFromTensor", lower_from_tensor, 0, NULL},
    {"TensorListGather", lower_gather, 0, NULL},
    {"TensorListGetItem", lower_get, 0, NULL},
    {"TensorListLength", lower_length, 0, NULL},
    {"TensorListPopBack", lower_pop, 0, "output_handle tensor"},
    {"TensorListPushBack", lower_push, 0, NULL},
    {"TensorListReserve", lower_create, true, NULL},
    {"TensorListResize", lower_resize, 0, NULL},
    {"TensorListScatter", lower_scatter, 0, NULL},
    {"TensorListScatterIntoExistingList", lower_scatter_into, 0, NULL},
    {"TensorListScatterV2", lower_scatter, 0, NULL},
    {"TensorListSetItem", lower_set, 0, NULL},
    {"TensorListSplit", lower_split, 0, NULL},
    {"TensorListStack", lower_stack, 0, NULL},
};

const TfFamily tf_tensor_list_family = {"TensorList", lowerings, COUNT_OF(lowerings)};
