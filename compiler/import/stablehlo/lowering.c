#include "compiler/import/stablehlo/lowering.h"

#include <fnmatch.h>
#include <string.h>

#include "compiler/import/mlir/types.h"

static const ShloLowering *find_in(const ShloLowering *family, const char *name) {
  for (const ShloLowering *row = family; row->name != NULL; ++row) {
    if (*name == '@' ? fnmatch(row->name, name, 0) == 0 : strcmp(row->name, name) == 0) return row;
  }
  return NULL;
}

static const ShloLowering *find_lowering(const char *name) {
  static const ShloLowering *const FAMILIES[] = {SHLO_DIRECT,  SHLO_SHAPES, SHLO_CONTRACTIONS,
                                                 SHLO_WINDOWS, SHLO_MATH,   SHLO_RANKING,
                                                 SHLO_RANDOM,  SHLO_LAPACK, SHLO_SPARSE};
  const ShloLowering *row = NULL;
  for (int i = 0; i < COUNT_OF(FAMILIES) && row == NULL; ++i) row = find_in(FAMILIES[i], name);
  return row;
}

static void lower_accurately(ShloOp *op, const ShloLowering *lowering) {
  const bool is_opcode = find_in(SHLO_DIRECT, lowering->name) != NULL;
  const HloType type = hlo_type(shlo_operand(op, 0));
  hlo_widen_for_accuracy(op->builder, op->accuracy,
                         is_opcode ? (HloOpcode)lowering->variant : HLO_OPCODE_COUNT, op->operands);
  lowering->lower(op);
  if (op->results.count == 1) op->results.at[0] = hlo_convert(op->builder, op->results.at[0], type);
}

bool shlo_is_known(const char *name) { return find_lowering(name) != NULL; }

bool shlo_lower(ShloOp *op, const char *name) {
  const ShloLowering *lowering = find_lowering(name);
  if (lowering == NULL) return false;
  op->variant = lowering->variant;
  if (op->accuracy.mode == HLO_DEFAULT_ACCURACY) {
    lowering->lower(op);
  } else {
    lower_accurately(op, lowering);
  }
  return true;
}

const char *shlo_advice(const char *name) {
  static const char COLLECTIVE[] = "it needs several devices: export the function for one";
  static const char EFFECT[] = "compiled code cannot call out: remove callbacks and debug printing";
  static const char GPU[] = "it is for an accelerator: export the function for the CPU";
  static const char *const ADVICE[][2] = {
      {"vhlo.*", "this version of it is newer than kiln: serialise for an older StableHLO"},
      {"*.all_*", COLLECTIVE},
      {"*.collective_*", COLLECTIVE},
      {"*.reduce_scatter", COLLECTIVE},
      {"*.send", COLLECTIVE},
      {"*.recv", COLLECTIVE},
      {"*.infeed", EFFECT},
      {"*.outfeed", EFFECT},
      {"@" SHLO_CALLBACKS,
       "compiled code cannot call Python. In StableHLO, --callbacks=fail makes a run that reaches "
       "a "
       "host callback fail, as a check needs, and --callbacks=drop leaves out those that only "
       "print or log"},
      {"@*callback*", EFFECT},
      {"@cu*", GPU},
      {"@__cu*", GPU},
      {"@hip*", GPU},
      {"@*gpu*", GPU},
      {"@*triton*", GPU},
      {"@tpu*", GPU},
      {"@[A-Z]*", GPU},
      {"@*", "kiln does not know this custom call: write it with ordinary operations"}};
  for (int i = 0; i < COUNT_OF(ADVICE); ++i) {
    if (fnmatch(ADVICE[i][0], name, 0) == 0) return ADVICE[i][1];
  }
  return "write it with other operations";
}

Hlo *shlo_operand(const ShloOp *op, int index) {
  if (index < op->operands.count) return op->operands.at[index];
  return hlo_fail(op->builder, "it has too few operands");
}

HloShape shlo_declared(const ShloOp *op, int result) {
  if (result < op->result_count && op->shapes[result].type != HLO_TUPLE) return op->shapes[result];
  return hlo_fail(op->builder, "result %d must be a tensor", result)->shape;
}

HloShape shlo_shape(const ShloOp *op, int result) {
  const HloShape shape = shlo_declared(op, result);
  if (mlir_is_static(&shape)) return shape;
  return hlo_fail(op->builder, "the shape of result %d cannot be inferred", result)->shape;
}

void shlo_add_result(ShloOp *op, Hlo *result) { VECTOR_PUSH(op->scratch, &op->results, result); }

void shlo_add_results(ShloOp *op, Hlo *array_or_tuple) {
  if (hlo_type(array_or_tuple) != HLO_TUPLE) shlo_add_result(op, array_or_tuple);
  for (int i = 0; i < array_or_tuple->shape.element_count; ++i) {
    shlo_add_result(op, hlo_get_tuple_element(op->builder, array_or_tuple, i));
  }
}

bool shlo_has(const ShloOp *op, const char *name) {
  return mlir_find(op->attributes, name) != NULL;
}

static const MlirAttribute *required(const ShloOp *op, const char *name) {
  const MlirAttribute *value = mlir_find(op->attributes, name);
  if (value != NULL && value->kind != MLIR_UNREAD) return value;
  hlo_fail(op->builder, "%s: %s", name, value == NULL ? "it is missing" : value->why_unread);
  return NULL;
}

const MlirAttribute *shlo_attribute(const ShloOp *op, const char *name, MlirKind kind) {
  static const char *const KINDS[] = {
      [MLIR_DICTIONARY] = "a structure", [MLIR_LIST] = "a list",   [MLIR_INTEGER] = "an integer",
      [MLIR_FLOAT] = "a number",         [MLIR_STRING] = "a name", [MLIR_TENSOR] = "a tensor"};
  const MlirAttribute *value = required(op, name);
  if (value == NULL || value->kind == kind) return value;
  hlo_fail(op->builder, "%s: it must be %s", name, KINDS[kind]);
  return NULL;
}

ShloOp shlo_structure(const ShloOp *op, const char *name) {
  ShloOp inside = *op;
  inside.attributes = shlo_attribute(op, name, MLIR_DICTIONARY);
  return inside;
}

const char *shlo_string(const ShloOp *op, const char *name) {
  const MlirAttribute *value = shlo_attribute(op, name, MLIR_STRING);
  return value == NULL ? "" : value->string;
}

double shlo_real_or(const ShloOp *op, const char *name, double absent) {
  const MlirAttribute *value = mlir_find(op->attributes, name);
  if (value == NULL) return absent;
  if (value->kind == MLIR_INTEGER) return (double)value->integer;
  return shlo_attribute(op, name, MLIR_FLOAT) == NULL ? absent : value->real;
}

static MlirIntegers read_integers(const ShloOp *op, const char *name) {
  MlirIntegers integers = {0};
  const MlirAttribute *value = required(op, name);
  const char *fault = value == NULL ? NULL : mlir_flatten_integers(op->scratch, value, &integers);
  if (fault != NULL) hlo_fail(op->builder, "%s: %s", name, fault);
  return integers;
}

Dims shlo_dims(const ShloOp *op, const char *name, Dims absent) {
  if (!shlo_has(op, name)) return absent;
  const MlirIntegers integers = read_integers(op, name);
  Dims dims = NO_DIMS;
  for (int i = 0; i < integers.count; ++i) dims_push(&dims, integers.at[i]);
  return dims;
}

int64_t shlo_integer(const ShloOp *op, const char *name) {
  const MlirIntegers integers = read_integers(op, name);
  if (integers.count == 1) return integers.at[0];
  hlo_fail(op->builder, "%s: it must be one number", name);
  return 0;
}

int64_t shlo_integer_or(const ShloOp *op, const char *name, int64_t absent) {
  return shlo_has(op, name) ? shlo_integer(op, name) : absent;
}

int shlo_choice(const ShloOp *op, const char *name, const char *const *words) {
  const char *word = shlo_string(op, name);
  for (int i = 0; words[i] != NULL; ++i) {
    if (strcmp(words[i], word) == 0) return i;
  }
  hlo_fail(op->builder, "%s: %s is not supported", name, word);
  return 0;
}

static Dims steps(const ShloOp *op, const char *name, Dims ones) {
  const Dims given = shlo_dims(op, name, ones);
  return given.count == 0 ? ones : given;
}

static HloWindow read_window(const ShloOp *op, Dims sizes, const char *base_dilation,
                             const char *window_dilation) {
  HloWindow window = hlo_plain_window(sizes);
  window.strides = steps(op, "window_strides", window.strides);
  window.base_dilation = steps(op, base_dilation, window.base_dilation);
  window.window_dilation = steps(op, window_dilation, window.window_dilation);
  if (!shlo_has(op, "padding")) return window;
  const MlirIntegers padding = read_integers(op, "padding");
  if (padding.count != 2 * sizes.count && padding.count > 0) {
    hlo_fail(op->builder, "the padding needs two numbers for each dimension");
    return window;
  }
  for (int i = 0; i < padding.count; ++i)
    (i % 2 == 0 ? &window.pad_low : &window.pad_high)->at[i / 2] = padding.at[i];
  return window;
}

HloWindow shlo_window(const ShloOp *op, Dims sizes) {
  return read_window(op, sizes, "base_dilations", "window_dilations");
}

HloWindow shlo_convolution_window(const ShloOp *op, Dims sizes) {
  return read_window(op, sizes, "lhs_dilation", "rhs_dilation");
}

HloAccuracy shlo_accuracy(const ShloOp *op) {
  static const char *const MODES[] = {[HLO_DEFAULT_ACCURACY] = "DEFAULT",
                                      [HLO_HIGHEST_ACCURACY] = "HIGHEST",
                                      [HLO_WITHIN_TOLERANCE] = "TOLERANCE",
                                      NULL};
  if (!shlo_has(op, "result_accuracy")) return (HloAccuracy){0};
  const ShloOp fields = shlo_structure(op, "result_accuracy");
  return (HloAccuracy){.mode = (HloAccuracyMode)shlo_choice(&fields, "mode", MODES),
                       .absolute = shlo_real_or(&fields, "atol", 0),
                       .relative = shlo_real_or(&fields, "rtol", 0),
                       .ulps = shlo_real_or(&fields, "ulps", 0)};
}
