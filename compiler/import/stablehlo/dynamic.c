// An export with symbolic shapes computes its sizes from those of its arguments, and gives them to
// dynamic operations as operands. Once the arguments are fixed, those operands are constants.
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "compiler/import/stablehlo/importer.h"

typedef struct Refiner {
  ShloOp *op;
  ImportConstants *constants;
  const MlirOp *source;
  HloShape *shapes;
  const char *name;  // Of the static operation.
} Refiner;

static bool is_small_integers(const Hlo *x) {
  return hlo_type_is(hlo_type(x), HLO_KIND_INTEGER) && hlo_element_count(x) <= 2 * HLO_MAX_RANK;
}

// A list of integers, which is empty after an error.
static MlirAttribute known_list(const Refiner *r, const Hlo *x) {
  HloBuilder *b = r->op->builder;
  MlirAttribute list = {.kind = MLIR_LIST};
  if (!is_small_integers(x)) hlo_fail(b, "an operand that gives sizes must be a few integers");
  const HloLiteral *value = hlo_failed(b) ? NULL : import_constant_value(r->constants, x);
  if (value == NULL) hlo_fail(b, "its sizes depend on data, and not only on the arguments' shapes");
  for (int64_t i = 0; value != NULL && i < hlo_element_count(x); ++i)
    mlir_append(r->op->scratch, &list, mlir_integer(hlo_literal_get_int(value, i)));
  return list;
}

static Dims known_dims(const Refiner *r, const Hlo *x) {
  const MlirAttribute list = known_list(r, x);
  Dims dims = NO_DIMS;
  for (int i = 0; i < list.items.count; ++i) dims_push(&dims, list.items.at[i].integer);
  return dims;
}

static Hlo *take_last_operand(const Refiner *r) {
  ShloOp *op = r->op;
  return op->operands.count > 0 ? op->operands.at[--op->operands.count] : shlo_operand(op, 0);
}

// It comes first, so it hides any other of its name.
static void set_attribute(const Refiner *r, const char *name, MlirAttribute value) {
  ShloOp *op = r->op;
  MlirAttribute *all = ARENA_NEW(op->scratch, MlirAttribute);
  mlir_add_entry(op->scratch, all, name, value);
  const MlirAttribute *old = op->attributes;
  for (int i = 0; old != NULL && old->kind == MLIR_DICTIONARY && i < old->items.count; ++i)
    mlir_append(op->scratch, all, old->items.at[i]);
  op->attributes = all;
}

static void set_dims_attribute(const Refiner *r, const char *name, Dims dims) {
  MlirAttribute list = {.kind = MLIR_LIST};
  for (int d = 0; d < dims.count; ++d) mlir_append(r->op->scratch, &list, mlir_integer(dims.at[d]));
  set_attribute(r, name, list);
}

static bool is_open(const Refiner *r, int result) {
  return result < r->op->result_count && !mlir_is_static(&r->shapes[result]);
}

static void set_shape(const Refiner *r, int result, Dims dims) {
  if (!is_open(r, result)) return;
  if (r->shapes[result].type == HLO_TUPLE || !dims_are_valid_sizes(dims)) {
    hlo_fail(r->op->builder, "result %d cannot have the shape %s", result,
             dims_string(r->op->scratch, dims));
    return;
  }
  r->shapes[result].dims = dims;
}

static void set_shape_from(const Refiner *r, int result, const Hlo *sizes) {
  if (is_open(r, result)) set_shape(r, result, known_dims(r, sizes));
}

static void refine_by_last_operand(Refiner *r) { set_shape_from(r, 0, take_last_operand(r)); }

static void refine_rng(Refiner *r) { set_shape_from(r, 0, shlo_operand(r->op, 2)); }

static void refine_rng_bit_generator(Refiner *r) {
  set_shape_from(r, 1, take_last_operand(r));
  const MlirAttribute *algorithm = mlir_find(&r->source->attributes, "rng_algorithm");
  if (algorithm != NULL) set_attribute(r, "rng_algorithm", *algorithm);
}

static void refine_broadcast(Refiner *r) {
  const Dims leading = shlo_dims(r->op, "broadcast_sizes", NO_DIMS);
  set_shape(r, 0, dims_concat(leading, hlo_dims(shlo_operand(r->op, 0))));
}

// The results are the first operand with k elements along a dimension.
static void set_top_k(const Refiner *r, int64_t dimension, int64_t k) {
  Dims dims = hlo_dims(shlo_operand(r->op, 0));
  if (dimension < 0 || dimension >= dims.count) {
    hlo_fail(r->op->builder, "its dimension is out of range");
    return;
  }
  dims.at[dimension] = k;
  for (int i = 0; i < r->op->result_count; ++i) set_shape(r, i, dims);
}

static void refine_top_k(Refiner *r) {
  if (is_open(r, 0)) set_top_k(r, hlo_rank(shlo_operand(r->op, 0)) - 1, shlo_integer(r->op, "k"));
}

static void refine_dynamic_top_k(Refiner *r) {
  set_attribute(r, "k", known_list(r, take_last_operand(r)));
  refine_top_k(r);
}

static void refine_approx_top_k(Refiner *r) {
  set_attribute(r, "top_k", known_list(r, take_last_operand(r)));
  set_top_k(r, shlo_integer(r->op, "reduction_dim"), shlo_integer(r->op, "top_k"));
}

// The last operands become the attributes of those names.
static void move_to_attributes(const Refiner *r, const char *const *names, int count) {
  for (int i = count - 1; i >= 0; --i)
    set_attribute(r, names[i], known_list(r, take_last_operand(r)));
}

static void refine_pad(Refiner *r) {
  static const char *const NAMES[] = {"edge_padding_low", "edge_padding_high", "interior_padding"};
  move_to_attributes(r, NAMES, COUNT_OF(NAMES));
}

static void refine_gather(Refiner *r) { move_to_attributes(r, &(const char *){"slice_sizes"}, 1); }

static void refine_convolution(Refiner *r) { move_to_attributes(r, &(const char *){"padding"}, 1); }

static void refine_reduce_window(Refiner *r) {
  static const char *const NAMES[] = {"window_dimensions", "window_strides", "base_dilations",
                                      "window_dilations", "padding"};
  move_to_attributes(r, NAMES, COUNT_OF(NAMES));
}

// A dynamic slice keeps itself inside its operand, so that clamping need not be done twice. Passes
// then see a loop's counter as it is.
static Hlo *without_clamping(const Refiner *r, Hlo *starts, Dims sizes) {
  if (starts->opcode != HLO_CLAMP) return starts;
  const HloLiteral *low = import_constant_value(r->constants, starts->operands[0]);
  const HloLiteral *high = import_constant_value(r->constants, starts->operands[2]);
  bool is_implied = low != NULL && high != NULL && hlo_element_count(starts) == sizes.count;
  for (int d = 0; is_implied && d < sizes.count; ++d) {
    is_implied = hlo_literal_get_int(low, d) == 0 &&
                 hlo_literal_get_int(high, d) == hlo_dim(shlo_operand(r->op, 0), d) - sizes.at[d];
  }
  return is_implied ? starts->operands[1] : starts;
}

static Hlo *element_of(HloBuilder *b, Hlo *vector, int index) {
  bool is_of_scalars = vector->opcode == HLO_CONCATENATE && index < vector->operand_count;
  for (int i = 0; is_of_scalars && i <= index; ++i)
    is_of_scalars = hlo_element_count(vector->operands[i]) == 1;
  Hlo *x =
      is_of_scalars ? vector->operands[index] : hlo_slice_in_dim(b, vector, 0, index, index + 1);
  return hlo_reshape(b, x, NO_DIMS);
}

// Where the starts depend on data, JAX writes the limits as their sum with the sizes.
static void refine_moving_slice(Refiner *r, Hlo *starts, const Hlo *limits, Dims strides) {
  ShloOp *op = r->op;
  Dims sizes = shlo_declared(op, 0).dims;
  if (is_open(r, 0)) {
    const bool is_sum = limits->opcode == HLO_ADD &&
                        (limits->operands[0] == starts || limits->operands[1] == starts);
    sizes = known_dims(r, is_sum ? limits->operands[limits->operands[0] == starts] : limits);
    if (!is_sum) known_dims(r, starts);
  }
  if (!dims_equal(strides, dims_filled(sizes.count, 1)))
    hlo_fail(op->builder, "a slice whose start depends on data must have strides of 1");
  if (!is_small_integers(starts) || !dims_equal(hlo_dims(starts), DIMS(sizes.count)) ||
      !dims_are_valid_sizes(sizes)) {
    hlo_fail(op->builder, "it needs a start and a size for each dimension");
  }
  if (hlo_failed(op->builder)) return;
  starts = without_clamping(r, starts, sizes);
  for (int d = 0; d < sizes.count; ++d)
    VECTOR_PUSH(op->scratch, &op->operands, element_of(op->builder, starts, d));
  set_dims_attribute(r, "slice_sizes", sizes);
  r->name = "stablehlo.dynamic_slice";
}

static void refine_slice(Refiner *r) {
  static const char *const NAMES[] = {"start_indices", "limit_indices", "strides"};
  Hlo *starts = shlo_operand(r->op, 1);
  if (r->op->operands.count != 4) hlo_fail(r->op->builder, "it needs four operands");
  if (hlo_failed(r->op->builder)) return;
  if (import_constant_value(r->constants, starts) != NULL) {
    move_to_attributes(r, NAMES, COUNT_OF(NAMES));
    return;
  }
  const Dims strides = known_dims(r, take_last_operand(r));
  const Hlo *limits = take_last_operand(r);
  take_last_operand(r);
  refine_moving_slice(r, starts, limits, strides);
}

// A custom call may end with an operand for the shape of each result.
static void take_shape_operands(const Refiner *r) {
  ShloOp *op = r->op;
  const MlirAttribute *list = mlir_find(&r->source->attributes, "indices_of_shape_operands");
  if (list == NULL) return;
  const int count = op->result_count, first = op->operands.count - count;
  MlirIntegers indices = {0};
  bool are_last = mlir_flatten_integers(op->scratch, list, &indices) == NULL &&
                  indices.count == count && first >= 0;
  for (int i = 0; are_last && i < count; ++i) are_last = indices.at[i] == first + i;
  if (!are_last) {
    hlo_fail(op->builder, "indices_of_shape_operands must name its last operands, one a result");
    return;
  }
  for (int i = 0; i < count; ++i) set_shape_from(r, i, op->operands.at[first + i]);
  op->operands.count = first;
}

const char *shlo_make_static(ShloImporter *m, ShloOp *op, const MlirOp *source, const char *name) {
  static const struct {
    const char *name, *static_name;  // The second is null if it is the same.
    void (*refine)(Refiner *r);
  } RULES[] = {
      {"@TopK", NULL, refine_top_k},
      {"@mhlo.topk", NULL, refine_top_k},
      {"@stablehlo.dynamic_approx_top_k", "@ApproxTopK", refine_approx_top_k},
      {"@stablehlo.dynamic_reduce_window", "stablehlo.reduce_window", refine_reduce_window},
      {"@stablehlo.dynamic_rng_bit_generator", "stablehlo.rng_bit_generator",
       refine_rng_bit_generator},
      {"@stablehlo.dynamic_top_k", "chlo.top_k", refine_dynamic_top_k},
      {"chlo.top_k", NULL, refine_top_k},
      {"stablehlo.broadcast", NULL, refine_broadcast},
      {"stablehlo.dynamic_broadcast_in_dim", "stablehlo.broadcast_in_dim", refine_by_last_operand},
      {"stablehlo.dynamic_conv", "stablehlo.convolution", refine_convolution},
      {"stablehlo.dynamic_gather", "stablehlo.gather", refine_gather},
      {"stablehlo.dynamic_iota", "stablehlo.iota", refine_by_last_operand},
      {"stablehlo.dynamic_pad", "stablehlo.pad", refine_pad},
      {"stablehlo.dynamic_reshape", "stablehlo.reshape", refine_by_last_operand},
      {"stablehlo.real_dynamic_slice", "stablehlo.slice", refine_slice},
      {"stablehlo.rng", NULL, refine_rng},
  };
  Refiner r = {.op = op, .constants = m->constants, .source = source, .name = name};
  op->shapes = r.shapes = ARENA_ARRAY(op->scratch, HloShape, op->result_count);
  for (int i = 0; i < op->result_count; ++i) r.shapes[i] = source->results.at[i]->shape;
  if (*name == '@') take_shape_operands(&r);
  for (int i = 0; i < COUNT_OF(RULES) && !hlo_failed(op->builder); ++i) {
    if (strcmp(RULES[i].name, name) != 0) continue;
    if (RULES[i].static_name != NULL) r.name = RULES[i].static_name;
    RULES[i].refine(&r);
  }
  return r.name;
}

// The message has {0} for its first input, which is the operand after the condition.
static const char *assertion_message(const Refiner *r) {
  ShloOp *op = r->op;
  Text text = {.arena = op->scratch};
  for (const char *c = shlo_string(op, "error_message"); *c != '\0'; ++c) {
    char *end = NULL;
    const long input = *c == '{' && isdigit((unsigned char)c[1]) ? strtol(c + 1, &end, 10) : -1;
    if (input >= 0 && *end == '}' && input < op->operands.count - 1) {
      text_printf(&text, "%" PRId64, known_dims(r, op->operands.at[input + 1]).at[0]);
      c = end;
    } else {
      text_append_bytes(&text, c, 1);
    }
  }
  return text_string(&text);
}

void shlo_check_shape_assertion(ShloImporter *m, ShloOp *op) {
  const Hlo *condition = shlo_operand(op, 0);
  const bool is_pred = hlo_type(condition) == HLO_PRED && hlo_rank(condition) == 0;
  const HloLiteral *holds = is_pred ? import_constant_value(m->constants, condition) : NULL;
  if (holds == NULL) {
    hlo_fail(op->builder, "its condition must be an i1 that depends only on shapes");
  } else if (!hlo_literal_get_int(holds, 0)) {
    hlo_fail(op->builder, "%s", assertion_message(&(Refiner){.op = op, .constants = m->constants}));
  }
}
