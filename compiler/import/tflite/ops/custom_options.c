#include "compiler/import/tflite/ops/custom_options.h"

#include "compiler/import/tflite/flexbuffer.h"

static double number_option(TfliteOp *op, const char *name, double fallback) {
  double number = fallback;
  const FlexResult result = flex_find_number(op->node->custom_options, name, &number);
  tflite_check(op, result != FLEX_DAMAGED, "its options are damaged");
  tflite_check(op, result != FLEX_NOT_A_NUMBER, "the option %s must be a number", name);
  return number;
}

float tflite_custom_float(TfliteOp *op, const char *name, float fallback) {
  return (float)number_option(op, name, fallback);
}

int64_t tflite_custom_count(TfliteOp *op, const char *name, int64_t fallback) {
  const double number = number_option(op, name, (double)fallback);
  const bool fits = tflite_check(op, number >= 0 && number <= INT32_MAX,
                                 "the option %s cannot be %g", name, number);
  return fits ? (int64_t)number : 0;
}

bool tflite_custom_flag(TfliteOp *op, const char *name) { return number_option(op, name, 0) != 0; }
