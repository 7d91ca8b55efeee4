// XlaCallModule, in which jax2tf and Keras on JAX wrap a function's StableHLO.
#include <inttypes.h>
#include <string.h>

#include "compiler/import/stablehlo/call.h"
#include "compiler/import/tensorflow/importer.h"
#include "compiler/import/tensorflow/tensor.h"

// Each version is a change in how the module is called.
enum { NEWEST_VERSION = 10 };

static const Kiln__AttrValue__ListValue *list_attr(TfOp *op, const char *name) {
  static const Kiln__AttrValue__ListValue EMPTY = KILN__ATTR_VALUE__LIST_VALUE__INIT;
  const Kiln__AttrValue *value = tf_attr(op, name, KILN__ATTR_VALUE__VALUE_LIST);
  return value ? value->list : &EMPTY;
}

// The CPU's index, or else 0. With fewer than two platforms there is no choice, and it is -1.
static int64_t choose_platform(TfOp *op) {
  const Kiln__AttrValue__ListValue *platforms = list_attr(op, "platforms");
  if (platforms->n_s < 2) return -1;
  for (size_t i = 0; i < platforms->n_s; i++) {
    const ProtobufCBinaryData name = platforms->s[i];
    if (name.len == strlen("CPU") && memcmp(name.data, "CPU", name.len) == 0) return (int64_t)i;
  }
  return 0;
}

static void check_results(TfOp *op, HloVector results) {
  const Kiln__AttrValue__ListValue *types = list_attr(op, "Tout");
  if ((size_t)results.count != types->n_type)
    hlo_fail(op->builder, "its module gives %d results, not %zu", results.count, types->n_type);
  for (int i = 0; i < results.count && !hlo_failed(op->builder); i++) {
    if (hlo_type(results.at[i]) == tf_element_type(types->type[i]) &&
        hlo_type(results.at[i]) != HLO_TUPLE)
      continue;
    hlo_fail(op->builder, "result %d of its module is %s, not of %s", i,
             hlo_shape_string(tf_arena(op), &results.at[i]->shape), tf_type_name(types->type[i]));
  }
}

// Keras assigns each variable that is not trained what the module returns for it. If that is the
// very value which went in, the variable does not count as assigned, and stays a constant.
static void set_outputs(TfOp *op, HloVector operands, HloVector results) {
  Map inputs = {.arena = tf_arena(op)};
  for (int k = 0; k < operands.count; k++)
    map_put_pointer(&inputs, operands.at[k], (void *)tf_dereference(tf_input_value(op, k)));
  for (int i = 0; i < results.count; i++) {
    const TfValue *input = map_get_pointer(&inputs, results.at[i]);
    tf_set_output_value(op, i, input ? input : tf_tensor(tf_arena(op), results.at[i]));
  }
}

static void lower_call_module(TfOp *op) {
  HloBuilder *b = op->builder;
  const int64_t version = tf_attr_int(op, "version", 0);
  if (version > NEWEST_VERSION) {
    hlo_fail(b,
             "it has version %" PRId64
             ", and kiln knows up to %d: set JAX's jax_export_calling_convention_version to that",
             version, NEWEST_VERSION);
  }
  if (list_attr(op, "function_list")->n_func > 0)
    hlo_fail(b, "its module calls back into TensorFlow: replace call_tf by JAX's own operations");
  tf_require_attr(op, "module");
  const Kiln__AttrValue *module = tf_attr(op, "module", KILN__ATTR_VALUE__VALUE_S);
  if (hlo_failed(b)) return;
  const StablehloCall call = {
      .module = {module->s.len > 0 ? (const char *)module->s.data : "", module->s.len},
      .platform = choose_platform(op),
      .operands = {tf_inputs(op, 0, op->input_count), op->input_count, op->input_count}};
  const HloVector results = stablehlo_call(b, tf_constants(op), &call);
  if (!hlo_failed(b)) check_results(op, results);
  if (!hlo_failed(b)) set_outputs(op, call.operands, results);
}

static const TfLowering LOWERINGS[] = {{"XlaCallModule", lower_call_module, 0, NULL}};

const TfFamily tf_call_module_family = {"StableHLO from JAX", LOWERINGS, COUNT_OF(LOWERINGS)};
