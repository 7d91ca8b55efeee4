// Resource variables, and TensorFlow 1's reference variables.
#include "compiler/import/nn/indexing.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/import/tensorflow/resource.h"
#include "compiler/import/tensorflow/scope.h"

Hlo *tf_read_variable(TfOp *op, int index) {
  const TfResource *variable = tf_resource_input(op, index, TF_VARIABLE);
  return variable ? tf_use_tensor(op, variable->value) : hlo_scalar(op->builder, HLO_F32, 0);
}

static void assign(TfOp *op, int index, const TfValue *value) {
  TfResource *variable = tf_resource_input(op, index, TF_VARIABLE);
  if (!variable || !tf_expect_kind(op, value, TF_TENSOR)) return;
  if (!tf_is_failure(variable->value) && !tf_values_are_alike(variable->value, value)) {
    hlo_fail(op->builder, "the variable is %s, so it cannot be assigned %s",
             tf_describe_value(tf_arena(op), variable->value),
             tf_describe_value(tf_arena(op), value));
    return;
  }
  tf_store(tf_importer(op), variable, value);
}

void tf_assign_variable(TfOp *op, int index, Hlo *value) {
  assign(op, index, tf_tensor(tf_arena(op), value));
}

static void lower_variable(TfOp *op) {
  const char *key = tf_resource_key(op->node->activation->graph, op->node->node, TF_VARIABLE);
  TfResource *variable = tf_shared_resource(tf_importer(op), key, TF_VARIABLE);
  if (!variable->value) {
    variable->value = tf_node_failure(
        op,
        "the variable has no value: list it as a `variable` in the config, or freeze it from a "
        "checkpoint");
  }
  TfValue value = {.kind = (TfValueKind)op->variant, .resource = variable};
  tf_set_output_value(op, 0, tf_value(tf_arena(op), value));
}

static void lower_temporary_variable(TfOp *op) {
  Dims dims;
  if (!tf_attr_shape(op, "shape", &dims)) hlo_fail(op->builder, "its shape must be known");
  Hlo *zeros = hlo_full(op->builder, tf_attr_type(op, "dtype", HLO_F32), dims, 0);
  TfValue value = {.kind = TF_REFERENCE,
                   .resource = tf_local_resource(op, TF_VARIABLE, tf_tensor(tf_arena(op), zeros))};
  tf_set_output_value(op, 0, tf_value(tf_arena(op), value));
}

static void lower_read(TfOp *op) {
  const TfResource *variable = tf_resource_input(op, 0, TF_VARIABLE);
  if (!variable) return;
  const TfValue *value = variable->value;
  if (value->kind == TF_TENSOR) {
    HloType type = hlo_type(value->parts[TF_DATA]);
    if (tf_attr_type(op, "dtype", type) != type) {
      hlo_fail(op->builder, "the variable's type is %s, not the one read", hlo_type_name(type));
    }
  }
  tf_set_output_value(op, 0, value);
}

static void lower_assign(TfOp *op) {
  assign(op, 0, tf_dereference(tf_input_value(op, 1)));
  tf_set_output_value(op, 0, tf_input_value(op, 0));
}

static void lower_update(TfOp *op) {
  Hlo *old = tf_read_variable(op, 0), *operand = tf_input(op, 1);
  if (!dims_equal(hlo_dims(old), hlo_dims(operand))) {
    hlo_fail(op->builder, "the variable is %s, and the update must have its shape",
             hlo_shape_string(tf_arena(op), &old->shape));
  }
  tf_assign_variable(op, 0, hlo_binary(op->builder, (HloOpcode)op->variant, old, operand));
  tf_set_output_value(op, 0, tf_input_value(op, 0));
}

static void lower_gather(TfOp *op) {
  Hlo *x = tf_read_variable(op, 0), *indices = tf_index_input(op, 1);
  int64_t batch_rank = tf_attr_int(op, "batch_dims", 0);
  if (batch_rank < 0) batch_rank += hlo_rank(indices);
  if (!tf_check(op, batch_rank >= 0 && batch_rank < hlo_rank(x),
                "the variable has too few dimensions for batch_dims"))
    return;
  tf_set_output(op, 0, nn_gather(op->builder, x, indices, (int)batch_rank, (int)batch_rank));
}

static void lower_is_initialized(TfOp *op) {
  tf_read_variable(op, 0);
  tf_set_output(op, 0, hlo_scalar_int(op->builder, HLO_PRED, true));
}

static void lower_variable_shape(TfOp *op) {
  Dims dims = hlo_dims(tf_read_variable(op, 0));
  tf_set_output(op, 0, hlo_int_vector(op->builder, tf_attr_type(op, "out_type", HLO_S32), dims));
}

static void lower_hint(TfOp *op) { tf_resource_input(op, 0, TF_VARIABLE); }

static const TfLowering lowerings[] = {
    {"Assign", lower_assign, 0, NULL},
    {"AssignAdd", lower_update, HLO_ADD, NULL},
    {"AssignAddVariableOp", lower_update, HLO_ADD, NULL},
    {"AssignSub", lower_update, HLO_SUBTRACT, NULL},
    {"AssignSubVariableOp", lower_update, HLO_SUBTRACT, NULL},
    {"AssignVariableOp", lower_assign, 0, NULL},
    {"DestroyTemporaryVariable", lower_read, 0, NULL},
    {"DisableCopyOnRead", lower_hint, 0, NULL},
    {"IsVariableInitialized", lower_is_initialized, 0, NULL},
    {"ReadVariableOp", lower_read, 0, NULL},
    {"ResourceGather", lower_gather, 0, NULL},
    {"TemporaryVariable", lower_temporary_variable, 0, NULL},
    {"VarHandleOp", lower_variable, TF_HANDLE, NULL},
    {"VarIsInitializedOp", lower_is_initialized, 0, NULL},
    {"Variable", lower_variable, TF_REFERENCE, NULL},
    {"VariableShape", lower_variable_shape, 0, NULL},
    {"VariableV2", lower_variable, TF_REFERENCE, NULL},
    {"_XlaAotOnlyVarHandleOp", lower_variable, TF_HANDLE, NULL},
};

const TfFamily tf_variable_family = {"Variables", lowerings, COUNT_OF(lowerings)};
