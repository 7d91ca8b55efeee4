// TensorFlow 1's TensorArray and Stack: lists behind a handle. Their flow tensors only give order.
#include "compiler/import/nn/indexing.h"
#include "compiler/import/tensorflow/list.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/import/tensorflow/resource.h"
#include "compiler/import/tensorflow/scope.h"

typedef struct OpenList {
  TfResource *resource;  // Null after failing.
  TfValue list;
  HloOpcode combine;
} OpenList;

static OpenList open_list(TfOp *op, TfResourceKind kind) {
  TfResource *resource = tf_resource_input(op, 0, kind);
  bool adds = resource && resource->kind == TF_GRADIENT_ARRAY;
  return (OpenList){resource, tf_list_copy(op, resource ? resource->value : tf_input_value(op, 0)),
                    adds ? HLO_ADD : NN_REPLACE};
}

static void store_list(TfOp *op, const OpenList *open) {
  if (hlo_failed(op->builder)) return;
  tf_store(tf_importer(op), open->resource, tf_value(tf_arena(op), open->list));
}

static Hlo *with_room(TfOp *op, OpenList *array, Hlo *indices) {
  if (array->list.list.can_grow) tf_list_grow_to_hold(op, &array->list, indices);
  return indices;
}

static void finish_write(TfOp *op, const OpenList *array) {
  store_list(op, array);
  tf_set_output_value(op, 0, tf_input_value(op, 3));
}

static void declare_from_attr(TfOp *op, TfValue *list) {
  Dims dims;
  if (tf_attr_shape(op, "element_shape", &dims)) tf_list_declare(op, list, dims);
}

static void lower_array(TfOp *op) {
  tf_require_attr(op, "dtype");
  TfValue list = tf_list_create(op, tf_attr_type(op, "dtype", HLO_F32), tf_int_input(op, 0));
  list.list.can_grow = tf_attr_bool(op, "dynamic_size", false);
  declare_from_attr(op, &list);
  tf_set_output_handle(op, 0, tf_local_resource(op, TF_TENSOR_ARRAY, tf_value(tf_arena(op), list)));
  tf_set_output(op, 1, hlo_scalar(op->builder, HLO_F32, 0));
}

// The first use of a source makes its array, which lasts as long as the original does.
static void lower_gradient(TfOp *op) {
  TfImporter *importer = tf_importer(op);
  OpenList array = open_list(op, TF_TENSOR_ARRAY);
  const char *source = tf_attr_string(op, "source", "");
  int64_t length = tf_list_length(op, &array.list);
  if (hlo_failed(op->builder)) return;
  const char *key = arena_printf(importer->arena, "gradient %p %s", (void *)array.resource, source);
  TfResource *gradient = tf_shared_resource(importer, key, TF_GRADIENT_ARRAY);
  if (!gradient->value) {
    TfOp outermost = *op;
    outermost.builder = &importer->entry->builder;
    TfValue zeros = tf_list_create(&outermost, array.list.list.element_type, length);
    zeros.list.can_grow = false;
    zeros.list.element_dims = array.list.list.element_dims;
    gradient->value = tf_allocate_like(importer->arena, outermost.builder,
                                       tf_value(importer->arena, zeros), &array.list);
    gradient->birth = array.resource->birth;
  }
  tf_set_output_handle(op, 0, gradient);
  tf_set_output_value(op, 1, tf_input_value(op, 1));
}

static void lower_read(TfOp *op) {
  OpenList array = open_list(op, TF_TENSOR_ARRAY);
  tf_set_output(op, 0, tf_list_get(op, &array.list, tf_index_input(op, 1)));
}

static void lower_write(TfOp *op) {
  OpenList array = open_list(op, TF_TENSOR_ARRAY);
  Hlo *index = with_room(op, &array, tf_index_input(op, 1));
  tf_list_set(op, &array.list, index, tf_input(op, 2), array.combine);
  finish_write(op, &array);
}

static void lower_gather(TfOp *op) {
  OpenList array = open_list(op, TF_TENSOR_ARRAY);
  declare_from_attr(op, &array.list);
  tf_set_output(op, 0, tf_list_gather(op, &array.list, tf_index_input(op, 1)));
}

static void lower_scatter(TfOp *op) {
  OpenList array = open_list(op, TF_TENSOR_ARRAY);
  Hlo *indices = with_room(op, &array, tf_index_input(op, 1));
  tf_list_scatter(op, &array.list, indices, tf_input(op, 2), array.combine);
  finish_write(op, &array);
}

static void lower_concat(TfOp *op) {
  OpenList array = open_list(op, TF_TENSOR_ARRAY);
  Dims dims;
  if (tf_attr_shape(op, "element_shape_except0", &dims)) {
    tf_list_declare_trailing(op, &array.list, dims);
  }
  tf_list_output_joined(op, &array.list);
}

static void lower_split(TfOp *op) {
  OpenList array = open_list(op, TF_TENSOR_ARRAY);
  Hlo *x = tf_input(op, 1);
  Hlo *rows = tf_split_into_rows(op, x, tf_constant_input(op, 2));
  Hlo *indices = with_room(op, &array, hlo_iota(op->builder, HLO_S32, DIMS(hlo_dim(rows, 0)), 0));
  tf_list_scatter(op, &array.list, indices, rows, array.combine);
  finish_write(op, &array);
}

static void lower_size(TfOp *op) {
  tf_set_output(op, 0, open_list(op, TF_TENSOR_ARRAY).list.parts[TF_LENGTH]);
}

static void lower_close(TfOp *op) { tf_resource_input(op, 0, (TfResourceKind)op->variant); }

static void lower_stack(TfOp *op) {
  tf_require_attr(op, "elem_type");
  TfValue list =
      tf_list_create_empty(op, tf_attr_type(op, "elem_type", HLO_F32), tf_int_input(op, 0));
  tf_set_output_handle(op, 0, tf_local_resource(op, TF_STACK, tf_value(tf_arena(op), list)));
}

static void lower_push(TfOp *op) {
  OpenList stack = open_list(op, TF_STACK);
  tf_list_push(op, &stack.list, tf_input(op, 1));
  store_list(op, &stack);
  tf_set_output(op, 0, tf_input(op, 1));
}

static void lower_pop(TfOp *op) {
  OpenList stack = open_list(op, TF_STACK);
  tf_set_output(op, 0, tf_list_pop(op, &stack.list));
  store_list(op, &stack);
}

static const TfLowering lowerings[] = {
    {"StackCloseV2", lower_close, TF_STACK, NULL},
    {"StackPopV2", lower_pop, 0, NULL},
    {"StackPushV2", lower_push, 0, NULL},
    {"StackV2", lower_stack, 0, NULL},
    {"TensorArrayCloseV3", lower_close, TF_TENSOR_ARRAY, NULL},
    {"TensorArrayConcatV3", lower_concat, 0, "value lengths"},
    {"TensorArrayGatherV3", lower_gather, 0, NULL},
    {"TensorArrayGradV3", lower_gradient, 0, "grad_handle flow_out"},
    {"TensorArrayReadV3", lower_read, 0, NULL},
    {"TensorArrayScatterV3", lower_scatter, 0, NULL},
    {"TensorArraySizeV3", lower_size, 0, NULL},
    {"TensorArraySplitV3", lower_split, 0, NULL},
    {"TensorArrayV3", lower_array, 0, "handle flow"},
    {"TensorArrayWriteV3", lower_write, 0, NULL},
};

const TfFamily tf_tensor_array_family = {"TensorArray and Stack", lowerings, COUNT_OF(lowerings)};
