#include "compiler/artifacts/description.h"

#include "compiler/support/json.h"
#include "runtime/abi.h"

// NumPy's names, which most languages' array libraries know.
static const char *type_name(HloType type) {
  static const char *const NAMES[] = {
      [KILN_BOOL] = "bool",       [KILN_INT8] = "int8",           [KILN_INT16] = "int16",
      [KILN_INT32] = "int32",     [KILN_INT64] = "int64",         [KILN_UINT8] = "uint8",
      [KILN_UINT16] = "uint16",   [KILN_UINT32] = "uint32",       [KILN_UINT64] = "uint64",
      [KILN_FLOAT16] = "float16", [KILN_BFLOAT16] = "bfloat16",   [KILN_FLOAT32] = "float32",
      [KILN_FLOAT64] = "float64", [KILN_COMPLEX64] = "complex64", [KILN_COMPLEX128] = "complex128"};
  return NAMES[hlo_type_xla_number(type)];
}

static json_t *describe_tensor(const char *name, const HloShape *shape,
                               HloQuantisation quantisation) {
  json_t *tensor = json_object();
  json_put(tensor, "name", json_from_text(name));
  json_put(tensor, "type", json_string(type_name(shape->type)));
  json_t *dims = json_put(tensor, "shape", json_array());
  for (int d = 0; d < shape->dims.count; d++) json_push(dims, json_integer(shape->dims.at[d]));
  json_put(tensor, "bytes", json_integer(hlo_array_bytes(shape)));
  if (quantisation.scale != 0) {
    json_put(tensor, "scale", json_from_number(quantisation.scale));
    json_put(tensor, "zero_point", json_integer(quantisation.zero_point));
  }
  return tensor;
}

static bool is_kept(const HloArgument *feed) { return feed->is_donated || feed->shared; }

static json_t *describe_feed(const HloFunction *function, const HloArgument *feed) {
  json_t *tensor = describe_tensor(feed->name, &feed->shape, feed->quantisation);
  json_t *sizes = json_put(tensor, "sizes", json_array());
  for (int d = 0; d < feed->shape.dims.count; d++) {
    const int64_t slot = feed->size_slots.count > 0 ? feed->size_slots.at[d] : 0;
    json_push(sizes,
              slot > 0 ? json_from_text(function->given_sizes.at[slot - KILN_FIRST_GIVEN_SIZE].name)
                       : json_null());
  }
  json_put(tensor, "kept", json_boolean(is_kept(feed)));
  return tensor;
}

static json_t *describe_result(const HloResult *result) {
  json_t *tensor = describe_tensor(result->name, &result->shape, result->quantisation);
  json_t *varies = json_put(tensor, "varies", json_array());
  for (int d = 0; d < result->shape.dims.count; d++)
    json_push(varies, json_boolean(result->size_slots.count > 0 && result->size_slots.at[d] > 0));
  json_put(tensor, "updates", result->donor ? json_integer(result->donor - 1) : json_null());
  return tensor;
}

static json_t *describe_function(const HloFunction *function) {
  json_t *object = json_object();
  json_put(object, "name", json_from_text(function->name ? function->name : ""));
  json_t *arguments = json_put(object, "arguments", json_array());
  for (int i = 0, feeds = hlo_feed_count(function); i < feeds; i++)
    json_push(arguments, describe_feed(function, &function->arguments.at[i]));
  json_t *results = json_put(object, "results", json_array());
  for (int i = 0; i < function->results.count; i++)
    json_push(results, describe_result(&function->results.at[i]));
  return object;
}

// A function's real sizes lie among its state, but no run depends on those of the one before.
static bool has_state(const HloProgram *program) {
  int lasting = program->variables.count;
  for (int f = 0; f < program->functions.count; f++) {
    const HloFunction *function = program->functions.at[f];
    lasting -= function->has_sizes;
    for (int i = 0, feeds = hlo_feed_count(function); i < feeds; i++)
      lasting += is_kept(&function->arguments.at[i]);
  }
  return lasting > 0;
}

Bytes description_json(const HloProgram *program, Arena *arena) {
  json_t *root = json_object();
  json_t *functions = json_put(root, "functions", json_array());
  for (int i = 0; i < program->functions.count; i++)
    json_push(functions, describe_function(program->functions.at[i]));
  json_t *variables = json_put(root, "variables", json_array());
  for (int i = 0; i < program->variables.count; i++) {
    const HloArgument *variable = &program->variables.at[i];
    if (variable->kind == HLO_VARIABLE)
      json_push(variables,
                describe_tensor(variable->name, &variable->shape, variable->quantisation));
  }
  json_put(root, "has_state", json_boolean(has_state(program)));
  return json_print(root, arena);
}
