#include "compiler/import/stablehlo/lowering.h"

#include <fnmatch.h>
#include <string.h>

static const ShloLowering *find_lowering(const char *name) {
  static const ShloLowering *const FAMILIES[] = {SHLO_DIRECT,  SHLO_SHAPES, SHLO_CONTRACTIONS,
                                                 SHLO_WINDOWS, SHLO_MATH,   SHLO_RANKING,
                                                 SHLO_RANDOM,  SHLO_LAPACK};
  for (int i = 0; i < COUNT_OF(FAMILIES); ++i) {
    for (const ShloLowering *row = FAMILIES[i]; row->name != NULL; ++row) {
      if (*name == '@' ? fnmatch(row->name, name, 0) == 0 : strcmp(row->name, name) == 0)
        return row;
    }
  }
  return NULL;
}

bool shlo_lower(ShloOp *op, const char *name) {
  const ShloLowering *lowering = find_lowering(name);
  if (lowering == NULL) return false;
  op->variant = lowering->variant;
  lowering->lower(op);
  return true;
}

const char *shlo_advice(const char *name) {
  static const char COLLECTIVE[] = "it needs several devices: export the function for one";
  static const char EFFECT[] = "compiled code cannot call out: remove callbacks and debug printing";
  static const char GPU[] = "it is for an accelerator: export the function for the CPU";
  static const char *const ADVICE[][2] = {
      {"*.all_*", COLLECTIVE},
      {"*.collective_*", COLLECTIVE},
      {"*.reduce_scatter", COLLECTIVE},
      {"*.send", COLLECTIVE},
      {"*.recv", COLLECTIVE},
      {"*.infeed", EFFECT},
      {"*.outfeed", EFFECT},
      {"@*callback*", EFFECT},
      {"@cu*", GPU},
      {"@__cu*", GPU},
      {"@hip*", GPU},
      {"@*gpu*", GPU},
      {"@*triton*", GPU},
      {"@tpu*", GPU},
      {"@[A-Z]*", GPU},
      {"@shape_assertion",
       "the shapes are symbolic: export the function with a number for every dimension"},
      {"*.rng", "it has no defined sequence: use jax.random"},
      {"*quantize", "export the model in floating point"},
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

HloShape shlo_shape(const ShloOp *op, int result) {
  if (result < op->result_count && op->shapes[result].type != HLO_TUPLE) return op->shapes[result];
  return hlo_fail(op->builder, "result %d must be a tensor", result)->shape;
}

void shlo_add_result(ShloOp *op, Hlo *result) { VECTOR_PUSH(op->scratch, &op->results, result); }

void shlo_add_results(ShloOp *op, Hlo *array_or_tuple) {
  if (hlo_type(array_or_tuple) != HLO_TUPLE) shlo_add_result(op, array_or_tuple);
  for (int i = 0; i < array_or_tuple->shape.element_count; ++i) {
    shlo_add_result(op, hlo_get_tuple_element(op->builder, array_or_tuple, i));
  }
}

bool shlo_has(const ShloOp *op, const char *names) {
  return mlir_find(op->attributes, names) != NULL;
}

Scanner shlo_attribute(const ShloOp *op, const char *names) {
  const char *value = mlir_find(op->attributes, names);
  if (value != NULL) return (Scanner){.arena = op->scratch, .next = value};
  return (Scanner){.arena = op->scratch, .next = "", .error = "it is missing"};
}

void shlo_check_read(const ShloOp *op, const char *names, const Scanner *s) {
  if (s->error != NULL)
    hlo_fail(op->builder, "%.*s: %s", (int)strcspn(names, " "), names, s->error);
}

static MlirIntegers read_integers(const ShloOp *op, const char *names) {
  Scanner s = shlo_attribute(op, names);
  const MlirIntegers integers = mlir_read_integers(&s);
  shlo_check_read(op, names, &s);
  return integers;
}

Dims shlo_dims(const ShloOp *op, const char *names, Dims absent) {
  if (!shlo_has(op, names)) return absent;
  const MlirIntegers integers = read_integers(op, names);
  Dims dims = NO_DIMS;
  for (int i = 0; i < integers.count; ++i) dims_push(&dims, integers.at[i]);
  return dims;
}

int64_t shlo_integer(const ShloOp *op, const char *names) {
  const MlirIntegers integers = read_integers(op, names);
  if (integers.count == 1) return integers.at[0];
  shlo_check_read(op, names, &(Scanner){.error = "it must be one number"});
  return 0;
}

int64_t shlo_integer_or(const ShloOp *op, const char *names, int64_t absent) {
  return shlo_has(op, names) ? shlo_integer(op, names) : absent;
}

int shlo_choice(const ShloOp *op, const char *names, const char *const *words) {
  Scanner s = shlo_attribute(op, names);
  const char *word = mlir_read_word(&s);
  for (int i = 0; words[i] != NULL; ++i) {
    if (strcmp(words[i], word) == 0) return i;
  }
  scan_fail(&s, s.next, "%s is not supported", word);
  shlo_check_read(op, names, &s);
  return 0;
}

static Dims steps(const ShloOp *op, const char *names, Dims ones) {
  const Dims given = shlo_dims(op, names, ones);
  return given.count == 0 ? ones : given;
}

HloWindow shlo_window(const ShloOp *op, Dims sizes) {
  HloWindow window = hlo_plain_window(sizes);
  window.strides = steps(op, "window_strides stride", window.strides);
  window.base_dilation = steps(op, "base_dilations lhs_dilation lhs_dilate", window.base_dilation);
  window.window_dilation =
      steps(op, "window_dilations rhs_dilation rhs_dilate", window.window_dilation);
  if (!shlo_has(op, "padding pad")) return window;
  const MlirIntegers padding = read_integers(op, "padding pad");
  if (padding.count != 2 * sizes.count && padding.count > 0) {
    hlo_fail(op->builder, "the padding needs two numbers for each dimension");
    return window;
  }
  for (int i = 0; i < padding.count; ++i)
    (i % 2 == 0 ? &window.pad_low : &window.pad_high)->at[i / 2] = padding.at[i];
  return window;
}
